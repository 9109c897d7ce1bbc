"""The state and the query parameters that all routes share."""

from dataclasses import dataclass
from typing import Annotated

from fastapi import Depends, Query, Request

from kbcrawler.background_index import BackgroundIndex
from kbcrawler.lookup import Changes
from kbcrawler.store.database import Store
from kbcrawler.store.versions import Version, current
from kbcrawler.web.url_report import UrlReport

Offset = Annotated[int, Query(ge=0, le=10**9, description="How many items to skip.")]
Limit = Annotated[int, Query(ge=1, le=200, description="How many items to return.")]


@dataclass(frozen=True)
class AppState:
    """The knowledge base being served, with its caches."""

    index: BackgroundIndex
    changes: Changes
    report: UrlReport

    @property
    def store(self) -> Store:
        """Return this thread's connection.

        Call it in the route itself, since dependencies run in another thread.
        """
        return self.index.kb.store

    @property
    def version(self) -> Version:
        """Return the current version."""
        return current(self.store)


async def _library(request: Request) -> AppState:
    library: AppState = request.app.state.library
    return library


Served = Annotated[AppState, Depends(_library)]
