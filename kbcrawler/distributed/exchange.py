"""The publisher's end of Redis: it offers jobs, and hears what the workers say."""

import asyncio
import time
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from redis import RedisError
from redis.asyncio import Redis

from kbcrawler.distributed.connection import CLIENT_OPTIONS, KEY_NAME, PLAIN, Address, Codec
from kbcrawler.distributed.messages import (
    CHANNEL,
    KEY_SECONDS,
    LANES,
    PATIENCE_SECONDS,
    PULSE_SECONDS,
    Answer,
    Declined,
    Job,
    Keys,
    Lane,
    News,
    Pulse,
    Refused,
    Terms,
)
from kbcrawler.handlers.render_protocol import NEEDS_BROWSER

_DECLINED = {
    "key": f"One declined it: {KEY_NAME} must be the same here and there, or set in neither",
    "version": "One declined it, since it runs another version of kbcrawler",
}


@dataclass(eq=False)
class Ticket:
    """A job until its first answer. Each offer of it has the same name, so any may give that."""

    job: Job
    answer: Answer | None = None
    is_taken: bool = False
    silence: float = 0
    offered: bytes = b""
    news: asyncio.Event = field(default_factory=asyncio.Event)

    @property
    def lane(self) -> Lane:
        """Name the queue that the job belongs in."""
        return "render" if self.job.meta.render else "fetch"


class Exchange:
    """Offers jobs to the workers through Redis, and collects their answers."""

    def __init__(self, address: Address, codec: Codec, keys: Keys) -> None:
        self.tickets: dict[str, Ticket] = {}
        # Counted in pulses, so that a publisher that was busy or asleep blames no worker.
        self.seconds_alone = 0
        self._address, self._codec, self._keys = address, codec, keys
        self._redis: Any = Redis.from_url(address.url, **CLIENT_OPTIONS)
        self._workers: dict[str, tuple[float, Refused | None]] = {}
        self._trouble: str | None = None
        self._offer_trouble: str | None = None
        self._declined = ""
        self._tasks: list[asyncio.Task[None]] = []

    async def open(self, terms: Terms) -> None:
        """Announce the run to the workers, and start listening for them."""
        self._terms = self._codec.encode(terms)
        try:
            await self._announce()
        except RedisError as error:
            raise InterruptedError(self._address.trouble(error)) from None
        loops = (self._keep_announcing, self._keep_listening, self._keep_counting)
        self._tasks = [asyncio.create_task(loop()) for loop in loops]

    async def close(self) -> None:
        """Stop listening, and delete the run's keys."""
        tasks, self._tasks = self._tasks, []
        # The client may turn a cancellation into a timeout of its own, so the loops check too.
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
        with suppress(RedisError, TimeoutError):
            async with asyncio.timeout(PULSE_SECONDS * 3):
                keys = self._keys
                await self._redis.delete(keys["terms"], keys["news"], *(keys[x] for x in LANES))
                await self._redis.aclose()

    @property
    def why_alone(self) -> str:
        """Explain why no worker is taking jobs."""
        nobody = f"No worker at {self._address.shown} has taken up the crawl"
        advice = self._declined or "Start one with `kbcrawler worker`"
        return self._trouble or self._offer_trouble or f"{nobody}. {advice}"

    @property
    def no_browser(self) -> Refused | None:
        """Return the reason that a worker gave, if there are workers and none can render."""
        recent = time.monotonic() - PATIENCE_SECONDS
        causes = [cause for heard, cause in self._workers.values() if heard > recent]
        return causes[0] if causes and all(causes) else None

    async def offer(self, ticket: Ticket) -> None:
        """Queue a job. If Redis fails, the job goes unanswered and is offered again."""
        ticket.is_taken = False
        key = self._keys[ticket.lane]
        try:
            seconds, microseconds = await self._redis.time()
            ticket.job.meta.expires = seconds + microseconds / 1e6 + PATIENCE_SECONDS
            ticket.offered = self._codec.encode(ticket.job)
            steps = self._redis.pipeline().rpush(key, ticket.offered).expire(key, KEY_SECONDS)
            await steps.publish(CHANNEL, self._keys.run).execute()
            self._offer_trouble = None
        except RedisError as error:
            self._offer_trouble = self._address.trouble(error)
        ticket.silence = 0

    async def withdraw(self, ticket: Ticket) -> None:
        """Take a job that no worker has started off the queue."""
        with suppress(RedisError):
            await self._redis.lrem(self._keys[ticket.lane], 1, ticket.offered)

    async def _announce(self) -> None:
        """The terms are written anew each time, since Redis may have restarted."""
        steps = self._redis.pipeline().set(self._keys["terms"], self._terms, ex=KEY_SECONDS)
        await steps.publish(CHANNEL, self._keys.run).execute()

    async def _keep_announcing(self) -> None:
        while self._tasks:
            await asyncio.sleep(PULSE_SECONDS)
            try:
                await self._announce()
                self._trouble = None
            except RedisError as error:
                self._trouble = self._address.trouble(error)

    async def _keep_counting(self) -> None:
        while self._tasks:
            await asyncio.sleep(PULSE_SECONDS)
            self.seconds_alone += PULSE_SECONDS

    async def _keep_listening(self) -> None:
        while self._tasks:
            try:
                if found := await self._redis.blpop([self._keys["news"]], PULSE_SECONDS):
                    self._hear(found[1])
            except RedisError as error:
                self._trouble = self._address.trouble(error)
                await asyncio.sleep(PULSE_SECONDS)

    def _hear(self, data: bytes) -> None:
        news: News | None = self._codec.decode(data, News)
        if news is None:
            if declined := PLAIN.decode(data, Declined):
                self._declined = _DECLINED[declined.cause]
            return
        # A Redis that carries pulses and refuses jobs is of no more use than none.
        if not self._offer_trouble:
            self.seconds_alone = 0
        if isinstance(news, Pulse):
            self._workers[news.worker] = (time.monotonic(), news.no_browser)
            for ticket in filter(None, map(self.tickets.get, news.jobs)):
                ticket.is_taken, ticket.silence = True, 0
                ticket.news.set()
        elif (answered := self.tickets.get(news.id)) and answered.answer is None:
            if isinstance(news, Refused) and news.reason == NEEDS_BROWSER:
                # Another worker may have one.
                answered.is_taken, answered.silence = False, PATIENCE_SECONDS
            else:
                answered.answer = news
            answered.news.set()
