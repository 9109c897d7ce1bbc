"""A look before the crawl: robots.txt, the sitemaps and the start page, and nothing written."""

import json
import tempfile
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from scrapy.crawler import AsyncCrawlerProcess, Crawler

from kbcrawler.crawl.preview import describe, outlook
from kbcrawler.crawl.run import Run
from kbcrawler.spiders.launch import crawl, stop_at_once_on_signal
from kbcrawler.spiders.setup import configure
from kbcrawler.terminal import say


def show_preview(
    process: AsyncCrawlerProcess, crawler: Crawler, arguments: Mapping[str, Any], *, as_json: bool
) -> None:
    stop_at_once_on_signal()
    settings = crawler.settings
    plan, tuning = configure(settings, arguments)
    with tempfile.TemporaryDirectory() as scratch:
        run = Run(replace(plan, out=Path(scratch)), tuning, mode="preview")
        try:
            crawl(process, crawler, run)
            if run.error:
                raise run.error
            requests = crawler.stats.get_value("downloader/request_count") or 1
            latency = crawler.stats.get_value("elapsed_time_seconds", 0) / requests
            delay, lanes = (
                settings.getfloat("DOWNLOAD_DELAY"),
                settings.getint("CONCURRENT_REQUESTS"),
            )
            found = outlook(run, delay=delay or latency / max(lanes, 1))
        finally:
            run.close()
    say(json.dumps(found, indent=2) if as_json else describe(found))
