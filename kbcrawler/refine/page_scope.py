"""The pages that a correction applies to."""

import re
from fnmatch import fnmatchcase
from urllib.parse import unquote

from kbcrawler.content.chunk import EXTRA_PREFIX

_ORIGIN = re.compile(r"(?:https?:)?//([^/?#]*)", re.IGNORECASE)
_PAGE_ENDING = re.compile(r"(?:/(?:index|default)\.(?:html?|php|aspx?)|/+)(?=\?|$)")


def is_page(typed: str, url: str) -> bool:
    """`typed` is a URL with or without its scheme, a path, a glob, or an extra file's name."""
    typed = typed.strip().replace("\\", "/")
    if url.startswith(EXTRA_PREFIX):
        names = (url, url.removeprefix(EXTRA_PREFIX), url.rpartition("/")[2])
        return any(_fits(name.casefold(), typed.removeprefix("./").casefold()) for name in names)
    host, path = _split(url)
    typed_host, typed_path = _split(typed)
    if not typed_host and not typed.startswith("/"):
        first, _, rest = typed.partition("/")
        typed_path = _tidy(rest if _host(first) == host else typed)
    if typed_host and typed_host != host:
        return False
    return _fits(path, typed_path) or _fits(f"{path}/", typed_path)


def _fits(name: str, glob: str) -> bool:
    # Only the star is special: ? and [ ] are common in URLs and file names.
    return fnmatchcase(name, re.sub(r"[?\[]", r"[\g<0>]", glob))


def _split(address: str) -> tuple[str, str]:
    origin = _ORIGIN.match(address)
    return (_host(origin[1]), _tidy(address[origin.end() :])) if origin else ("", _tidy(address))


def _host(name: str) -> str:
    name = name.lower().removeprefix("www.")
    try:
        return name.encode("idna").decode()
    except UnicodeError:
        return name


def _tidy(path: str) -> str:
    # A fragment names a place on a page, unless it is a route.
    path = re.sub(r"#(?![/!]).*", "", path)
    return _PAGE_ENDING.sub("", "/" + unquote(path).lstrip("/")).casefold()
