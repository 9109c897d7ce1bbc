"""What a knowledge base remembers between runs: what to crawl, and how far a run had come."""

from datetime import timedelta
from pathlib import Path
from typing import Any

from kbcrawler.config.options import FETCHING, Options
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
    """Before the first version, the arguments of a failed try are kept for `rebuild` alone."""
    if not (folder / STORE_FILE).is_file():
        return {}
    with open_to_read(folder) as store:
        return dict(store.get("options", {})) if head(store) or not published_only else {}


def remember(store: Store, options: Options) -> None:
    store.set("options", options.to_remember())
    # The site under each name that it has had, since a rollback may bring back an old one.
    earlier = store.get("sites", []) if head(store) else []
    landed_on = list(store.get("scope", {}).get("origins", ()))[:1]
    store.set("sites", sorted({site_of(options.start), *earlier, *landed_on}))


def refuse_another_site(store: Store, options: Options) -> None:
    published = head(store)
    if published and site_of(options.start) not in store.get("sites", [site_of(published.source)]):
        raise KbError(
            f"{store.folder} holds the knowledge base of {published.source}, not of "
            f"{options.start}. Choose another folder with `out`."
        )


class Checkpoint:
    """Notes of the run under way. They commit with its pages, and go when it has ended."""

    def __init__(self, store: Store) -> None:
        self._store = store

    def begin(self, options: Options) -> bool:
        """True if a run with the same arguments was stopped, and goes on now."""
        store, table = self._store, UrlTable(self._store)
        asked = options.model_dump(include=FETCHING)
        resumed = self.get("asked") == asked and last_confirmed(store) > now(-RESUMABLE)
        with store.transaction():
            if resumed:
                for entry in list(table.entries(State.FAILED)):
                    table.settle(entry.url, State.QUEUED)
            else:
                table.clear()
                store.set("scope", {})
                store.set("catch_all", [])
                store.set("run", {"asked": asked})
            # An unchanged page may need a browser now that it did not get before.
            if store.get("render", options.render) != options.render:
                forget_validators(store)
            store.set("render", options.render)
        return resumed

    def get(self, name: str, default: Any = None) -> Any:
        return self._store.get("run", {}).get(name, default)

    def set(self, name: str, value: Any) -> None:
        self._store.set("run", self._store.get("run", {}) | {name: value})

    def end(self) -> None:
        self._store.set("run", {})
