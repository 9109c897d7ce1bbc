"""Where Redis is, and what is wrong with it, in words that never hold its password."""

import re
from dataclasses import dataclass, field
from importlib.util import find_spec
from ipaddress import ip_address
from typing import Any
from urllib.parse import quote, unquote

from kbcrawler.config.secrets import expand
from kbcrawler.errors import KbError, UsageError, how_to_install

CLIENT_OPTIONS: dict[str, Any] = {"socket_timeout": 20, "socket_connect_timeout": 5, "protocol": 2}

_URL = re.compile(r"(?s)(?:(\w+)://)?(.*?)(\?[a-z_]+=.*)?")


@dataclass(frozen=True)
class Address:
    """A Redis address. `shown` is safe to print, and `url` may hold a password."""

    shown: str
    url: str = field(repr=False)
    is_local: bool = False

    def trouble(self, error: Exception) -> str:
        """Describe a Redis error without the server's words, which may quote the password."""
        from redis import exceptions

        causes = {
            exceptions.AuthenticationError: "refuses the login",
            exceptions.NoPermissionError: "denies this user the keys or channel kbcrawler:*",
            exceptions.OutOfMemoryError: "is out of memory",
            exceptions.ReadOnlyError: "is a read-only replica",
            exceptions.TimeoutError: "does not answer",
            exceptions.ConnectionError: "cannot be reached",
            exceptions.InvalidResponse: "does not answer as Redis does",
        }
        found = (cause for kind, cause in causes.items() if isinstance(error, kind))
        return f"Redis at {self.shown} {next(found, 'refuses a command')}"


def read_address(written: str, where: str) -> Address:
    """Parse and check a Redis address. Raises KbError if the redis extra is missing."""
    if not find_spec("scrapy_redis"):
        raise KbError(f"Workers need the redis extra. {how_to_install('redis')}")
    from redis import ConnectionPool, RedisError

    parts = _URL.fullmatch(expand(written, where).strip())
    assert parts, "every text matches"
    scheme, rest, query = parts.groups("")
    # Cut off first, since people leave a / or # in a password unescaped.
    login, at, place = rest.rpartition("@")
    start = f"{scheme.lower() or 'redis'}://"
    url = f"{start}{quote(unquote(login), safe=':')}{at}{place}{query}"
    try:
        if start != "unix://" and not re.fullmatch(r"[\w.:\[\]-]+(/\d*)?", place):
            raise ValueError
        pool = ConnectionPool.from_url(url)
        pool.make_connection()  # it does not connect yet
    except (ValueError, TypeError, RedisError):
        raise UsageError(
            f"The Redis address {where} is miswritten. Give redis://:password@host:6379/0."
        ) from None
    host = pool.connection_kwargs.get("host", "localhost")
    return Address(start + place, url, is_local=start == "unix://" or _is_loopback(host))


def _is_loopback(host: str) -> bool:
    """Judge by the spelling alone, since any other name may resolve elsewhere tomorrow."""
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"
