"""Where a crawl may go: under its start URLs' folders."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field

from kbcrawler.discovery.url_words import BLOG, DOCUMENTATION
from kbcrawler.discovery.urls import origin_of, path_of, site_of, target_of

_HOME_FOLDER = re.compile(r"(?i)(/(?:home|index))/$")


@dataclass
class Scope:
    """The sites and folders that a crawl may fetch from.

    `origins` has the scheme and host that each site answered on, and `folders` its allowed paths.
    """

    origins: dict[str, str] = field(default_factory=dict)
    folders: dict[str, list[str]] = field(default_factory=dict)

    def add_start(self, start: str, landing: str, folder: str, links: Iterable[str] = ()) -> None:
        """Allow a start URL's `folder`, and that of the page that it led to.

        `landing` is that page's URL, and `links` are its links.
        """
        site, path = site_of(landing), path_of(landing)
        self.origins.setdefault(site, origin_of(landing))
        folders = self.folders.setdefault(site, [])
        if site == site_of(start) or _is_under(path, folder):
            folders.append(folder)
        if not _is_under(path, folder):
            folders.append(folder_of(landing, landing, links))

    def respell(self, url: str) -> str:
        """Rewrite a URL with the scheme and host that its site answered on."""
        origin = self.origins.get(site_of(url))
        return origin + target_of(url) if origin else url

    def has_site(self, url: str) -> bool:
        """Tell whether a URL is on one of the crawl's sites, in any folder."""
        return site_of(url) in self.origins

    def __contains__(self, url: str) -> bool:
        path = path_of(url)
        return any(_is_under(path, folder) for folder in self.folders.get(site_of(url), ()))


def _is_under(path: str, folder: str) -> bool:
    return f"{path}/".startswith(folder)


def folder_of(start: str, landing: str, links: Iterable[str]) -> str:
    """Return the folder that a start URL stands for.

    `/docs` is a folder if it links into one, and `/guide/intro` a page among its siblings.
    So is `/home/`, unless it links into itself.
    """
    path = _HOME_FOLDER.sub(r"\1", path_of(start))
    parent, _, name = path.rpartition("/")
    parent, inside = f"{parent}/", f"{path}/"
    reached = {path_of(url) for url in (landing, *links) if site_of(url) == site_of(landing)}
    if not name or not any(other.startswith(inside) for other in reached - {inside}):
        return parent
    if parent == "/" or name in DOCUMENTATION | BLOG:
        return inside
    has_siblings = any(
        other.startswith(parent) and not _is_under(other, inside) for other in reached - {parent}
    )
    return parent if has_siblings else inside
