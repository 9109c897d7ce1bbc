"""How long search takes on 100,000 passages: `python benchmarks/search.py [PASSAGES]`.

The site is generated, with word frequencies that follow Zipf's law, and the questions hold its
commonest words. Questions are embedded by the real model. The passages' vectors are random, since
embedding them would take an hour and their values do not change the time of a search.
"""

import resource
import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np

from kbcrawler.content.chunk import Chunk, chunk_hash, chunk_id
from kbcrawler.providers.embeddings import unit
from kbcrawler.providers.search_models import OFF, Models
from kbcrawler.retrieval.index import Index
from kbcrawler.retrieval.searcher import Searcher
from kbcrawler.retrieval.vectors import VectorCache
from kbcrawler.store.candidate import Candidate
from kbcrawler.store.database import Store
from kbcrawler.store.search_index import write_vectors
from kbcrawler.store.versions import Page, Version

SYLLABLES = [consonant + vowel for consonant in "bdfgklmnprstvz" for vowel in "aeiou"]
RANDOM = np.random.default_rng(0)
VOCABULARY = np.array(["".join(RANDOM.choice(SYLLABLES, 2 + n // 3000 % 2)) for n in range(50_000)])
FREQUENCIES = np.cumsum(1 / np.arange(1, len(VOCABULARY) + 1))
PASSAGES_PER_CHUNK = 10


def sentence(words: int) -> str:
    drawn = np.searchsorted(FREQUENCIES, RANDOM.random(words) * FREQUENCIES[-1])
    return " ".join(VOCABULARY[drawn])


def generate(store: Store, passages: int) -> Version:
    candidate = Candidate(store, source="https://example.com")
    for n in range(passages // PASSAGES_PER_CHUNK):
        url, title = f"https://example.com/{n}", sentence(3)
        sections = (f"## {sentence(3)}\n\n{sentence(40)}." for _ in range(PASSAGES_PER_CHUNK))
        content = f"[{title}]\n\n" + "\n\n".join(sections)
        chunk = Chunk(
            id=chunk_id(url, content),
            hash=chunk_hash(content),
            source=url,
            title=title,
            path=title,
            tokens=550,
            content=content,
        )
        candidate.add_page(Page(url=url, sort_key=url, language="en"), content, [chunk])
    candidate.seal()
    return candidate.publish()


def store_random_vectors(version: Version, index: Index) -> None:
    embedder = Models({}).embedder(english=True)
    cache = VectorCache(version, index, embedder)
    vectors = (
        unit(RANDOM.normal(size=cache.dimension)).astype("<f2").tobytes() for _ in index.keys
    )
    write_vectors(version.store, cache.model, zip(index.keys, vectors, strict=True))


def report(label: str, work: Callable[[], object], times: int = 1) -> None:
    wall, cpu = [], []
    for _ in range(times):
        started = time.perf_counter(), time.process_time()
        work()
        wall.append(1000 * (time.perf_counter() - started[0]))
        cpu.append(1000 * (time.process_time() - started[1]))
    print(
        f"{label}: median {statistics.median(wall):.0f} ms, slowest {max(wall):.0f} ms, "
        f"median CPU {statistics.median(cpu):.0f} ms"
    )


def main(passages: int = 100_000) -> None:
    with tempfile.TemporaryDirectory() as folder, Store.create(Path(folder)) as store:
        version = generate(store, passages)
        report("keyword index", lambda: Index(version))
        index = Index(version)
        print(f"{index.size} passages")
        store_random_vectors(version, index)
        for label, settings, times in (
            ("without reranking", {"KB_RERANK_MODEL": OFF}, 100),
            ("with reranking", {}, 5),
        ):
            searcher = Searcher(version, Models(settings))
            report(f"first query {label}", lambda s=searcher: s.search(sentence(12)))
            report(f"warm query {label}", lambda s=searcher: s.search(sentence(12)), times)
            del searcher
    print(f"peak memory: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024:.0f} MiB")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
