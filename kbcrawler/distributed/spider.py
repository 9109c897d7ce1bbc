"""The spider with which a worker takes one run's jobs, downloads them and answers."""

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
    HEARTBEAT_SECONDS,
    KEY_SECONDS,
    LANES,
    Heartbeat,
    Job,
    Keys,
    Lane,
    Refused,
    RunConfig,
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
        config: RunConfig,
        codec: Codec,
        slots: Mapping[Lane, asyncio.Semaphore],
        wakeups: Mapping[Lane, asyncio.Event],
        done: dict[Lane, int],
    ) -> None:
        super().__init__(redis_key=keys["fetch"])
        self._keys, self._config, self._codec = keys, config, codec
        self._slots, self._wakeups, self._done = slots, wakeups, done
        self._worker = secrets.token_hex(8)
        self._jobs: dict[asyncio.Task[None], str] = {}
        self._no_browser: Refused | None = None

    def _stop_unwanted(self, headers: Headers, request: Request) -> None:
        stop_unwanted(headers, request, documents=self._config.documents)

    async def start(self) -> AsyncIterator[Request]:
        """Take jobs and send heartbeats until the run is over. It yields no request."""
        self.crawler.signals.connect(self._stop_unwanted, signals.headers_received)
        takers = [asyncio.create_task(self._keep_taking(lane)) for lane in LANES]
        try:
            while await self._is_running():
                await self._heartbeat(list(self._jobs.values()))
                await asyncio.sleep(HEARTBEAT_SECONDS)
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
                return request_of(job, self._config)
        return None

    async def _is_running(self) -> bool:
        with suppress(RedisError):
            return bool(await asyncio.to_thread(self.server.exists, self._keys["terms"]))
        return False

    async def _keep_taking(self, lane: Lane) -> None:
        slots, wakeup = self._slots[lane], self._wakeups[lane]
        while True:
            await slots.acquire()
            wakeup.clear()
            request = None
            try:
                if not (lane == "render" and self._no_browser):
                    request = await asyncio.to_thread(self._take, lane)
            finally:
                if request is None:
                    slots.release()
            if request is None:
                await wakeup.wait()
                continue
            task = asyncio.create_task(self._do(request, lane))
            self._jobs[task] = request.meta["job"].id
            task.add_done_callback(self._jobs.pop)
            task.add_done_callback(lambda _: slots.release())

    def _take(self, lane: Lane) -> Request | None:
        with suppress(RedisError):
            while found := self.fetch_data(self._keys[lane], 1):
                if request := self.make_request_from_data(found[0]):
                    return request
        return None

    async def _do(self, request: Request, lane: Lane) -> None:
        await self._heartbeat([request.meta["job"].id])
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
            await self._heartbeat([])
        else:
            self._done[lane] += 1
        await asyncio.to_thread(lambda: send(self.server, self._keys, self._codec.encode(answer)))

    async def _heartbeat(self, jobs: list[str]) -> None:
        heartbeat = self._codec.encode(Heartbeat(self._worker, jobs, self._no_browser))
        await asyncio.to_thread(send, self.server, self._keys, heartbeat)
