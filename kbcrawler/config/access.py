"""What a crawl may reach: the origins that the user named, and the site's credentials."""

import json
import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import TypedDict
from urllib.parse import unquote

from kbcrawler.config.certificates import own_authorities
from kbcrawler.config.environment import expand
from kbcrawler.config.options import Options
from kbcrawler.config.proxies import Proxies, basic_authorization
from kbcrawler.config.tuning import Tuning
from kbcrawler.config.url_secrets import expand_secrets
from kbcrawler.discovery.urls import has_scheme, normalize, origin_of, site_of, start_url
from kbcrawler.errors import UsageError

# A shorter value, or one that is a plain word, may well be in a page by chance.
_TOKEN = re.compile(r"(?=.*\d)\S{12,}|\S{20,}")
# A value in the address is known to be a secret, so it is hidden unless it is very short.
_URL_TOKEN = re.compile(r"(?=.*\d).{6,}|.{8,}")
_NAME = re.compile(r"[\w!#$%&'*+.^`|~-]+", re.ASCII)
_COOKIE_NAME = re.compile(r"[^\s;=]+")
_CONTROL = re.compile(r"[\x00-\x08\x0a-\x1f\x7f]")
_PUBLIC_HEADERS = ("accept", "user-agent", "host", "origin", "referer", "from")


class Credentials(TypedDict):
    """Headers and cookies, and the origins that get them. A dict, to fit a request's meta."""

    origins: list[str]
    headers: dict[str, str]
    cookies: dict[str, str]


@dataclass(frozen=True)
class Access:
    """The origins that the user named, and the credentials that they gave.

    `url_secrets` has the secret query parameters of each address that was given with any.
    """

    named: list[str] = field(default_factory=list)
    credentials: Credentials | None = field(default=None, repr=False)
    url_secrets: dict[str, dict[str, str]] = field(default_factory=dict, repr=False)

    @property
    def has_login(self) -> bool:
        """Tell whether any credential or secret parameter was given."""
        return bool(self.credentials or self.url_secrets)

    @property
    def secret_parameters(self) -> list[tuple[str, str]]:
        """List the name and value of every secret query parameter."""
        return [pair for secrets in self.url_secrets.values() for pair in secrets.items()]

    def url_secrets_for(self, url: str) -> dict[str, str]:
        """Return the parameters given with this URL, or else with the first one of its site."""
        of_site = (
            secrets
            for start, secrets in self.url_secrets.items()
            if origin_of(url) in own_origins(start)
        )
        return self.url_secrets.get(url) or next(of_site, {})

    @property
    def secrets(self) -> list[str]:
        """List the secret values to remove from a page before it is stored."""
        in_urls = [unquote(value) for _, value in self.secret_parameters]
        in_urls = [value for value in in_urls if _URL_TOKEN.fullmatch(value)]
        if not self.credentials:
            return in_urls
        values = [*self.credentials["cookies"].values()]
        for name, value in self.credentials["headers"].items():
            if not name.lower().startswith(_PUBLIC_HEADERS):
                values.append(value.rpartition(" ")[2])
        own = " ".join(self.named)
        return in_urls + [value for value in values if _TOKEN.fullmatch(value) and value not in own]


def load_access(
    options: Options, tuning: Tuning, url_secrets: Mapping[str, dict[str, str]] | None = None
) -> Access:
    """Read the user's credentials. Raises UsageError for what would fail at the first request."""
    starts = [start_url(typed) for typed in options.typed_starts]
    own_authorities()
    proxies = Proxies(tuning.proxies)
    for start in starts:
        proxies.choices(start)
    if names_host(options.sitemap):
        starts.append(start_url(options.sitemap))
    return Access(
        sorted({origin_of(start) for start in starts}),
        _credentials(options),
        {url: expand_secrets(secrets) for url, secrets in (url_secrets or {}).items()},
    )


def logs_in(options: Options) -> bool:
    """Tell whether the arguments hold a password, a cookie, or a header that may be a secret."""
    headers = options.headers
    if isinstance(headers, str):
        names = re.findall(r'([\w-]+)"\s*:' if "{" in headers[:1] else r"(?m)^[^:\n]+", headers)
    else:
        names = list(headers)
    is_secret = any(not name.strip().lower().startswith(_PUBLIC_HEADERS) for name in names)
    return bool(options.auth or options.cookies or is_secret)


def names_host(sitemap: str) -> bool:
    """Tell whether `sitemap` is a whole address, and not a path on the site."""
    return has_scheme(sitemap) or ("." in sitemap.partition("/")[0] and "/" in sitemap)


def _credentials(options: Options) -> Credentials | None:
    headers = _pairs(options.headers, "headers", "\n", ":")
    cookies = _pairs(options.cookies, "cookies", ";", "=")
    for name in [name for name in headers if name.lower() == "cookie"]:
        cookies = read_cookies(headers.pop(name)) | cookies
    if options.auth:
        user, colon, password = expand(options.auth, "in `auth`").partition(":")
        if not colon:
            raise UsageError('Write `auth` as "user:password", such as "ann:${PASSWORD}".')
        if "authorization" in map(str.lower, headers):
            raise UsageError("Give either `auth` or an Authorization header, not both.")
        headers["Authorization"] = basic_authorization(user, password)
    if not headers and not cookies:
        return None
    return Credentials(origins=own_origins(options.start), headers=headers, cookies=cookies)


def own_origins(start: str) -> list[str]:
    """List the origins that count as a site's own: with or without `www`, and as https."""
    schemes = {"https", start.partition(":")[0]}
    return [f"{s}://{www}{site_of(start)}" for s in sorted(schemes) for www in ("", "www.")]


def may_send_credentials(url: str, credentials: Credentials) -> bool:
    """Tell whether a request for the URL may carry the credentials."""
    normal = normalize(url)
    return normal is not None and origin_of(normal) in credentials["origins"]


def read_cookies(header: str) -> dict[str, str]:
    """Parse a Cookie header into names and values."""
    pairs = (pair.strip().partition("=") for pair in header.split(";") if pair.strip())
    return {name: value for name, _, value in pairs}


def _pairs(given: Mapping[str, object] | str, option: str, end: str, sign: str) -> dict[str, str]:
    """Parse headers or cookies from a table, from JSON, or as a browser's tools copy them."""
    where = f"in `{option}`"
    if isinstance(given, str) and given.startswith("{"):
        with suppress(ValueError):
            given = json.loads(given)
    if isinstance(given, str):
        text = re.sub(r"(?i)^cookie:", "", given) if option == "cookies" else given
        parts = [part.partition(sign) for part in expand(text, where).split(end) if part.strip()]
        pairs = {name.strip() if found else "": value.strip() for name, found, value in parts}
    else:
        pairs = {
            name.strip(): expand(v if isinstance(v, str) else json.dumps(v), where).strip()
            for name, v in given.items()
        }
    for name, value in pairs.items():
        if not (_NAME if option == "headers" else _COOKIE_NAME).fullmatch(name):
            raise UsageError(f'A name {where} is miswritten. Give {{ Name = "${{VALUE}}" }}.')
        if _CONTROL.search(value) or (option == "cookies" and ";" in value):
            raise UsageError(f"The value of {name} {where} holds a character that cannot be sent.")
    return pairs
