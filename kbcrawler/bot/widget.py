"""What the chat widget is given: its script tag, its site's description, and a page to try it."""

import tomllib
from functools import cache
from html import escape
from importlib.resources import files
from typing import Any

from babel import Locale, UnknownLocaleError

from kbcrawler.bot.profile import Profile
from kbcrawler.text.lexicon import base_language

# The try page runs the widget under the strictest policy that a site could have.
TRY_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; "
    "img-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
)


def texts(language: str) -> dict[str, str]:
    """Return the bot's own texts in a language, or else in English."""
    return _all_texts().get(base_language(language)) or _all_texts()["en"]


@cache
def _all_texts() -> dict[str, dict[str, str]]:
    return tomllib.loads(files("kbcrawler.bot").joinpath("widget_texts.toml").read_text("utf-8"))


def script_tag(address: str, site: str) -> str:
    """Return the tag that puts a site's widget on a page. `address` is the bot's."""
    return f'<script src="{escape(address)}/widget.js" data-site="{escape(site)}" async></script>'


def describe(site: str, profile: Profile, language: str, *, messages: bool) -> dict[str, Any]:
    """Describe a site for its widget, in the page's `language` or else in the site's."""
    settings = profile.settings
    try:
        locale = Locale(base_language(language)[:3] or profile.language)
    except (UnknownLocaleError, ValueError):
        locale = Locale("en")
    labels = texts(locale.language)
    return {
        "name": site,
        "title": settings.name or profile.company,
        "color": settings.color,
        "language": locale.language,
        "direction": locale.text_direction,
        "greeting": settings.greeting or labels["greeting"].format(company=profile.company),
        "questions": profile.suggestions(locale.language),
        "contacts": profile.contacts,
        "messages": messages,
        "log_days": settings.log_days,
        "labels": labels,
    }


def try_page(site: str, profile: Profile) -> str:
    """Return a page on which to try a site's widget."""
    title = escape(profile.settings.name or profile.company)
    return (
        f'<!doctype html><html lang="{escape(profile.language)}"><meta charset="utf-8">'
        '<meta name="viewport" content="width=device-width, initial-scale=1">'
        f"<title>{title}</title><main><h1>{title}</h1></main>{script_tag('..', site)}</html>"
    )
