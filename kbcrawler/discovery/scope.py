"""Where a crawl may go: under its start URLs' folders."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from kbcrawler.discovery.urls import origin_of, path_of, site_of, target_of


@dataclass
class Scope:
    """`origins` has the spelling that each site answered on, and `folders` its open paths."""

    origins: dict[str, str] = field(default_factory=dict)
    folders: dict[str, list[str]] = field(default_factory=dict)

    def add_start(self, start: str, landing: str, links: Iterable[str] = ()) -> None:
        """`landing` is where the start URL's redirects ended, and `links` are that page's."""
        site, path = site_of(landing), path_of(landing)
        self.origins.setdefault(site, origin_of(landing))
        paths = [path_of(link) for link in links if site_of(link) == site]
        folder = _folder(path_of(start), [path, *paths])
        folders = self.folders.setdefault(site, [])
        if site == site_of(start) or _is_under(path, folder):
            folders.append(folder)
        if not _is_under(path, folder):
            folders.append(_folder(path, paths))

    def respell(self, url: str) -> str:
        """With the scheme and host that its site answered on."""
        origin = self.origins.get(site_of(url))
        return origin + target_of(url) if origin else url

    def has_site(self, url: str) -> bool:
        return site_of(url) in self.origins

    def __contains__(self, url: str) -> bool:
        path = path_of(url)
        return any(_is_under(path, folder) for folder in self.folders.get(site_of(url), ()))


def _is_under(path: str, folder: str) -> bool:
    return f"{path}/".startswith(folder)


def _folder(path: str, reached: list[str]) -> str:
    """`/docs` is a folder if it leads into one, and `/guide/intro` a page among its siblings."""
    parent = path[: path.rindex("/") + 1]
    inside = f"{path}/"
    if path == parent or not any(other.startswith(inside) for other in reached):
        return parent
    has_siblings = any(
        other.startswith(parent) and other != parent and not _is_under(other, inside)
        for other in reached
    )
    return parent if has_siblings and parent != "/" and reached[0] != inside else inside
