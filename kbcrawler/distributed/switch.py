"""Handing a crawl's downloads to the workers."""

from scrapy.settings import BaseSettings

from kbcrawler.config.access import load_access
from kbcrawler.config.plan import Plan
from kbcrawler.config.secrets import expand
from kbcrawler.config.tuning import Tuning
from kbcrawler.distributed.address import read_address
from kbcrawler.distributed.codec import needs_key, own_codec

_HANDLER = "kbcrawler.distributed.handler.RedisHandler"
_STOPPED = "kbcrawler.distributed.stopped.StoppedMiddleware"


def use_workers(settings: BaseSettings, plan: Plan, tuning: Tuning) -> None:
    """Raises UsageError for what is wrong whatever Redis may say."""
    address = read_address(tuning.redis_url, "in KB_REDIS_URL")
    if not own_codec(address).is_sealed:
        if plan.url_secrets:
            raise needs_key("The secret in the site's address")
        if load_access(plan.options, tuning).credentials:
            raise needs_key("The site's headers, cookies or login")
        if any("@" in expand(proxy, "in KB_PROXIES") for proxy in tuning.proxies):
            raise needs_key("The proxy's login")
    settings.set("DOWNLOAD_HANDLERS_BASE", {"http": _HANDLER, "https": _HANDLER}, "spider")
    middlewares = settings.getdict("DOWNLOADER_MIDDLEWARES_BASE") | {_STOPPED: 20}
    settings.set("DOWNLOADER_MIDDLEWARES_BASE", middlewares, "spider")
