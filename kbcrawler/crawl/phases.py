"""The phases of a run, in order. Start here to follow a crawl.

`Driver` in spiders/driver.py calls `run_phases` when Scrapy's engine starts.
"""

import logging
from contextlib import closing
from typing import Protocol

from kbcrawler.crawl.build import Build, start_build
from kbcrawler.crawl.failures import STORAGE_ERRORS
from kbcrawler.crawl.finalize import RunResult, new_outcome, publish_run, report_run
from kbcrawler.crawl.page_selection import PageSelector
from kbcrawler.crawl.run import Run
from kbcrawler.errors import KbError
from kbcrawler.store.url_table import Entry

logger = logging.getLogger(__name__)


class Engine(Protocol):
    """The steps that need Scrapy. `Driver` in spiders/driver.py implements them.

    Once `error` is set, every method but `close` raises it.
    """

    error: BaseException | None

    @property
    def has_feeds(self) -> bool:
        """Tell whether a feed is waiting for the items, even if nothing has changed."""

    @property
    def user_pipelines(self) -> list[str]:
        """Name the user's own item pipelines, which may change any page."""

    async def discover(self) -> None:
        """Fetch the start URLs, robots.txt and the sitemaps, and queue what they lead to."""

    async def fetch(self, wave: list[Entry]) -> None:
        """Fetch these URLs into the store, and queue their links."""

    async def apply_styles(self) -> None:
        """Fetch the style sheets that the new pages link, and store the pages with their rules."""

    async def refine(self, build: Build) -> None:
        """Send each of the build's pages through the item pipelines."""

    async def close(self) -> None:
        """Close the spider, with its pipelines and feeds."""


async def run_phases(run: Run, engine: Engine) -> RunResult:
    """Fetch a site, refine its pages into a new version, publish that and write the report."""
    selector = PageSelector(run.frontier, run.extractor, run.published, run.tuning, run.warnings)
    outcome, selection, failure = new_outcome(run), None, None
    with closing(run):
        try:
            # 1. Check what is on disk, so that a bad file costs no request.
            selector.discard_damaged(is_rebuild=run.is_rebuild)
            extras = await selector.read_extras()

            # 2. Fetch, unless this is a rebuild. 3. Select the pages of the next version.
            if run.is_rebuild:
                selection = await selector.select_stored(
                    extras, run.changes, keep_boundaries=run.mode == "edit"
                )
            else:
                await engine.discover()
                await engine.apply_styles()
                while wave := await selector.next_wave():
                    await engine.fetch(wave)
                    await engine.apply_styles()
                selection = await selector.select_fetched(extras, run.corrections)
            selection = selection.without_excluded(run.corrections)

            # 4. Refine them, unless the published version was made from the same inputs.
            build = start_build(run, selection, engine.user_pipelines, has_feeds=engine.has_feeds)
            if build:
                await engine.refine(build)
            await engine.close()

            # 5. Write the company document, run the guards and publish.
            publish_run(run, selection, build, outcome)
        except Exception as error:
            failure = engine.error or error
            if not engine.error and not isinstance(error, (KbError, *STORAGE_ERRORS)):
                logger.exception("The run failed")
            await engine.close()

        # 6. Report, whether or not anything was published.
        return report_run(run, outcome, failure, has_pages=selection is not None)


async def preview_phases(run: Run, engine: Engine) -> RunResult:
    """Run discovery alone. The run stays open, for the caller to read its frontier."""
    try:
        await engine.discover()
    except Exception as error:  # noqa: BLE001 - the caller raises it, outside the reactor
        return RunResult(error=error)
    finally:
        await engine.close()
    return RunResult()
