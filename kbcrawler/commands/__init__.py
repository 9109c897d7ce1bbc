"""Scrapy's `crawl` and `runspider`, with one clear message and a true exit code for a SiteSpider.

They are also entry points, so that they work in a user's own Scrapy project, or in none.
"""

import argparse
import sys
from typing import TYPE_CHECKING

from scrapy import Spider
from scrapy.crawler import Crawler

# Scrapy would take any subclass of its own here for a command.
if TYPE_CHECKING:
    from scrapy.commands import BaseRunSpiderCommand as _Base
else:
    _Base = object


class Launching(_Base):
    """Takes over once Scrapy's command has found the spider, if that is a SiteSpider."""

    def process_options(self, args: list[str], opts: argparse.Namespace) -> None:
        """Parse Scrapy's options, and keep the spider's arguments."""
        super().process_options(args, opts)
        self._arguments = opts.spargs
        # Scrapy is about to import the project's spiders. Another project's are left alone.
        if self.settings and self.settings.getlist("SPIDER_MODULES") == ["kbcrawler.spiders"]:
            from kbcrawler.crawl.pool import collect_garbage_seldom

            collect_garbage_seldom()

    def _create_crawler(self, spidercls: type[Spider] | str) -> Crawler:
        crawler = super()._create_crawler(spidercls)
        # Any other spider runs as it always does, without even importing ours.
        module = sys.modules.get("kbcrawler.spiders.site")
        if module and issubclass(crawler.spidercls, module.SiteSpider):
            from kbcrawler.spiders.launch import launch

            assert self.crawler_process
            sys.exit(launch(self.crawler_process, crawler, self._arguments))
        return crawler
