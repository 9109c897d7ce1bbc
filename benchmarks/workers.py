"""Rendered pages per second through Redis, for one worker and for two.

    python -m benchmarks.workers [--pages 48] [--delay 1.0]

It needs redis-server and Chromium. Each page is empty until its data arrives, `delay` seconds after
its script asks. The rate is taken at the site, from the first request to the last data of the pages
after the start page, so that it includes a worker's start of Chromium and leaves publishing out.
All of it runs on this machine: once its cores are busy, a second worker gains nothing.
"""

import argparse
import os
import tempfile
import time
from contextlib import closing
from pathlib import Path

import psutil

from kbcrawler.handlers.browser import TABS
from tests.distributed.cluster import Cluster, scripted_site
from tests.sites import Site, User


def measure(count: int, pages: int, delay: float) -> None:
    def delayed(reply):
        def answer(_):
            time.sleep(delay)
            return reply

        return answer

    site = Site(scripted_site(pages + 1, delayed))
    with tempfile.TemporaryDirectory() as folder, closing(Cluster(Path(folder))) as cluster:
        workers = [cluster.worker() for _ in range(count)]
        user = User(Path(folder))
        psutil.cpu_percent()
        user.crawl(site.url(), "-s", f"CONCURRENT_REQUESTS={4 * TABS}", env=cluster.env)
        busy = psutil.cpu_percent()
        assert len(user.paths()) == pages + 1, "pages were lost"
        shares = " + ".join(str(worker.done()[1]) for worker in workers)
    site.stop()
    began = min(hit.time for hit in site.hits if hit.path[1:].isdigit())
    ended = max(hit.time for hit in site.hits if hit.path.startswith("/api/")) + delay
    print(f"{count:7}  {pages / (ended - began):7.2f}  {busy:7.0f}%  {shares}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pages", type=int, default=48)
    parser.add_argument("--delay", type=float, default=1.0)
    arguments = parser.parse_args()
    print(f"{os.cpu_count()} cores, {TABS} tabs a worker, data after {arguments.delay:g} s")
    print("workers  pages/s  CPU busy  rendered by each")
    for count in (1, 2):
        measure(count, arguments.pages, arguments.delay)
