"""Page lookup and version comparison, shared by the web server and the MCP server."""

from kbcrawler.config.corrections import load_corrections
from kbcrawler.content.chunk import is_web_page
from kbcrawler.discovery.urls import alias_key, has_scheme, normalize, path_of, resolve, target_of
from kbcrawler.errors import KbError, UsageError
from kbcrawler.publishing.diff import Diff, PageChange, compare
from kbcrawler.publishing.redaction import without_removed
from kbcrawler.refine.corrections import Corrections
from kbcrawler.store.database import Store
from kbcrawler.store.url_table import State, UrlTable
from kbcrawler.store.versions import Page, Version, all_versions, current, numbered

# The most redirects to follow, which ends a loop.
_MAX_REDIRECTS = 10


class NotFound(KbError):
    """The knowledge base has nothing under that name."""


def candidate_urls(typed: str, site: str) -> list[str]:
    """List the URLs that a typed address or path may stand for, the likeliest first."""
    typed = typed.strip()
    if has_scheme(typed):
        urls = [normalize(typed)]
    else:
        with_host = f"{site.partition(':')[0]}://{typed}"
        urls = [resolve(site, typed), resolve(site, f"/{typed}"), normalize(with_host)]
    return list(dict.fromkeys(url for url in urls if url))


def address_key(url: str) -> str:
    """Return a key that the spellings of one normalized URL share: www, https, a last slash.

    Unlike `alias_key` it keeps the query, which may be all that tells one page from another.
    """
    if not (is_web_page(url) and "/" in url[8:]):
        return url
    return alias_key(url) + target_of(url).removeprefix(path_of(url))


def find_page(version: Version, typed: str) -> Page:
    """Find the page at a typed URL or path, following redirects. Raises NotFound."""
    if not typed.strip():
        raise UsageError("Give a page's URL or path.")
    urls = candidate_urls(typed, version.source)
    table = UrlTable(version.store)
    for url in (typed.strip(), *urls, *(_followed(table, url) for url in urls)):
        if (page := version.page(url)) and page.text:
            return page
    aliases = {address_key(url): url for url in version.text_keys()}
    for url in urls:
        if page := version.page(aliases.get(address_key(url), "")):
            return page
    entry = next((entry for entry in map(table.get, urls) if entry and entry.reason), None)
    why = f" The last crawl recorded it as {entry.state}: {entry.reason}." if entry else ""
    raise NotFound(f"Version {version.number} has no page {typed.strip()[:200]}.{why}")


def _followed(table: UrlTable, url: str) -> str:
    for _ in range(_MAX_REDIRECTS):
        entry = table.get(url)
        if not (entry and entry.detail):
            break
        if entry.state != State.REDIRECTED and entry.reason != "duplicate":
            break
        url = entry.detail
    return url


class Changes:
    """Compares versions for a client, who must not see what the owner has removed.

    It keeps the last result, since that is read a part at a time.
    """

    def __init__(self) -> None:
        self._last: tuple[tuple[str, int, int, Corrections], Diff] | None = None

    def between(self, store: Store, old: int | None = None, new: int | None = None) -> Diff:
        """Compare two versions: by default the step to the current one, which may be a rollback."""
        try:
            after = current(store) if new is None else numbered(store, new)
            before = _predecessor(after, new is None) if old is None else numbered(store, old)
        except KbError as error:
            raise NotFound(str(error)) from error
        corrections = load_corrections(store.folder)
        key, last = (store.id, before.number, after.number, corrections), self._last
        if not last or last[0] != key:
            diff = without_removed(compare(before, after), before, after, corrections)
            last = self._last = key, diff
        return last[1]

    def of_page(self, store: Store, old: int, new: int, url: str) -> PageChange:
        """Compare one page. The diff of an added or a removed page has all of its lines."""
        diff = self.between(store, old, new)
        for sign, number, pages in (("+", new, diff.added), ("-", old, diff.removed)):
            version = numbered(store, number)
            if (page := version.page(url)) and any(change.url == url for change in pages):
                lines = (sign + line for line in version.markdown(page).splitlines() if line)
                whole = Diff(old, new, [], [PageChange(url, page.title, "\n".join(lines))], [], [])
                versions = numbered(store, old), numbered(store, new)
                diff = without_removed(whole, *versions, load_corrections(store.folder))
        if change := next((change for change in diff.changed if change.url == url), None):
            return change
        raise NotFound(f"Versions {old} and {new} do not differ at {url[:200]}.")


def _predecessor(version: Version, is_current: bool) -> Version:
    versions = all_versions(version.store)
    previous = Version(version.store, version.store.meta.previous_head or 0)
    if is_current and previous in versions:
        return previous
    if is_current and versions[-1] != version:  # a rollback that the store has no record of
        return versions[-1]
    earlier = [v for v in versions if v.number < version.number and not v.rejected]
    return earlier[-1] if earlier else version
