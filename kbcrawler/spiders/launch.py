"""Running the spider as a whole process: its messages, its signals and its exit code."""

import json
import logging
import os
import signal
from collections.abc import Mapping
from typing import Any

from scrapy.crawler import AsyncCrawlerProcess, Crawler, CrawlerProcessBase
from scrapy.settings import Settings

from kbcrawler.crawling.failures import STORAGE_ERRORS, explained
from kbcrawler.crawling.run import Mode, Run
from kbcrawler.errors import KbError
from kbcrawler.publishing.summary import summary
from kbcrawler.spiders.setup import configure
from kbcrawler.terminal import say, warn

_STOPPED = b"\nStopped. Run the same command again to go on from here.\n"


def own_process(overrides: Mapping[str, str]) -> tuple[AsyncCrawlerProcess, Crawler]:
    """For a crawl from any folder, with no scrapy.cfg to find the project by."""
    settings = Settings()
    settings.setmodule("kbcrawler.settings", priority="project")
    settings.setdict(dict(overrides), priority="cmdline")
    process = AsyncCrawlerProcess(settings)
    return process, process.create_crawler("site")


def launch(
    process: CrawlerProcessBase,
    crawler: Crawler,
    arguments: Mapping[str, Any],
    *,
    mode: Mode = "crawl",
    as_json: bool = False,
) -> int:
    stop_at_once_on_signal()
    try:
        run = Run(*configure(crawler.settings, arguments), mode=mode)
    except (KbError, *STORAGE_ERRORS) as error:
        warn(f"Error: {error}")
        return error.exit_code if isinstance(error, KbError) else 1
    crawl(process, crawler, run)

    if run.report and as_json:
        print(json.dumps(run.report, indent=2))
    elif run.report and (run.pages or run.report.get("stale")):
        say(summary(run.report))
    if run.error:
        warn(f"Error: {explained(run.error, run.store.folder)}")
        return run.error.exit_code if isinstance(run.error, KbError) else 1
    return 0 if run.report else 1


def crawl(process: CrawlerProcessBase, crawler: Crawler, run: Run) -> None:
    if crawler.settings["LOG_LEVEL"] == "WARNING":
        # What these warn of, a page that is too large or cut off, is in the report.
        for name in ("scrapy.core.downloader", "scrapy.downloadermiddlewares"):
            logging.getLogger(name).setLevel(logging.CRITICAL)
    process.crawl(crawler, run)
    process.start(install_signal_handlers=False)


def stop_at_once_on_signal() -> None:
    """Every page is committed as it comes, so there is nothing to wind down and wait for."""

    def stop(*_: object) -> None:
        os.write(2, _STOPPED)
        os._exit(1)

    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, stop)
