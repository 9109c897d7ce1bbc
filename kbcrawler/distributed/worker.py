"""The worker process: it listens for runs, and gives each a spider and a guard of its own."""

import asyncio
import logging
import os
import signal
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import Any, Literal

import msgspec
from redis import RedisError
from scrapy.crawler import AsyncCrawlerProcess, Crawler
from scrapy.settings import Settings
from scrapy_redis import get_redis_from_settings

from kbcrawler import __version__
from kbcrawler.config.certificates import own_authorities
from kbcrawler.config.proxies import Proxies
from kbcrawler.distributed.connection import CLIENT_OPTIONS, PLAIN, Address, own_codec
from kbcrawler.distributed.messages import (
    CHANNEL,
    LANES,
    PULSE_SECONDS,
    RUN_NAME,
    Declined,
    Keys,
    Lane,
    Terms,
)
from kbcrawler.distributed.spider import WorkerSpider, send
from kbcrawler.errors import KbError
from kbcrawler.handlers.browser import TABS
from kbcrawler.terminal import say, warn

# Downloads at once, as many as a local crawl makes at the fast pace.
FETCHES = 16
# Everything but the download itself is the publisher's.
_UNUSED = ("DOWNLOADER_MIDDLEWARES", "SPIDER_MIDDLEWARES", "EXTENSIONS", "ITEM_PIPELINES")


def work(address: Address, overrides: Mapping[str, str]) -> None:
    """Serve crawls until a signal comes. The publishers reissue whatever is under way then."""
    settings = Settings()
    settings.setmodule("kbcrawler.settings", priority="project")
    settings.setdict({f"{name}_BASE": {} for name in _UNUSED}, priority="project")
    # A connection that died in silence is found out by a ping.
    options = CLIENT_OPTIONS | {"health_check_interval": 10, "retry_on_timeout": False}
    settings.setdict({"REDIS_URL": address.url, "REDIS_PARAMS": options}, priority="project")
    settings.setdict(dict(overrides), priority="cmdline")
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: os._exit(0))
    process = AsyncCrawlerProcess(settings)
    if settings["LOG_LEVEL"] == "WARNING":
        # What it warns of, a page that is too large or cut off, is in the publisher's report.
        logging.getLogger("scrapy.core.downloader").setLevel(logging.CRITICAL)
    worker = Worker(process, address)

    from twisted.internet import reactor

    loop = asyncio.get_event_loop()
    # Each job may be waiting for Redis, and names are resolved there too.
    loop.set_default_executor(ThreadPoolExecutor(2 * (FETCHES + TABS)))
    listening = loop.create_task(worker.listen())
    listening.add_done_callback(lambda _: reactor.stop())  # type: ignore[misc]
    process.start(stop_after_crawl=False, install_signal_handlers=False)
    listening.result()


class Worker:
    """Listens for runs, and starts a spider for each."""

    def __init__(self, process: AsyncCrawlerProcess, address: Address) -> None:
        self._process, self._address, self._codec = process, address, own_codec(address)
        own_authorities()
        Proxies(process.settings.getlist("KB_PROXIES"))
        self._server = get_redis_from_settings(process.settings)
        self._room: dict[Lane, asyncio.Semaphore] = {
            "fetch": asyncio.Semaphore(FETCHES),
            "render": asyncio.Semaphore(TABS),
        }
        self._bells: dict[str, dict[Lane, asyncio.Event]] = {}
        self._runs: set[asyncio.Task[None]] = set()
        try:
            self._channel = self._subscribe()
        except RedisError as error:
            raise KbError(f"{address.trouble(error)}.") from None

    async def listen(self) -> None:
        """Join each run that is announced, and reconnect if Redis goes away."""
        say(f"Working for the crawls at {self._address.shown}. Press Ctrl+C to stop.")
        while True:
            try:
                message = await asyncio.to_thread(self._channel.get_message, True, PULSE_SECONDS)
            except RedisError as error:
                warn(f"{self._address.trouble(error)}. Waiting for it.")
                await self._reconnect()
                say("Redis is back.")
                continue
            if message and RUN_NAME.fullmatch(run := message["data"].decode("latin-1")):
                self._ring(run)

    def _subscribe(self) -> Any:
        channel = self._server.pubsub()
        channel.subscribe(CHANNEL)
        channel.get_message(timeout=CLIENT_OPTIONS["socket_timeout"])  # the consent, or a refusal
        return channel

    async def _reconnect(self) -> None:
        self._channel.close()
        while True:
            await asyncio.sleep(PULSE_SECONDS)
            with suppress(RedisError):
                self._channel = await asyncio.to_thread(self._subscribe)
                return

    def _ring(self, run: str) -> None:
        if run not in self._bells:
            self._bells[run] = {lane: asyncio.Event() for lane in LANES}
            task = asyncio.create_task(self._join(Keys(run)))
            self._runs.add(task)
            task.add_done_callback(self._runs.discard)
            task.add_done_callback(lambda _: self._bells.pop(run))
        for bell in self._bells[run].values():
            bell.set()

    async def _join(self, keys: Keys) -> None:
        with suppress(RedisError):
            # The channel is heard in every database, and the run may be in another.
            if data := await asyncio.to_thread(self._server.get, keys["terms"]):
                terms: Terms | None = self._codec.decode(data, Terms)
                if terms and terms.version == __version__:
                    await self._serve(keys, terms)
                else:
                    await self._decline(keys, self._misfit(data))

    def _misfit(self, data: bytes) -> Literal["key", "version"]:
        return "version" if "version" in (self._codec.decode(data, dict) or {}) else "key"

    async def _decline(self, keys: Keys, cause: Literal["key", "version"]) -> None:
        differs = "KB_WORKER_KEY" if cause == "key" else "version of kbcrawler"
        warn(f"Leaving {keys.run} to others: its {differs} is not this worker's.")
        await asyncio.to_thread(send, self._server, keys, PLAIN.encode(Declined(cause)))
        while await asyncio.to_thread(self._server.exists, keys["terms"]):
            await asyncio.sleep(PULSE_SECONDS)

    async def _serve(self, keys: Keys, terms: Terms) -> None:
        settings = self._process.settings.copy()
        settings.setdict(msgspec.to_builtins(terms.settings), priority="spider")
        done = dict.fromkeys(LANES, 0)
        say(f"Joined {keys.run}.")
        crawler = Crawler(WorkerSpider, settings)
        bells = self._bells[keys.run]
        await self._process.crawl(crawler, keys, terms, self._codec, self._room, bells, done)
        say(f"Left {keys.run}: {done['fetch']} fetched, {done['render']} rendered.")
