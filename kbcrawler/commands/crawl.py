"""`scrapy crawl`."""

from scrapy.commands import crawl

from kbcrawler import commands


class Command(commands.Launching, crawl.Command):
    pass
