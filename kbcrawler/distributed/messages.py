"""The JSON messages between a publisher and its workers, and the Redis keys that carry them."""

import re
import secrets
from dataclasses import dataclass
from typing import Annotated, Literal, Self

from msgspec import Meta, Struct

from kbcrawler.config.access import Credentials
from kbcrawler.handlers.render_protocol import RenderOrder
from kbcrawler.store.url_table import State

# Publishers announce their run's name here, so that workers need not know it beforehand.
CHANNEL = "kbcrawler:runs"
# The heartbeat interval of both sides. Many fit within PATIENCE_SECONDS.
HEARTBEAT_SECONDS = 1
# A queued job expires after this long. A taken one is reissued after as long with no heartbeat.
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
    # Already expanded: nothing from Redis may name an environment variable of the worker's machine.
    kb_proxies: list[Annotated[str, Meta(pattern=r"^(?s:(?!.*\$\{))")]]


class RunConfig(Struct):
    """What a worker needs to know for a whole run. The run is over when its key is gone."""

    version: str
    settings: SiteSettings
    named: list[WebAddress]
    credentials: Credentials | None
    documents: bool


class JobMeta(Struct):
    """The request meta of a job. `expires` is by Redis's clock, which all machines share."""

    id: str
    expires: float = 0
    is_page: bool = False
    download_timeout: float | None = None
    proxy: str | None = None
    render: RenderOrder | None = None
    url_secrets: dict[str, str] = {}


class Job(Struct):
    """A request for a worker to download."""

    url: WebAddress
    method: str
    headers: HeaderPairs
    body: bytes
    meta: JobMeta


class Fetched(Struct, tag=True):
    """The response that a worker got for a job."""

    id: str
    url: str
    status: int
    headers: HeaderPairs
    body: bytes
    flags: list[str]
    latency: float | None


class Refused(Struct, tag=True):
    """A worker's refusal of a job, with the state and reason to record for its URL."""

    id: str
    state: State
    reason: str
    detail: str | None


class DownloadError(Struct, tag=True):
    """A download error, by the name of its class."""

    id: str
    kind: str
    message: str


class Heartbeat(Struct, tag=True):
    """A worker's sign of life, with the jobs that it is still working on."""

    worker: str
    jobs: list[str]
    no_browser: Refused | None = None


class Declined(Struct, tag=True):
    """A worker's refusal of a whole run. It is never encrypted, since the key may be the cause."""

    cause: Literal["key", "version"]


Answer = Fetched | Refused | DownloadError
News = Answer | Heartbeat
