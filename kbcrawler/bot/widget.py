"""What the chat widget is given: its script tag, its site's description, and a page to try it."""

import tomllib
from functools import cache
from html import escape
from importlib.resources import files
from typing import Any

from babel import Locale

from kbcrawler.bot.profile import Profile
from kbcrawler.company.rendering.markup import inline
from kbcrawler.text.lexicon import base_language

# The try page runs the widget under the strictest policy that a site could have.
TRY_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
    "require-trusted-types-for 'script'; trusted-types 'none'"
)
_TRY_PAGE = """<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Chatbot preview: {title}</title>
<link rel="stylesheet" href="../try.css">
<main>
<header><p>Chatbot preview</p><h1><bdi>{title}</bdi></h1>
<p>This is what visitors will see. It answers from the site's own pages.</p></header>
<section><h2>Things to try</h2><ul>
<li>Ask what a customer would ask, and then a follow-up.</li>
<li>Open a source, to see the quoted words on the live page.</li>
<li>Ask something that the site does not say, or ask for a person.</li>
</ul></section>
<section><h2>Put it on the site</h2>
<p>Paste this line into every page, before <code>&lt;/body&gt;</code>.</p>
<pre><code id="tag"></code></pre>
<p id="local" hidden>This address works only on this computer. Put the bot online first, as
<code>docs/bot.md</code> shows.</p></section>
</main>
<script src="../widget.js" data-site="{site}" data-language="{language}" data-position="right"
data-open async></script>
<script src="../try.js"></script>
</html>
"""


def texts(language: str) -> dict[str, str]:
    """Return the bot's own texts in a language, or else in English."""
    return all_texts().get(base_language(language)) or all_texts()["en"]


@cache
def all_texts() -> dict[str, dict[str, str]]:
    """Return the bot's own texts in each language that it has."""
    return tomllib.loads(files("kbcrawler.bot").joinpath("widget_texts.toml").read_text("utf-8"))


def script_tag(address: str, site: str) -> str:
    """Return the tag that puts a site's widget on a page. `address` is the bot's."""
    return f'<script src="{escape(address)}/widget.js" data-site="{escape(site)}" async></script>'


def describe(site: str, profile: Profile, language: str, *, messages: bool) -> dict[str, Any]:
    """Describe a site for its widget, in the page's `language` or else in the site's."""
    settings = profile.settings
    wanted = base_language(language) or profile.language
    spoken = next(code for code in (wanted, profile.language, "en") if code in all_texts())
    labels = texts(spoken)
    greeting = labels["greeting"].format(company=inline(profile.company))
    return {
        "name": site,
        "title": settings.name or profile.company,
        "color": settings.color,
        "language": spoken,
        "direction": Locale(spoken).text_direction,
        "greeting": settings.greeting or greeting,
        "questions": profile.suggestions(wanted),
        "contacts": profile.contacts,
        "messages": messages,
        "log_days": settings.log_days,
        "labels": labels,
    }


def try_page(site: str, profile: Profile) -> str:
    """Return a page on which to try a site's widget."""
    title = escape(profile.settings.name or profile.company)
    return _TRY_PAGE.format(title=title, site=escape(site), language=escape(profile.language))
