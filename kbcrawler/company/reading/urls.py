"""From a link on a page to the stored page that it leads to."""

import re
from collections.abc import Iterator
from urllib.parse import quote, unquote, urljoin, urlsplit

_INDEX = re.compile(r"/index\.(?:html?|php)$")
_EXTENSION = re.compile(r"\.(?:html?|php|aspx|md|txt|csv|pdf|docx|xlsx|pptx|od[tsp])$")


def host_of(url: str) -> str:
    """Return a URL's host without www., or "" if the URL is not valid."""
    try:
        return (urlsplit(url).hostname or "").removeprefix("www.")
    except ValueError:
        return ""


def segments(url: str) -> list[str]:
    """Split a URL's path, alike for /a, /a/, /a.html and /a/index.html."""
    path = _EXTENSION.sub("", _INDEX.sub("", unquote(urlsplit(url).path)))
    return [part for part in path.split("/") if part]


def spellings(base: str, href: str) -> Iterator[str]:
    """Yield the URLs under which a link's target may be stored, the likeliest first."""
    try:
        target, home = urlsplit(urljoin(base, href)), urlsplit(base)
    except ValueError:
        return
    if target.scheme not in ("http", "https"):
        return
    if host_of(target.geturl()) == host_of(base):
        target = target._replace(scheme=home.scheme, netloc=home.netloc)
    path = quote(target.path or "/", safe="/%:@!$&'()*+,;=~")
    bare = _INDEX.sub("", path).removesuffix(".html").rstrip("/")
    for query in dict.fromkeys((target.query, "")):
        for form in dict.fromkeys((path, f"{bare}/", bare, f"{bare}/index.html", f"{bare}.html")):
            yield target._replace(path=form, query=query, fragment="").geturl()


def leads_to_itself(url: str, href: str) -> bool:
    """Tell whether a link on the page at `url` leads to that page."""
    names = [part for part in href.split("/") if part not in ("", ".", "..", "index.html")]
    if not href or "#" in href:
        return False
    # Most links fail this quick test, which spares resolving them.
    if names and unquote(names[-1]).removesuffix(".html") not in unquote(url):
        return False
    target = next(spellings(url, href), "")
    return host_of(target) == host_of(url) and segments(target) == segments(url)
