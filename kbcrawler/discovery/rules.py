"""Decides whether a URL is fetched, and how early.

To add a rule that skips URLs, return its reason from `Rules._not_content`. The reason appears in
report.json, and web/remedies.py explains it to the user.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import IntEnum
from fnmatch import fnmatchcase
from urllib.parse import unquote

from kbcrawler.content.media_types import LINKED_SUFFIXES, OLD_OFFICE_SUFFIXES, OPENAPI_NAME
from kbcrawler.discovery import url_words
from kbcrawler.discovery.robots import Robots
from kbcrawler.discovery.scope import Scope
from kbcrawler.discovery.urls import origin_of, path_of, segments_of, target_of

MAX_URL_LENGTH = 2000
MAX_PARAMETERS = 2
MAX_SEGMENT_REPEATS = 3

ASSET = "asset"
EXCLUDED = "excluded"
ROBOTS = "robots.txt"
DOCUMENT = "document"
OLD_OFFICE = "old Office format"
LANGUAGE = "language"
LOGIN = "login, cart or system page"
OUTSIDE = "outside the start folder"
OTHER_SITE = "other site"

_SCRIPT = re.compile(r"\.(html?|php|aspx?|jsp)$")
_LISTING_OR_VARIANT = re.compile(
    r"/page/\d+/?$|[?&](page|paged|sort|sort_by|orderby|variant)=|/(19|20)\d\d(/\d\d?){0,2}/?$"
)
_DATED = re.compile(r"/(19|20)\d\d/\d\d?/")


class Priority(IntEnum):
    START = 0
    CHOSEN = 1
    PREFERRED = 2
    ORDINARY = 3
    BLOG = 4
    LISTING = 5


def matches(url: str, globs: Sequence[str]) -> bool:
    """Tell whether a glob matches. `/docs/*` and `/docs` both match /docs and all under it."""
    if not globs:
        return False
    path = unquote(path_of(url))
    spellings = (path, f"{path}/", unquote(target_of(url)))
    return any(
        fnmatchcase(spelling, pattern)
        for glob in globs
        for pattern in (glob, f"{glob.rstrip('/')}/*" if glob != "/" else glob)
        for spelling in spellings
    )


def _names(url: str) -> list[str]:
    return [_SCRIPT.sub("", unquote(segment).lower()) for segment in segments_of(url)]


def _parameters(url: str) -> list[tuple[str, str]]:
    query = url.partition("#")[0].partition("?")[2].lower()
    return [(pair.partition("=")[0], pair.partition("=")[2]) for pair in query.split("&") if pair]


def is_log_out(url: str) -> bool:
    """Tell whether a URL ends a session, and is not a manual's page about doing so."""
    names = _names(url)
    if _extension(url) in ("html", "htm") and not url_words.DOCUMENTATION.isdisjoint(names):
        names = []
    said = [*names, *(part for pair in _parameters(url) for part in pair)]
    return not url_words.LOG_OUT.isdisjoint(said)


@dataclass
class Rules:
    scope: Scope
    include: Sequence[str] = ()
    exclude: Sequence[str] = ()
    priority_globs: Sequence[str] = ()
    languages: Sequence[str] = ()
    documents: bool = False
    # With no session to end, /docs/auth/logout/ is taken for the page that it most likely is.
    is_logged_in: bool = False
    robots: dict[str, Robots] = field(default_factory=dict)

    def objection(self, url: str) -> str | None:
        """Return why the URL is skipped, if it is."""
        if not self.scope.has_site(url):
            return OTHER_SITE
        if url not in self.scope:
            return OUTSIDE
        if len(url) > MAX_URL_LENGTH:
            return "URL too long"
        return self.user_objection(url) or self._not_content(url)

    def user_objection(self, url: str) -> str | None:
        """Return why the user or the site rules a URL out. That removes a published page too."""
        if self.is_excluded(url):
            return EXCLUDED
        if not self.documents and f".{_extension(url)}" in LINKED_SUFFIXES:
            return DOCUMENT
        if self._is_other_language(url):
            return LANGUAGE
        robots = self.robots.get(origin_of(url))
        return ROBOTS if robots and not robots.allows(url) else None

    def is_excluded(self, url: str) -> bool:
        """Tell whether `include` or `exclude` keeps a URL out."""
        return matches(url, self.exclude) or bool(self.include and not matches(url, self.include))

    def _is_other_language(self, url: str) -> bool:
        if not self.languages:
            return False
        code = re.split("[-_]", next(iter(_names(url)), ""))
        is_folder = code[0] in url_words.LANGUAGE_FOLDERS and all(len(part) == 2 for part in code)
        return is_folder and code[0] not in self.languages

    def _not_content(self, url: str) -> str | None:
        names, parameters = _names(url), _parameters(url)
        if self.documents and f".{_extension(url)}" in OLD_OFFICE_SUFFIXES:
            return OLD_OFFICE
        if _is_asset(url, names):
            return ASSET
        if (
            (is_log_out(url) and (self.is_logged_in or url_words.MANUALS.isdisjoint(names)))
            or not url_words.MACHINERY.isdisjoint([*names, *(name for name, _ in parameters)])
            or (_is_account_page(names) and not matches(url, self._naming_account_pages()))
        ):
            return LOGIN
        if len(parameters) > MAX_PARAMETERS:
            return "too many query parameters"
        if any(names.count(name) > MAX_SEGMENT_REPEATS for name in set(names)):
            return "endless links"
        return None

    def _naming_account_pages(self) -> list[str]:
        globs = (*self.include, *self.priority_globs)
        return [
            glob for glob in globs if not url_words.ACCOUNT.isdisjoint(re.split(r"[/*.]", glob))
        ]

    def priority(self, url: str) -> Priority:
        """Return how early a URL is fetched."""
        if matches(url, self.priority_globs):
            return Priority.CHOSEN
        names = _names(url)
        if _LISTING_OR_VARIANT.search(url) or not url_words.LISTING.isdisjoint(names):
            return Priority.LISTING
        for name in names:
            if name in url_words.BLOG:
                return Priority.BLOG
            # A long slug that happens to hold "guide" is an article, not the guide.
            parts = re.split("[-_]", name)
            has_keyword = len(parts) <= 3 and not url_words.PREFERRED.isdisjoint(parts)
            if has_keyword or name in url_words.PREFERRED_NAMES:
                return Priority.PREFERRED
        return Priority.BLOG if _DATED.search(url) else Priority.ORDINARY


def _extension(url: str) -> str:
    name = path_of(url).rpartition("/")[2].lower()
    return name.rpartition(".")[2] if "." in name else ""


def _is_asset(url: str, names: list[str]) -> bool:
    """/guide/node.js is a page. Should it be a script after all, its media type will tell."""
    if names and OPENAPI_NAME.fullmatch(names[-1]):
        return False
    if _extension(url) in url_words.NAMES_IN_DOCS and not url_words.DOCUMENTATION.isdisjoint(names):
        return any(name.strip("_") in url_words.ASSET_FOLDERS for name in names)
    return _extension(url) in url_words.ASSETS and f".{_extension(url)}" not in LINKED_SUFFIXES


def _is_account_page(names: list[str]) -> bool:
    """/login is one, while /docs/cli/login explains a command."""
    for name in names:
        if name in url_words.DOCUMENTATION:
            return False
        if name in url_words.ACCOUNT:
            return True
    return False
