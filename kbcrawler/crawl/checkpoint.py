"""What a knowledge base remembers between runs: what to crawl, and how far a run had come."""

from datetime import timedelta
from pathlib import Path
from typing import Any

from kbcrawler.config.access import logs_in
from kbcrawler.config.options import FETCHING, Options
from kbcrawler.config.sites import SiteEntry
from kbcrawler.discovery.urls import site_of
from kbcrawler.errors import KbError
from kbcrawler.store.database import STORE_FILE, Store, now
from kbcrawler.store.read_only import open_to_read
from kbcrawler.store.responses import forget_validators, last_confirmed
from kbcrawler.store.url_table import State, UrlTable
from kbcrawler.store.versions import head

# Past this, the pages that a stopped run had fetched are too old to publish as fresh.
RESUMABLE = timedelta(hours=12)


def remembered(folder: Path, *, published_only: bool = False) -> dict[str, Any]:
    """Return the options of the last run in a folder.

    With `published_only`, those of a first crawl that failed are left out.
    """
    if not (folder / STORE_FILE).is_file():
        return {}
    with open_to_read(folder) as store:
        return store.meta.options if head(store) or not published_only else {}


def remember(store: Store, options: Options) -> None:
    """Store the options, and the site's names, for the next run."""
    store.meta.options = options.to_remember()
    # The site under each name that it has had, since a rollback may bring back an old one.
    earlier = store.meta.sites if head(store) else []
    landed_on = list(store.meta.scope.get("origins", ()))[:1]
    store.meta.sites = sorted({site_of(options.start), *earlier, *landed_on})


def crawled_with_login(store: Store, entry: SiteEntry | None = None) -> bool:
    """Tell whether the store may hold pages from behind a login.

    The site's `entry` in sites.toml tells it for a store from before logins were recorded.
    """
    if store.meta.had_login or store.meta.url_secret_names:
        return True
    return entry is not None and logs_in(Options(**entry.arguments))


def refuse_another_site(store: Store, options: Options) -> None:
    """Raise KbError if the store holds another site's knowledge base."""
    published = head(store)
    if published and site_of(options.start) not in (
        store.meta.sites or [site_of(published.source)]
    ):
        raise KbError(
            f"{store.folder} holds the knowledge base of {published.source}, not of "
            f"{options.start}. Choose another folder with `out`."
        )


def begin(store: Store, options: Options, *, resumable: bool) -> bool:
    """Start a crawl's checkpoint. Returns True if a stopped crawl is resumed instead.

    A spider with its own rules or callbacks is not `resumable`, since the store does not hold its
    requests. It starts over, with conditional requests for the pages that it already has.
    """
    table = UrlTable(store)
    asked = options.model_dump(include=FETCHING) if resumable else None
    resumed = resumable and store.progress.asked == asked
    resumed = resumed and last_confirmed(store) > now(-RESUMABLE)
    with store.transaction():
        if resumed:
            for entry in list(table.entries(State.FAILED)):
                table.settle(entry.url, State.QUEUED)
        else:
            table.clear()
            store.meta.scope = {}
            store.meta.catch_all = []
            store.meta.run = {"asked": asked}
        # An unchanged page may need a browser now that it did not get before.
        if store.meta.render not in (None, options.render):
            forget_validators(store)
        store.meta.render = options.render
    return resumed
