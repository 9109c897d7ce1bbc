"""Detects bot challenges and login walls. A page with content of its own is never one."""

import re
from collections.abc import Callable
from urllib.parse import unquote

from kbcrawler.discovery.render_detection import MainContent, main_content, scan_content
from kbcrawler.discovery.url_words import DOCUMENTATION, url_spellings
from kbcrawler.discovery.urls import path_of, segments_of, site_of
from kbcrawler.text.lexicon import ANY_LANGUAGE

CHALLENGE = "a challenge page"
LOGIN = "a login wall"

# The most characters of text on a block page: with an error status, with a status of 200, and where
# only its wording identifies it. A page with more is content.
REFUSAL_TEXT = 2000
WALL_TEXT = 600
BARE_TEXT = 200
# Only this many bytes are searched for a challenge's code, since such pages are small.
LARGEST_CHALLENGE = 60_000

_CHALLENGE_HEADERS = {
    "cf-mitigated": ("challenge",),
    "x-vercel-mitigated": ("challenge",),
    "x-amzn-waf-action": ("challenge", "captcha"),
}
# Markers of the challenge page only. The same vendors put other scripts into every page they pass.
_CHALLENGE_CODE = [
    *b"""_cf_chl_opt cf-browser-verification id="cf-error-details /orchestrate/chl_ id="px-captcha
    captcha-delivery.com sucuri_cloudproxy_js window.gokuprops /.well-known/sgcaptcha
    id="anubis_challenge /ddos-guard/js-challenge /checkcaptcha?
    id="sec-if-cpt-container""".split(),
    b"incapsula incident id",
]
_CLOUDFLARE_ERROR = re.compile(rb"""id=["']?cf-error-details""")
_CAPTCHA = re.compile(rb"captcha|turnstile|challenge")
# Path segments of login pages, with those of WordPress, Google and single sign-on.
_LOGIN_NAMES = url_spellings("login_page") | {
    "wp-login",
    "servicelogin",
    "sso",
    "saml",
    "saml2",
    "authorize",
    "auth",
}
_LOGIN_HOST = re.compile(r"(?:login|signin|sso|auth|accounts?|id|idp)\.")
_WAY_BACK = re.compile(
    r"[?&](?:next|return\w*|redirect\w*|continue|back_?url|samlrequest|client_id)="
)


def detect_block(status: int, header: Callable[[str], str], body: bytes) -> str | None:
    """Return CHALLENGE or LOGIN if a response is such a page, or None.

    `header` gives a response header's value, or an empty string.
    """
    if status == 401:
        return LOGIN
    if status != 200 and any(header(name) in told for name, told in _CHALLENGE_HEADERS.items()):
        return CHALLENGE
    if status not in (200, 202, 403, 405, 429, 503):
        return None
    # A server that is only busy is waited for. Cloudflare has one page for all its errors, so
    # there the status tells a rate limit (error 1015) from a block.
    if status in (429, 503) and (header("Retry-After") or _CLOUDFLARE_ERROR.search(body)):
        return None
    if status == 200 and scan_content(body).has_prose:
        return None
    page = main_content(body)
    if _is_challenge(page, body[:LARGEST_CHALLENGE].lower(), is_refusal=status != 200):
        return CHALLENGE
    return LOGIN if status in (200, 403) and _is_login(page) else None


def _is_challenge(page: MainContent, lowered: bytes, *, is_refusal: bool) -> bool:
    text = page.text.lower()
    if len(text) > (REFUSAL_TEXT if is_refusal else WALL_TEXT) or page.main.css_first("pre"):
        return False
    if any(code in lowered for code in _CHALLENGE_CODE) and not page.main.css_first("code"):
        return True
    is_titled = ANY_LANGUAGE.equals("challenge_title", page.title.partition("|")[0])
    says_so = ANY_LANGUAGE.contains("challenge", text)
    if is_refusal:
        return is_titled or says_so
    if page.main.css_first("textarea, input[type=email], input[type=tel]"):
        return False
    is_bare = lowered.count(b"<a ") <= 2
    is_at_work = b"<script" in lowered or bool(_CAPTCHA.search(lowered))
    if is_titled:
        return is_bare and (says_so or is_at_work or len(text) < BARE_TEXT)
    return says_so and is_bare and is_at_work and len(text) < 2 * BARE_TEXT


def _is_login(page: MainContent) -> bool:
    text = page.text.lower()
    if len(text) > WALL_TEXT or page.main.css_first("pre"):
        return False
    heading = page.main.css_first("h1, h2")
    named = f"{page.title} {heading.text() if heading else ''}".lower()
    field = page.main.css_first("input[type=password i]:not([hidden] *, .modal *)")
    if not field:
        return len(text) < BARE_TEXT and ANY_LANGUAGE.contains("login_demand", text)
    if ANY_LANGUAGE.contains("login_title", named) or ANY_LANGUAGE.contains("login_demand", text):
        return True
    in_forms = sum(
        len(" ".join(form.text(separator=" ").split())) for form in page.main.css("form")
    )
    is_form_alone = len(text) - in_forms - len(heading.text() if heading else "") < 30
    return is_form_alone and 0 < len(text) < BARE_TEXT


def leads_to_login(url: str, target: str) -> bool:
    """Tell whether a redirect from `url` sends a visitor to log in. /docs/cli/login is a page."""
    if _is_login_address(url):
        return False
    query = unquote(unquote(target.partition("?")[2]))
    has_way_back = bool(_WAY_BACK.search(f"?{query.lower()}"))
    if has_way_back and _LOGIN_HOST.match(site_of(target)) and site_of(target) != site_of(url):
        return True
    names = [name.lower() for name in segments_of(target)]
    if names[-1:] == ["password"] and len(names) == 1:
        return True
    if not _is_login_address(target):
        return False
    if has_way_back or (len(path_of(url)) > 1 and unquote(path_of(url)) in query):
        return True
    is_last = _is_login_name(names[-1]) and names[-1] not in ("auth", "sso", "saml")
    is_manual = not DOCUMENTATION.isdisjoint([*names, site_of(target).partition(".")[0]])
    return is_last and (not is_manual or len(names) == 1)


def _is_login_address(url: str) -> bool:
    return any(_is_login_name(name.lower()) for name in segments_of(url))


def _is_login_name(segment: str) -> bool:
    return segment.rsplit(".", 1)[0] in _LOGIN_NAMES
