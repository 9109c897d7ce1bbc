"""`scrapy crawl`."""

from scrapy.commands import crawl

from kbcrawler import commands


class Command(commands.Launching, crawl.Command):
    """Scrapy's `crawl` command, with kbcrawler's messages and exit codes."""

    pass
