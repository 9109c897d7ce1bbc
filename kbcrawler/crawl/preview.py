"""What a crawl would do, as far as its first requests show."""

from collections import Counter
from typing import Any
from urllib.parse import unquote

from kbcrawler.crawl.failures import nothing_fetched
from kbcrawler.crawl.frontier import Frontier
from kbcrawler.discovery.doc_versions import OTHER_VERSION
from kbcrawler.discovery.scope import Scope
from kbcrawler.discovery.urls import path_of, site_of
from kbcrawler.publishing.summary import counted, duration
from kbcrawler.store.url_table import State

# About a screenful. --json has them all.
_SHOWN_SECTIONS = 25
# The least that fetching and refining a page takes, on a server that answers at once.
_SECONDS_PER_PAGE = 0.01


def _section(url: str, scope: Scope) -> str:
    """Return the first folder under the start URL's."""
    path, site = path_of(url), site_of(url)
    folder = max((f for f in scope.folders[site] if f"{path}/".startswith(f)), key=len, default="/")
    first, slash, rest = path[len(folder) :].partition("/")
    section = f"{folder}{first}/" if slash and rest else folder
    return unquote(section if len(scope.origins) == 1 else site + section)


def estimate_crawl(frontier: Frontier, *, delay: float) -> dict[str, Any]:
    """Count the known pages by section, and estimate the time that fetching them would take."""
    options = frontier.options
    sections: Counter[str] = Counter()
    skipped: Counter[str] = Counter()
    editions = set()
    for entry in frontier.table.entries():
        if entry.state not in (State.QUEUED, State.FETCHED):
            skipped.update(filter(None, [entry.reason]))
        elif edition := frontier.editions.other_than_chosen(entry.url):
            skipped[OTHER_VERSION] += 1
            editions.add(edition)
        else:
            sections[_section(entry.url, frontier.scope)] += 1
    if not sections:
        raise nothing_fetched(frontier.table, options.start)
    asked = [robots.crawl_delay for robots in frontier.rules.robots.values()]
    pages = sections.total()
    sitemaps = frontier.store.progress.sitemaps
    return {
        "source": options.start,
        "pages": pages,
        "max_pages": options.max_pages,
        "seconds": round(min(pages, options.max_pages) * max(delay, _SECONDS_PER_PAGE, *asked)),
        "sections": dict(sections.most_common()),
        "skipped": dict(skipped.most_common()),
        "other_versions": sorted(editions),
        "sitemaps": sitemaps,
    }


def describe(found: dict[str, Any]) -> str:
    """Write the result of `estimate_crawl` as text for the terminal."""
    has_sitemap = any(sitemap.get("pages") for sitemap in found["sitemaps"])
    known = "from its sitemaps and start page" if has_sitemap else "from its start page alone"
    lines = [f"{found['source']}: {counted(found['pages'], 'page')} known {known}.", "", "Sections"]
    sections = list(found["sections"].items())
    lines += [f"  {count:>7,}  {name}" for name, count in sections[:_SHOWN_SECTIONS]]
    if rest := sections[_SHOWN_SECTIONS:]:
        lines.append(f"  {sum(count for _, count in rest):>7,}  in {len(rest):,} more sections")
    if found["skipped"]:
        lines += ["", "Would be skipped"]
        lines += [f"  {count:>7,}  {reason}" for reason, count in found["skipped"].items()]
        lines += [f"           {edition}" for edition in found["other_versions"]]
    lines += [
        "",
        f"The crawl would take about {duration(found['seconds'])}, or more if links add pages.",
    ]
    if found["pages"] > found["max_pages"]:
        lines.append(f"It would stop at max_pages={found['max_pages']}.")
    return "\n".join(lines)
