"""Picks one version of documentation that is published in many, such as /2.1/ and /latest/."""

import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from itertools import combinations

from kbcrawler.discovery.urls import origin_of, path_of, site_of

OTHER_VERSION = "another version of the docs"

_STABLE = ("stable", "current", "latest")
_VERSION = re.compile(
    r"/(v?\d+(?:\.(?:\d+|x))+|v\d+|\d{1,2}|stable|current|latest|next|dev|devel|master|nightly)/"
)
# Under these folders, /1.0/ and /2.0/ are different texts and not versions of one.
_HISTORY = re.compile(r"/[^/]*(release|change|blog|news|download|upgrad|migrat|page|issue)")
# The most paths kept for each version. That is enough to see whether two versions overlap.
_SAMPLE = 50


def _split(url: str) -> tuple[str, str, str] | None:
    path = path_of(url)
    found = _VERSION.search(path if path.endswith("/") else f"{path}/")
    if not found or _HISTORY.search(path[: found.start()]):
        return None
    return origin_of(url) + path[: found.start() + 1], found[1], path[found.end() :]


def _folder(parts: tuple[str, str, str]) -> str:
    """Return a version's folder, without the scheme or `www`."""
    return site_of(parts[0]) + path_of(parts[0]) + parts[1]


def _number(version: str) -> list[int]:
    return [int(part[:9]) for part in re.findall(r"\d+", version)]


def _are_copies(one: set[str], other: set[str]) -> bool:
    one, other = (pages - {"", "index.html"} for pages in (one, other))
    return 2 * len(one & other) > max(2, min(len(one), len(other)))


class DocVersions:
    """Chooses a version from the URLs seen. One named in `include` or `also` is crawled as well."""

    def __init__(
        self, include: Sequence[str], known: Callable[[str], bool], also: Sequence[str] = ()
    ) -> None:
        self._added = set(map(_folder, filter(None, map(_split, also))))
        self._asked: dict[str, set[str]] = defaultdict(set)
        self._included = {segment for glob in include for segment in glob.split("/")}
        self._known = known
        self._pages: dict[str, dict[str, set[str]]] = defaultdict(lambda: defaultdict(set))

    def observe(self, url: str, *, is_start: bool = False) -> None:
        """Record a URL. The version of a start URL is the one that the user wants."""
        if parts := _split(url):
            prefix, version, rest = parts
            if is_start and _folder(parts) not in self._added:
                self._asked[prefix].add(version)
            if len(self._pages[prefix][version]) < _SAMPLE:
                self._pages[prefix][version].add(rest)

    def follow_alias(self, url: str, target: str) -> str | None:
        """Follow an alias such as /latest/ into /2.1/: choose that too, and return its folder."""
        old, new = _split(url), _split(target)
        if not old or not new or old[0] != new[0] or not self.other_than_chosen(target):
            return None
        self._asked[new[0]] |= {old[1], new[1]}
        return f"{new[0]}{new[1]}/"

    def other_than_chosen(self, url: str) -> str | None:
        """Return the folder of a URL's version if another version is crawled instead, or None."""
        parts = _split(url)
        if not parts or parts[1] in self._included or _folder(parts) in self._added:
            return None
        prefix, version, _ = parts
        chosen = self._chosen(prefix, version)
        return f"{prefix}{version}/" if chosen and version not in chosen else None

    def _chosen(self, prefix: str, version: str) -> set[str]:
        versions = self._pages[prefix]
        stable = next((name for name in _STABLE if name in versions), None)
        if version.isdigit():  # a bare number is more often an id
            is_docs = stable is not None and "doc" in prefix.partition("//")[2]
            return (self._asked[prefix] or {stable or ""}) if is_docs else set()
        if self._asked[prefix]:
            return self._asked[prefix]
        if stable and (_number(version) or versions[stable] & versions[version]):
            return {stable}
        if not _number(version) and version != "next":
            return set()
        if any(rest and self._known(prefix + rest) for rest in versions[version]):
            return {""}  # the stable version is the one with no version in its path
        numbered = [name for name in versions if "." in name or name.startswith("v")][:_SAMPLE]
        pairs = combinations(numbered, 2)
        are_copies = any(_are_copies(versions[a], versions[b]) for a, b in pairs)
        return {max(numbered, key=_number)} if are_copies else set()
