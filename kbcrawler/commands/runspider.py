"""`scrapy runspider`."""

from scrapy.commands import runspider

from kbcrawler import commands


class Command(commands.Launching, runspider.Command):
    """Scrapy's `runspider` command, with kbcrawler's messages and exit codes."""

    pass
