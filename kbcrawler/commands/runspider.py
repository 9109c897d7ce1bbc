"""`scrapy runspider`."""

from scrapy.commands import runspider

from kbcrawler import commands


class Command(commands.Launching, runspider.Command):
    pass
