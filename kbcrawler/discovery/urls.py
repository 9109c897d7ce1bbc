"""URL normalization, and the parts of a normalized URL."""

import ipaddress
import re
from contextlib import suppress
from urllib.parse import quote, urljoin, urlsplit

from kbcrawler.errors import UsageError

_DEFAULT_PORTS = {"http": 80, "https": 443}
_TRACKING = re.compile(
    r"(utm_\w*|mc_[ce]id|_hs\w+|__hs\w+|hsa_\w+|hsctatracking|pk_\w+|mtm_\w+|_ga|_gl|_openstat"
    r"|(g|d|fb|y|ms|tt|tw|ys)clid|msclkid|[gw]braid|gad_\w+|igshid|mkt_tok|srsltid|ref_src"
    r"|phpsessid|jsessionid)(=|$)",
    re.IGNORECASE,
)
_HOST = re.compile(r"[a-z0-9_-]+(\.[a-z0-9_-]+)*")
_ESCAPE = re.compile(r"%([0-9a-fA-F]{2})?")
_UNRESERVED = re.compile(r"[A-Za-z0-9._~-]")
_INDEX = re.compile(r"/(index|default)\.(html?|php|aspx?)$", re.IGNORECASE)
_SLASHES = re.compile(r"//+")
_SCHEME = re.compile(r"[a-z][a-z0-9+.-]*:(?!\d+(?:[/?#]|$))", re.IGNORECASE)


def normalize(url: str) -> str | None:
    """Normalize a URL: no credentials, tracking parameters or fragment. None unless it is HTTP(S).

    A fragment that starts with `/` or `!/` is a route of a single-page app, and stays.
    """
    try:
        parts = urlsplit(url.strip())
        host, port = _ascii_host(parts.hostname or ""), parts.port
    except ValueError:
        return None
    if parts.scheme not in _DEFAULT_PORTS:
        return None
    origin = f"{parts.scheme}://{host}"
    if port not in (None, _DEFAULT_PORTS[parts.scheme]):
        origin += f":{port}"
    path = _escaped(re.sub(r"(?i);jsessionid=[^/]*", "", parts.path).replace("\\", "/")) or "/"
    url = urljoin(origin, f"/.{path}") if "/." in path else origin + path
    if query := "&".join(p for p in parts.query.split("&") if p and not _TRACKING.match(p)):
        url += "?" + _escaped(query)
    if parts.fragment.startswith(("/", "!/")) and parts.fragment.strip("!/"):
        url += "#" + _escaped(parts.fragment)
    return url


def resolve(base: str, reference: str) -> str | None:
    """Resolve a link against `base` and normalize it. None unless it is HTTP(S)."""
    try:
        return normalize(urljoin(base, reference.strip()))
    except ValueError:
        return None


def _ascii_host(host: str) -> str:
    if ":" in host:
        return f"[{ipaddress.IPv6Address(host)}]"
    if not host.isascii():
        import idna

        host = idna.encode(host, uts46=True).decode()
    host = host.removesuffix(".")
    if not _HOST.fullmatch(host):
        raise ValueError(host)
    return host


def _escaped(text: str) -> str:
    def tidy(escape: re.Match[str]) -> str:
        if not escape[1]:
            return "%25"
        character = chr(int(escape[1], 16))
        return character if _UNRESERVED.match(character) else escape[0].upper()

    return _ESCAPE.sub(tidy, quote(text, safe="%/:?@!$&'()*+,;=[]", errors="replace"))


def has_scheme(typed: str) -> bool:
    """Tell whether a typed address starts with a scheme. `host:8000` does not."""
    return bool(_SCHEME.match(typed.strip()))


def start_url(typed: str) -> str:
    """Normalize a typed address. With no scheme it is https, or http on this machine."""
    text = typed.strip()
    url = normalize(text if has_scheme(text) else f"https://{text.removeprefix('//')}")
    if url is None:
        shown = re.sub(r"[^/]*@", "", text)
        raise UsageError(f"{shown!r} is not a web address. Give one such as https://example.com.")
    if "@" in re.split(r"[/?#]", text.split("//", 1)[-1])[0]:
        raise UsageError(
            "The address holds a user name or a password, which would be written to every "
            "output. Put them under `auth` in sites.toml instead."
        )
    if not has_scheme(text) and _is_local(urlsplit(url).hostname or ""):
        return normalize(f"http://{text.removeprefix('//')}") or url
    return url


def _is_local(host: str) -> bool:
    with suppress(ValueError):
        return ipaddress.ip_address(host).is_loopback
    return host == "localhost" or host.endswith(".localhost")


def origin_of(url: str) -> str:
    """Return a normalized URL's scheme, host and port."""
    return url[: url.index("/", 8)]


def target_of(url: str) -> str:
    """Return a normalized URL's path, with any query and route."""
    return url[url.index("/", 8) :]


def path_of(url: str) -> str:
    """Return a normalized URL's path."""
    return target_of(url).partition("#")[0].partition("?")[0]


def segments_of(url: str) -> list[str]:
    """List the segments of a normalized URL's path."""
    return [segment for segment in path_of(url).split("/") if segment]


def site_of(url: str) -> str:
    """Return a normalized URL's host and port, without `www`."""
    return origin_of(url).partition("://")[2].removeprefix("www.")


def alias_key(url: str) -> str:
    """Return a key that is the same for a page's usual aliases: /a, /a/ and /a/index.html."""
    path = _INDEX.sub("", _SLASHES.sub("/", path_of(url))).removesuffix(".html")
    return site_of(url) + path.rstrip("/").lower()
