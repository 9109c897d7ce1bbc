"""What a refresh costs when nothing has changed, and when 1% of the pages have.

uv run --group dev python benchmarks/refresh.py FOLDER_OF_HTML
"""

import json
import random
import re
import shutil
import sqlite3
import sys
import tempfile
from pathlib import Path
from statistics import median
from urllib.parse import unquote, urlsplit

from harness import BIN, crawl, measure, serving

ROUNDS = 5
# It asks for what a refresh asks for, with the same validators, and does nothing with the answers.
BARE_SPIDER = """
import json, pathlib, scrapy

class Bare(scrapy.Spider):
    name = "bare"
    custom_settings = {
        "CONCURRENT_REQUESTS_PER_DOMAIN": 16, "HTTPERROR_ALLOW_ALL": True,
        "TELNETCONSOLE_ENABLED": False, "REMOTE_CONTROL_ENABLED": False,
    }

    async def start(self):
        for url, etag in json.loads(pathlib.Path(self.requests).read_text()):
            yield scrapy.Request(url, headers={"If-None-Match": etag or ""}, dont_filter=True)

    def parse(self, response):
        pass
"""


def chunk_ids(kb: Path) -> set[str]:
    return {chunk["id"] for chunk in json.loads((kb / "chunks_index.json").read_bytes())["chunks"]}


def edit(files: list[Path], count: int) -> None:
    """Add a sentence to one paragraph of each of `count` pages."""
    rng = random.Random(0)
    rng.shuffle(files)
    for file in files:
        html = file.read_text("utf-8")
        if count and (ends := [found.start() for found in re.finditer(r"\w\.</p>", html)]):
            at = rng.choice(ends) + 2
            sentence = f" This was revised in {file.stem} to cover more of the cases that arise."
            file.write_text(html[:at] + sentence + html[at:], "utf-8")
            count -= 1


def main(source: Path, scratch: Path) -> None:
    root, kb = scratch / "site", scratch / "kb"
    shutil.copytree(source, root, ignore_dangling_symlinks=True, symlinks=True)

    def read(path: str) -> bytes | None:
        file = root / unquote(urlsplit(path).path).lstrip("/")
        file = file / "index.html" if file.is_dir() else file
        return file.read_bytes() if file.is_file() else None

    with serving(read) as (origin, bodies_sent):
        first = crawl(origin, kb)
        requests = sqlite3.connect(kb / "store.sqlite").execute(
            "SELECT url, etag FROM urls LEFT JOIN responses USING (url) "
            "WHERE state != 'skipped' OR reason = 'duplicate'"
        )
        (scratch / "requests.json").write_text(json.dumps(requests.fetchall()))
        (scratch / "bare.py").write_text(BARE_SPIDER)
        bare = ["env", "-C", scratch, BIN / "scrapy", "runspider", "--nolog", "bare.py"]

        before, ours, theirs = bodies_sent(), [], []
        for _ in range(ROUNDS):
            ours.append(crawl(origin, kb).seconds)
            theirs.append(measure(*bare, "-a", "requests=requests.json").seconds)
        report = json.loads((kb / "report.json").read_bytes())
        pages = report["totals"]["kept"]
        print(f"First crawl: {pages} pages, {first.seconds:.1f} s")
        print(
            f"Unchanged: {bodies_sent() - before} bodies, {report['refined']} pages refined, "
            f"{median(ours):.2f} s against {median(theirs):.2f} s for the bare spider "
            f"({median(ours) / median(theirs):.2f} times; medians of {ROUNDS})"
        )

        old = chunk_ids(kb)
        edit(sorted(root.rglob("*.html")), round(pages / 100))
        seconds = crawl(origin, kb).seconds
        new, changes = chunk_ids(kb), json.loads((kb / "report.json").read_bytes())["changes"]
        print(
            f"{changes['changed']} pages edited: {len(old - new)} of {len(old)} chunk ids gone and "
            f"{len(new - old)} new ({max(len(old - new), len(new - old)) / len(old):.2%}), "
            f"{seconds:.1f} s"
        )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(sys.argv[1]), Path(folder))
