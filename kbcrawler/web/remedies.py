"""What each outcome of a URL means, and what the user can do about it."""

from typing import NamedTuple

from kbcrawler.discovery import block_detection, rules
from kbcrawler.discovery.doc_versions import OTHER_VERSION
from kbcrawler.publishing.report import UrlOutcome

ROLLED_BACK = "rolled back"
NOT_PUBLISHED = "not published"
_UPLOAD = "or save the page as a PDF and upload it"
_ALLOW = f"Ask whoever runs the site to allow the user agent kbcrawler, {_UPLOAD}."
# The page's user may have no terminal, so a setting is named for the person who has one.
_ASK = "Ask whoever set up the bot to"
_ALSO = f"{_ASK} add it to the setting “also”, {_UPLOAD}."
_LOG_IN = f"{_ASK} give it a login, with “cookies”, “headers” or “auth”, {_UPLOAD}."
_MEND = "Open it in a browser. If it fails there too, have the page mended, then refresh."
_LATER = "Refresh later. If it keeps failing, tell whoever runs the site."


class Advice(NamedTuple):
    """Why a URL had its outcome, and what to do if the user wants another."""

    explanation: str = ""
    remedy: str = ""


_REASONS = {
    rules.OTHER_SITE: Advice("It is on another site.", _ALSO),
    rules.OUTSIDE: Advice("It is outside the folder of the start URL.", _ALSO),
    rules.EXCLUDED: Advice(
        "You excluded it, or the setting “include” or “exclude” leaves it out.",
        "Look under Your edits, Excluded pages. If it is not there, have those settings changed.",
    ),
    rules.ROBOTS: Advice(
        "The site's robots.txt forbids crawlers to read it.",
        f"Have “User-agent: kbcrawler” and “Allow: /” added to robots.txt, {_UPLOAD}.",
    ),
    rules.DOCUMENT: Advice(
        "Linked files are read only with the setting “documents”.",
        "Download it, and upload it under Files.",
    ),
    rules.OLD_OFFICE: Advice(
        "This old file format cannot be read.", "Save it as .docx, .xlsx or .pptx, and upload that."
    ),
    rules.LANGUAGE: Advice(
        "Its language is not among yours.", f"{_ASK} add it to the setting “languages”."
    ),
    OTHER_VERSION: Advice("It belongs to another version of the same documentation.", _ALSO),
    rules.ASSET: Advice("It is an image, a script, a feed or another file with no text to keep."),
    rules.LOGIN: Advice(
        "Its address is that of a login, a cart or a system page.",
        f"If it is an ordinary page: {_ASK} add it to the setting “priority”, {_UPLOAD}.",
    ),
    "too many query parameters": Advice(
        "Such addresses are mostly filtered copies of another page.",
        f"Link to it with at most two parameters, {_UPLOAD}.",
    ),
    "endless links": Advice(
        "It is one of a series with no end, such as a calendar's.",
        "List the pages that matter in the site's sitemap.",
    ),
    "it only lists other pages": Advice("The pages that it lists are read by themselves."),
    "duplicate": Advice("Its text is kept once, on another page."),
    "max_pages": Advice(
        "The crawl reached its cap first.", f"{_ASK} raise the setting “max_pages”, {_UPLOAD}."
    ),
    "needs a browser": Advice(
        "JavaScript writes its text, and no browser was there to run it.",
        f"{_ASK} install Chromium, {_UPLOAD}.",
    ),
    "rendering failed": Advice("JavaScript writes its text, and that failed.", _MEND),
    "timed out": Advice("It took too long to load.", _LATER),
    "HTTP 401": Advice("The site asks for a login.", _LOG_IN),
    "HTTP 403": Advice("The site refused the crawler, as a firewall or a login does.", _ALLOW),
    "HTTP 429": Advice(
        "The site limits how fast it may be read.", "Refresh later, at the polite pace."
    ),
    "blocked": Advice("A bot filter answered in its place.", _ALLOW),
    "asks visitors to sign in": Advice("The site asks for a login.", _LOG_IN),
    "bad certificate": Advice(
        "The site's certificate cannot be trusted.",
        "Have it renewed. A private one can be trusted with SSL_CERT_FILE.",
    ),
    "private address": Advice("Its host is not public.", _ALSO),
    "too large": Advice("It is over the size limit.", "Upload its text as a smaller file."),
    "unreadable": Advice("It is damaged, or has no text to read.", "Upload its text as a file."),
    ROLLED_BACK: Advice(
        "A rollback undid the site's change here, so the published version differs from the site.",
        "If the site is right, accept the page under Versions.",
    ),
    NOT_PUBLISHED: Advice(
        "The last run was not published, so what it found here is not in use.",
        "If the change is right, choose “Publish anyway” under Overview.",
    ),
}
_OUTCOMES = {
    "redirected": Advice("It leads to another address."),
    "empty": Advice(
        "It was fetched, but has no text of its own.",
        f"If a browser shows text there, JavaScript may write it. {_ASK} set “render” to "
        f"“always”, {_UPLOAD}.",
    ),
    "gone": Advice("The site says that there is no such page.", "Mend or remove the link to it."),
    "failed": Advice("It could not be read. The next crawl tries again.", _MEND),
    "stale": Advice("The last crawl could not confirm it, so its earlier copy is kept.", _MEND),
}


def advice_for(entry: UrlOutcome) -> Advice:
    """Explain a URL's outcome to the user, with its remedy if it has one."""
    general = _OUTCOMES.get(entry.outcome, Advice())
    is_login = block_detection.LOGIN in f"{entry.reason} {entry.detail}"
    # A stale page's reason has its detail in brackets.
    reason = "HTTP 401" if is_login else (entry.reason or "").partition(" (")[0]
    found = _REASONS.get(reason, general)
    return found._replace(explanation=general.explanation) if entry.outcome == "stale" else found
