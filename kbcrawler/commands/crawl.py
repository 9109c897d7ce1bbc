"""`scrapy crawl`, with one clear message and a true exit code."""

import argparse

from scrapy.commands.crawl import Command as CrawlCommand

from kbcrawler.spiders.launch import launch


class Command(CrawlCommand):
    def run(self, args: list[str], opts: argparse.Namespace) -> None:
        if args != ["site"]:
            super().run(args, opts)
            return
        assert self.crawler_process
        self.exitcode = launch(self.crawler_process, self._create_crawler("site"), opts.spargs)
