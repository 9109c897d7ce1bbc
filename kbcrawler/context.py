"""How Scrapy's components find the run, and the signals that they exchange with the spider."""

from scrapy.crawler import Crawler

from kbcrawler.crawl.run import Run

# Sent with `build` just before the first page item.
refining_started = object()
# Sent with `error` to stop the run, so that nothing is published.
run_failed = object()


def run_of(crawler: Crawler) -> Run:
    """Return the crawler's run, from which a component's `from_crawler` takes what it needs."""
    run: Run = crawler.spider.run  # type: ignore[union-attr]
    return run
