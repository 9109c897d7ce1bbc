"""A worker's part in one run: take a job when there is room for it, do it, and answer."""

import asyncio
import logging
import secrets
from collections.abc import AsyncIterator, Mapping
from contextlib import suppress
from typing import Any

from redis import RedisError
from scrapy import Request, signals
from scrapy.http import Headers, Response
from scrapy_redis.spiders import RedisSpider

from kbcrawler.distributed.connection import Codec
from kbcrawler.distributed.messages import (
    KEY_SECONDS,
    LANES,
    PULSE_SECONDS,
    Job,
    Keys,
    Lane,
    Pulse,
    Refused,
    Terms,
)
from kbcrawler.distributed.serialization import answer_of, request_of
from kbcrawler.handlers.render_protocol import NEEDS_BROWSER
from kbcrawler.handlers.responses import stop_unwanted
from kbcrawler.terminal import warn

logger = logging.getLogger(__name__)


def send(server: Any, keys: Keys, data: bytes) -> None:
    """Send a message to the publisher. If it is lost, the publisher asks again."""
    with suppress(RedisError):
        server.pipeline().rpush(keys["news"], data).expire(keys["news"], KEY_SECONDS).execute()


class WorkerSpider(RedisSpider):  # type: ignore[misc]
    """Takes jobs one at a time. With scrapy-redis's batches, one worker could get them all."""

    name = "worker"

    def __init__(
        self,
        keys: Keys,
        terms: Terms,
        codec: Codec,
        room: Mapping[Lane, asyncio.Semaphore],
        bells: Mapping[Lane, asyncio.Event],
        done: dict[Lane, int],
    ) -> None:
        super().__init__(redis_key=keys["fetch"])
        self._keys, self._terms, self._codec = keys, terms, codec
        self._room, self._bells, self._done = room, bells, done
        self._worker = secrets.token_hex(8)
        self._jobs: dict[asyncio.Task[None], str] = {}
        self._no_browser: Refused | None = None

    def _stop_unwanted(self, headers: Headers, request: Request) -> None:
        stop_unwanted(headers, request, documents=self._terms.documents)

    async def start(self) -> AsyncIterator[Request]:
        self.crawler.signals.connect(self._stop_unwanted, signals.headers_received)
        takers = [asyncio.create_task(self._keep_taking(lane)) for lane in LANES]
        try:
            while await self._is_running():
                await self._pulse(list(self._jobs.values()))
                await asyncio.sleep(PULSE_SECONDS)
        finally:
            tasks = [*takers, *self._jobs]
            for task in tasks:
                task.cancel()
            await asyncio.gather(*tasks, return_exceptions=True)
            self.server.close()
        return
        yield

    def spider_idle(self) -> None:
        """Let the spider close, since it is idle only when the run is over."""

    def make_request_from_data(self, data: bytes) -> Request | None:
        """Decode a job. Returns None for junk, or for an expired job, which was offered anew."""
        job: Job | None = self._codec.decode(data, Job)
        seconds, microseconds = self.server.time()
        if job and job.meta.expires > seconds + microseconds / 1e6:
            with suppress(ValueError):
                return request_of(job, self._terms)
        return None

    async def _is_running(self) -> bool:
        with suppress(RedisError):
            return bool(await asyncio.to_thread(self.server.exists, self._keys["terms"]))
        return False

    async def _keep_taking(self, lane: Lane) -> None:
        room, bell = self._room[lane], self._bells[lane]
        while True:
            await room.acquire()
            bell.clear()
            request = None
            try:
                if not (lane == "render" and self._no_browser):
                    request = await asyncio.to_thread(self._take, lane)
            finally:
                if request is None:
                    room.release()
            if request is None:
                await bell.wait()
                continue
            task = asyncio.create_task(self._do(request, lane))
            self._jobs[task] = request.meta["job"].id
            task.add_done_callback(self._jobs.pop)
            task.add_done_callback(lambda _: room.release())

    def _take(self, lane: Lane) -> Request | None:
        with suppress(RedisError):
            while found := self.fetch_data(self._keys[lane], 1):
                if request := self.make_request_from_data(found[0]):
                    return request
        return None

    async def _do(self, request: Request, lane: Lane) -> None:
        await self._pulse([request.meta["job"].id])
        outcome: Response | Exception
        try:
            outcome = await self.crawler.engine.downloader.handlers.download_request_async(request)
        except Exception as error:  # noqa: BLE001 - the publisher decides what it means
            logger.debug("%s failed with %s", request.url, type(error).__name__)
            outcome = error
        answer = answer_of(request, outcome)
        if isinstance(answer, Refused) and answer.reason == NEEDS_BROWSER:
            if not self._no_browser:
                warn(f"This worker cannot render: {answer.detail or 'no browser was found'}.")
            self._no_browser = answer
            await self._pulse([])
        else:
            self._done[lane] += 1
        await asyncio.to_thread(lambda: send(self.server, self._keys, self._codec.encode(answer)))

    async def _pulse(self, jobs: list[str]) -> None:
        pulse = self._codec.encode(Pulse(self._worker, jobs, self._no_browser))
        await asyncio.to_thread(send, self.server, self._keys, pulse)
