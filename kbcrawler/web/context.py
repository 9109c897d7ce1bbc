"""What every route is given."""

from dataclasses import dataclass
from typing import Annotated

from fastapi import Depends, Query, Request

from kbcrawler.background_index import Readiness
from kbcrawler.lookup import Changes
from kbcrawler.store.database import Store
from kbcrawler.store.versions import Version, current
from kbcrawler.web.url_report import UrlReport


@dataclass(frozen=True)
class Library:
    readiness: Readiness
    changes: Changes
    report: UrlReport

    @property
    def store(self) -> Store:
        """This thread's connection: a route takes it itself, as a dependency runs in another."""
        return self.readiness.kb.store

    @property
    def version(self) -> Version:
        return current(self.store)


async def _library(request: Request) -> Library:
    library: Library = request.app.state.library
    return library


Served = Annotated[Library, Depends(_library)]
Offset = Annotated[int, Query(ge=0, le=10**9, description="How many items to skip.")]
Limit = Annotated[int, Query(ge=1, le=200, description="How many items to return.")]
