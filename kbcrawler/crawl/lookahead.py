"""Cleaning, chunking and hashing pages in the pool, ahead of the item pipelines.

A worker cannot know what a correction or a user's pipeline will do to a page. So each result is
filed under a hash of its inputs, and a pipeline whose inputs differ does the work itself.
"""

import hashlib
from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import BrokenExecutor, Future
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

from msgspec import msgpack

from kbcrawler.content.blocks import CleanPage, ExtractedPage
from kbcrawler.content.chunk import Chunk, ChunkSizes
from kbcrawler.content.sections import Section, section_paths
from kbcrawler.crawl.pool import Pool
from kbcrawler.refine.chunking import chunk_page
from kbcrawler.refine.cleaning import clean_page
from kbcrawler.refine.dedup import minhash
from kbcrawler.refine.template import Template

# A batch has at least this many bytes of extracted pages, to spread the cost of passing messages.
_BATCH_BYTES = 200_000
# So many batches are started or waiting to be used, at most. It bounds the memory.
_MOST_BATCHES = 24

# A batch's encoded results, by the hash of their inputs.
_Results = dict[bytes, bytes]


class PageJob(NamedTuple):
    """An HTML page's encoded extraction, and the last version's cuts."""

    url: str
    extraction: bytes
    previous_cuts: bytes


class Lookahead:
    """Cleans and chunks pages, with the pool's results where it has them.

    `jobs` are the pages to start on, in the order in which they will be asked for.
    """

    def __init__(
        self, pool: Pool, template: Template, sizes: ChunkSizes, jobs: Iterable[PageJob]
    ) -> None:
        self._pool, self._template, self._sizes = pool, template, sizes
        self._encoded = msgpack.encode(template)
        # The template goes with each batch. Were it the larger part, time would grow as a square.
        self._waiting = _batches(jobs, max(_BATCH_BYTES, len(self._encoded)))
        self._started: deque[tuple[set[str], Future[_Results]]] = deque()
        self._results: _Results = {}
        # The company's facts are found before the first page is asked for, so there is time.
        self._feed_pool(_MOST_BATCHES // 2)

    def clean(self, page: ExtractedPage) -> CleanPage:
        """Return what `clean_page` does."""
        self._advance_to(page.url)
        if self._results and (found := self._results.get(_hash(page))):
            return msgpack.decode(found, type=CleanPage)
        return clean_page(page, self._template)

    def chunk(
        self, page: ExtractedPage, sections: list[Section], previous_cuts: bytes
    ) -> tuple[list[Chunk], bytes]:
        """Return what `chunk_page` does."""
        self._advance_to(page.url)
        if self._results and (found := self._results.get(_cut_hash(page, sections, previous_cuts))):
            return msgpack.decode(found, type=tuple[list[Chunk], bytes])
        return chunk_page(page, sections, self._sizes, previous_cuts)

    def minhash(self, text: str) -> list[int]:
        """Return what `minhash` does, for a chunk of the page that was last asked for."""
        if self._results and (found := self._results.get(_hash(text))):
            return msgpack.decode(found, type=list[int])
        return minhash(text)

    def _advance_to(self, url: str) -> None:
        """Take the results of the page's batch, if it has one that is not taken yet.

        While a worker is still busy with it, this process takes on later batches.
        """
        while any(url in urls for urls, _ in self._started):
            _, future = self._started.popleft()
            self._feed_pool(self._pool.backlog)
            while not future.done() and (batch := self._next_batch()):
                own: Future[_Results] = Future()
                own.set_result(refine_pages(batch, self._encoded, self._sizes))
                self._started.append(({job.url for job in batch}, own))
                self._feed_pool(self._pool.backlog)
            try:
                self._results = future.result()
            except BrokenExecutor:
                self._results = {}
            if not self._started:
                self._pool.close()

    def _next_batch(self) -> list[PageJob] | None:
        return next(self._waiting, None) if len(self._started) < _MOST_BATCHES else None

    def _feed_pool(self, backlog: int) -> None:
        unfinished = sum(not future.done() for _, future in self._started)
        with suppress(BrokenExecutor):
            while unfinished < backlog and (batch := self._next_batch()):
                future = self._pool.submit(refine_pages, batch, self._encoded, self._sizes)
                self._started.append(({job.url for job in batch}, future))
                unfinished += 1


def refine_pages(jobs: list[PageJob], template: bytes, sizes: ChunkSizes) -> _Results:
    """Clean and chunk pages as the pipelines do when nothing edits them."""
    results: _Results = {}
    for _, extraction, previous_cuts in jobs:
        # A pipeline meets the same error if the page gets that far, and reports it.
        with suppress(Exception):
            page = msgpack.decode(extraction, type=ExtractedPage)
            cleaned = clean_page(page, _decode_template(template))
            results[hashlib.sha256(extraction).digest()] = msgpack.encode(cleaned)
            page.title = cleaned.title or page.title
            sections = section_paths(page.title, cleaned.blocks)
            chunks, cuts = chunk_page(page, sections, sizes, previous_cuts)
            results[_cut_hash(page, sections, previous_cuts)] = msgpack.encode((chunks, cuts))
            results |= {_hash(chunk.text): msgpack.encode(minhash(chunk.text)) for chunk in chunks}
    return results


@lru_cache(maxsize=1)
def _decode_template(template: bytes) -> Template:
    return msgpack.decode(template, type=Template)


def _batches(jobs: Iterable[PageJob], least_bytes: int) -> Iterator[list[PageJob]]:
    batch, size = [], 0
    for job in jobs:
        batch.append(job)
        size += len(job.extraction)
        if size >= least_bytes:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def _cut_hash(page: ExtractedPage, sections: list[Section], previous_cuts: bytes) -> bytes:
    return _hash((replace(page, blocks=[]), sections, previous_cuts))


def _hash(inputs: object) -> bytes:
    try:
        return hashlib.sha256(msgpack.encode(inputs)).digest()
    except (TypeError, ValueError, OverflowError):  # a user's pipeline may put anything in a field
        return b""
