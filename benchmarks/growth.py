"""Time, memory and disk of a crawl and an export, for generated sites of growing size.

uv run --group dev python benchmarks/growth.py 2000 20000
"""

import json
import random
import re
import sys
import tempfile
from functools import partial
from pathlib import Path

from harness import BIN, crawl, measure, serving

PER_SITEMAP = 10_000
_rng = random.Random(0)
_SYLLABLES = [c + v for c in "bdfgklmnprstvz" for v in "aeiou"]
_WORDS = ["the", "of", "and", "to", "is", "in", "for", "with"] * 900 + [
    "".join(_rng.choices(_SYLLABLES, k=2)) for _ in range(8000)
]
_MENU = "".join(f'<li><a href="/docs/s{n}/p{n}">Section {n}</a></li>' for n in range(30))


def _page(number: int, total: int) -> str:
    """About 1,300 tokens: prose, a list, a table and code, inside a menu and a footer."""
    rng = random.Random(number)

    def words(count: int) -> str:
        return " ".join(rng.choices(_WORDS, k=count)).capitalize()

    def link() -> str:
        other = rng.randrange(total)
        return f'<a href="/docs/s{other % 30}/p{other}">{words(2)}</a>'

    sections = "".join(
        f"<h2 id='s{n}'>{words(3)}</h2><p>{words(40)}. {link()} <em>{words(3)}</em>.</p>"
        f"<p>{words(45)}. {words(40)}.</p><ul><li>{words(8)}</li><li>{words(8)}</li></ul>"
        for n in range(4)
    )
    rows = "".join(f"<tr><td>{words(2)}</td><td>{rng.random():.3f}</td></tr>" for _ in range(5))
    title = words(4)
    return (
        f"<!doctype html><html lang=en><title>{title}</title><nav><ul>{_MENU}</ul></nav><main>"
        f"<h1>{title}</h1>{sections}<table>{rows}</table><pre>run({number})\n  # {words(6)}</pre>"
        "</main><footer>Copyright Example Ltd. Phone +44 20 7946 0000.</footer>"
    )


def generated(total: int, path: str) -> bytes | None:
    if path == "/sitemap.xml":
        maps = (f"<loc>/map{n}.xml</loc>" for n in range(0, total, PER_SITEMAP))
        return f"<sitemapindex>{''.join(maps)}</sitemapindex>".encode()
    if found := re.fullmatch(r"/map(\d+)\.xml", path):
        numbers = range(int(found[1]), min(total, int(found[1]) + PER_SITEMAP))
        pages = (f"<loc>/docs/s{n % 30}/p{n}</loc>" for n in numbers)
        return f"<urlset>{''.join(pages)}</urlset>".encode()
    if found := re.fullmatch(r"/|/docs/s\d+/p(\d+)", path):
        return _page(int(found[1] or total), total).encode()
    return None


def main(sizes: list[int]) -> None:
    for total in sizes:
        with tempfile.TemporaryDirectory() as scratch, serving(partial(generated, total)) as site:
            kb = Path(scratch, "kb")
            cost = crawl(site[0], kb)
            disk = sum(file.stat().st_size for file in kb.iterdir()) / 2**20
            report = json.loads((kb / "report.json").read_bytes())
            export = measure(BIN / "kbcrawler", "export", kb, "--format", "jsonl", "--to", kb / "x")
            print(
                f"{report['totals']['kept']:,} pages, {report['chunks']['total']:,} chunks: "
                f"{cost.seconds:.1f} s, {cost.peak_mib:.0f} MiB, {disk:,.0f} MiB on disk; "
                f"export {export.seconds:.1f} s, {export.peak_mib:.0f} MiB",
                flush=True,
            )


if __name__ == "__main__":
    main([int(size) for size in sys.argv[1:]] or [2000, 20_000])
