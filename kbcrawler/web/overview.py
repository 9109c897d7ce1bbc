"""Routes: the state of the server, and of one site or all."""

from contextlib import suppress
from dataclasses import asdict, dataclass
from urllib.parse import quote

from fastapi import APIRouter, Request

from kbcrawler.background_index import Progress
from kbcrawler.owner.gaps import open_gaps
from kbcrawler.owner.jobs import Job, JobResult
from kbcrawler.publishing.status import SiteStatus
from kbcrawler.store.database import STORE_ERRORS
from kbcrawler.store.versions import head
from kbcrawler.web.access import Caller
from kbcrawler.web.context import AppState, Served

router = APIRouter(tags=["State"])
list_router = APIRouter(tags=["State"])


@dataclass
class Status:
    """The current version and its index, which are null until a version is published.

    `rolled_back` counts the pages that were rolled back to make the version.
    `all` is true where the sites of `serve --all` are listed, and `listed` for each of those.
    `owner` tells whether the call had the token, and `locked` whether reading needs it. `pending`
    is true while saved edits are not yet published. Only the owner sees it, and the jobs.
    """

    version: int | None = None
    company: str | None = None
    source: str | None = None
    created: str | None = None
    rolled_back: int = 0
    index: Progress | None = None
    all: bool = False
    listed: bool = False
    owner: bool = False
    locked: bool = False
    job: Job | None = None
    last_job: JobResult | None = None
    pending: bool = False


@dataclass(kw_only=True)
class SiteSummary(SiteStatus):
    """A row of `kbcrawler status`. Only the owner sees the counts of open gaps and messages."""

    id: str = ""
    link: str | None = None
    company: str | None = None
    locked: bool = False
    gaps: int | None = None
    messages: int | None = None


@router.get("/status")
def status(served: Served, caller: Caller) -> Status:
    """Get the current version, the progress of its search index, and the running job."""
    site = served.site
    found = Status(listed=bool(served.id), owner=caller.is_owner)
    found.locked = caller.is_locked or site.is_private
    if caller.is_owner:
        # In this order, so that a job that has just ended comes with its result and its version.
        found.job, found.last_job = site.jobs.progress(), site.jobs.last
        found.pending = bool(site.journal.pending)
    if site.exists and (version := head(site.store)):
        found.version, found.company = version.number, version.company
        found.source, found.created = version.source, version.created
        found.rolled_back = len(version.notes.get("rolled_back", ()))
        found.index = site.index.progress()
    return found


@router.get("/site")
def site(served: Served, caller: Caller) -> SiteSummary:
    """Get the site's last result, its warnings, and its counts of open gaps and messages."""
    return _summary(served, caller)


@list_router.get("/status")
def list_status(caller: Caller) -> Status:
    """Tell that this is the list of sites, and whether the call had the token."""
    return Status(all=True, owner=caller.is_owner, locked=caller.is_locked)


@list_router.get("/sites")
def sites(request: Request, caller: Caller) -> list[SiteSummary]:
    """List every site, each with the relative link to its own page and API."""
    served = [_summary(state, caller) for state in request.app.state.sites.values()]
    return served + [SiteSummary(**asdict(found)) for found in request.app.state.faulty]


def _summary(served: AppState, caller: Caller) -> SiteSummary:
    site, is_private = served.site, False
    with suppress(*STORE_ERRORS):  # its status then has the cause, and nothing of its pages
        is_private = site.is_private
    if is_private and not caller.is_owner:
        found = SiteSummary(site=served.id, folder="")
    else:
        found = SiteSummary(**asdict(site.status()))
        try:
            found.company = served.version.company if found.version else None
            if caller.is_owner:
                found.messages = site.log.totals().messages
                found.gaps = len(open_gaps(site.folder))
        except STORE_ERRORS as error:
            found.warnings.append(str(error))
    found.id, found.locked = served.id, is_private or caller.is_locked
    found.link = f"sites/{quote(served.id)}/" if served.id else None
    return found
