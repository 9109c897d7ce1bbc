"""One bot process with 20 small sites: its memory, its latency, and the most that it sustains.

    uv run --group dev python benchmarks/bot.py [--sites 20] [--seconds 60] [--folder DIR]

Each site is the demo site with its own name and prices. No question is asked twice of one site, so
the cache never answers, and no language model is used. `--folder` keeps the crawls for a next run.
"""

import argparse
import asyncio
import itertools
import os
import random
import re
import statistics
import subprocess
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import httpx
import psutil
from harness import BIN, Pages, crawl, serving

DEMO = Path(__file__).parent.parent / "examples" / "demo-site"
RATES = (1, 1.5, 2, 3, 4, 6, 8, 12, 16, 24)
# A rate is sustained if nothing is refused and 95% of the answers take less than this.
TARGET_SECONDS = 2
OPENINGS = ["", "Quick question: ", "Please tell me: ", "One more thing: ", "I wonder: "]
QUESTIONS = [
    "What happens if my bike is stolen?",
    "How far does one charge get me?",
    "Can I cancel my plan?",
    "Do I need a licence to ride it?",
    "Can my partner use the bike too?",
    "Is it all right to leave the bike outdoors?",
    "How much is the Family plan?",
    "What does a day's hire cost?",
    "When is the workshop open?",
    "What is your phone number?",
    "How long does the battery take to charge?",
    "How many children can I carry?",
    "What does error E21 mean?",
    "Who founded the company?",
    "Do you repair other brands?",
    "Is insurance included?",
    "Do you sell kayaks?",
    "Can I pay in bitcoin?",
    "Do you have a branch in Lisbon?",
    "Are dogs allowed in the box?",
]


def site_pages(number: int) -> Pages:
    def pages(path: str) -> bytes | None:
        file = DEMO / (f"{path}index.html" if path.endswith("/") else path).lstrip("/")
        if not file.is_file():
            return None
        text = file.read_text("utf-8").replace("Fernhollow", f"Fernhollow{number}")
        return re.sub(r"£(\d+)", lambda price: f"£{int(price[1]) + number}", text).encode()

    return pages


def requests(sites: list[str]) -> Iterator[dict[str, object]]:
    for opening in OPENINGS:
        pairs = list(itertools.product(sites, QUESTIONS))
        random.Random(opening).shuffle(pairs)
        for site, question in pairs:
            yield {"model": site, "messages": [{"role": "user", "content": opening + question}]}


async def load(url: str, bodies: list[dict[str, object]], rate: float) -> list[tuple[int, float]]:
    """Send the requests at a steady rate, answered or not. Returns each status and its seconds."""
    limits = httpx.Limits(max_connections=None)
    async with httpx.AsyncClient(timeout=120, limits=limits, trust_env=False) as client:

        async def ask(number: int, body: dict[str, object]) -> tuple[int, float]:
            await asyncio.sleep(number / rate)
            started = time.perf_counter()
            response = await client.post(f"{url}/v1/chat/completions", json=body)
            return response.status_code, time.perf_counter() - started

        return await asyncio.gather(*itertools.starmap(ask, enumerate(bodies)))


def measure(bot: psutil.Process, url: str, sites: list[str], seconds: float) -> None:
    unasked, sustained = requests(sites), 0.0
    print("| Questions a second | Asked | Refused | Median | 95th percentile | CPU for each |")
    print("|---" * 6 + "|")
    for rate in RATES:
        count = round(rate * (seconds if rate == 1 else seconds / 2))
        if len(bodies := list(itertools.islice(unasked, count))) < count:
            print("The questions ran out.")
            break
        before = sum(bot.cpu_times()[:2])
        results = asyncio.run(load(url, bodies, rate))
        cpu = (sum(bot.cpu_times()[:2]) - before) / count
        times = [taken for status, taken in results if status == 200]
        refused, p95 = count - len(times), statistics.quantiles(times, n=20, method="inclusive")[-1]
        figures = " | ".join(f"{figure:.2f} s" for figure in (statistics.median(times), p95, cpu))
        print(f"| {rate} | {count} | {refused} | {figures} |")
        if refused or p95 >= TARGET_SECONDS:
            break
        sustained = rate
    print(f"It sustains {sustained:g} questions a second, on {os.cpu_count()} cores.")


def run(folder: Path, count: int, seconds: float) -> None:
    sites = [f"site-{number}" for number in range(count)]
    for number, site in enumerate(sites):
        if not (folder / site / "report.json").exists():
            with serving(site_pages(number)) as (origin, _):
                crawl(origin, folder / site)
    command = [BIN / "kbcrawler", "bot", *sites, "--port", "0", "--messages-per-minute", "10000"]
    env = {name: value for name, value in os.environ.items() if not name.startswith("KB_LLM_")}
    started, peak = time.perf_counter(), 0
    bot = psutil.Popen(command, cwd=folder, env=env, stdout=subprocess.PIPE, text=True)

    def watch_memory() -> None:
        nonlocal peak
        with suppress(psutil.NoSuchProcess):
            while True:
                peak = max(peak, bot.memory_info().rss)
                time.sleep(0.1)

    threading.Thread(target=watch_memory, daemon=True).start()
    try:
        url = bot.stdout.readline().split()[-1]
        while httpx.get(f"{url}/health", timeout=60, trust_env=False).json()["status"] != "ok":
            time.sleep(0.5)
        print(f"{count} sites were indexed after {time.perf_counter() - started:.0f} s.")
        measure(bot, url, sites, seconds)
        print(f"Memory: {bot.memory_info().rss / 2**20:.0f} MiB, and {peak / 2**20:.0f} at most.")
    finally:
        bot.kill()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sites", type=int, default=20)
    parser.add_argument("--seconds", type=float, default=60)
    parser.add_argument("--folder", type=Path)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        kept = arguments.folder or Path(temporary)
        kept.mkdir(parents=True, exist_ok=True)
        run(kept.absolute(), arguments.sites, arguments.seconds)
