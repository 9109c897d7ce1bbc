"""What a publisher and its workers say to each other, and under which keys. All of it is JSON."""

import re
import secrets
from dataclasses import dataclass
from typing import Annotated, Literal, Self

from msgspec import Meta, Struct

from kbcrawler.config.access import Credentials
from kbcrawler.handlers.render_protocol import RenderOrder
from kbcrawler.store.url_table import State

# Publishers call out their run's name here, so that workers find it with no key in common.
CHANNEL = "kbcrawler:runs"
# How often each side shows that it is alive: many times within PATIENCE_SECONDS.
PULSE_SECONDS = 1
# A request may be taken for this long. After as long with no word of it, it is issued again.
PATIENCE_SECONDS = 10
# Keys expire after this long, so that a killed publisher leaves nothing behind.
KEY_SECONDS = 30
RUN_NAME = re.compile(r"[a-z0-9._-]{0,80}:[0-9a-f]{16}")

# Rendering has a list of its own, so that a worker takes a page only when it has a tab for it.
Lane = Literal["fetch", "render"]
LANES: tuple[Lane, ...] = ("fetch", "render")
HeaderPairs = list[tuple[str, str]]
WebAddress = Annotated[str, Meta(pattern="^(?i:https?)://")]


@dataclass(frozen=True)
class Keys:
    """The names of one run's Redis keys."""

    run: str

    @classmethod
    def for_new_run(cls, site: str) -> Self:
        """Make keys that no other run of the site shares."""
        return cls(f"{re.sub(r'[^a-z0-9.-]', '_', site)[:80]}:{secrets.token_hex(8)}")

    def __getitem__(self, part: Lane | Literal["terms", "news"]) -> str:
        return f"kbcrawler:{self.run}:{part}"


class SiteSettings(Struct, rename="upper"):
    """The only settings that a worker takes from a publisher. None names a program or a file."""

    download_verify_certificates: bool
    download_fail_on_dataloss: bool
    download_maxsize: Annotated[int, Meta(ge=0)]
    # They come expanded: nothing from Redis may name a variable of the worker's machine.
    kb_proxies: list[Annotated[str, Meta(pattern=r"^(?s:(?!.*\$\{))")]]


class Terms(Struct):
    """What holds for a whole run. The run is over when its key is gone."""

    version: str
    settings: SiteSettings
    named: list[WebAddress]
    credentials: Credentials | None
    documents: bool


class JobMeta(Struct):
    """`expires` is by Redis's clock, the one that all machines share."""

    id: str
    expires: float = 0
    is_page: bool = False
    download_timeout: float | None = None
    proxy: str | None = None
    render: RenderOrder | None = None
    url_secrets: dict[str, str] = {}


class Job(Struct):
    url: WebAddress
    method: str
    headers: HeaderPairs
    body: bytes
    meta: JobMeta


class Fetched(Struct, tag=True):
    id: str
    url: str
    status: int
    headers: HeaderPairs
    body: bytes
    flags: list[str]
    latency: float | None


class Refused(Struct, tag=True):
    id: str
    state: State
    reason: str
    detail: str | None


class Broken(Struct, tag=True):
    """A download error, by the name of its class."""

    id: str
    kind: str
    message: str


class Pulse(Struct, tag=True):
    """A worker is there, and is still at these jobs."""

    worker: str
    jobs: list[str]
    no_browser: Refused | None = None


class Declined(Struct, tag=True):
    """Never sealed, since the key may be what is wrong."""

    cause: Literal["key", "version"]


Answer = Fetched | Refused | Broken
News = Answer | Pulse
