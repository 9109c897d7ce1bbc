"""Finding the stored pages that can no longer be read, so that a crawl fetches them again."""

from collections.abc import Callable

from kbcrawler.store.database import Store, unpack_or_none
from kbcrawler.store.url_table import State, UrlTable
from kbcrawler.store.versions import head


def discard_damaged(store: Store, kind: str, is_whole: Callable[[bytes], bool]) -> list[str]:
    """Delete each damaged body, text, list of links and cached extraction. Hold the lock.

    `kind` and `is_whole` are the extraction cache's. Returns the URLs that were affected.
    """
    db, published = store.db, head(store)
    uses = db.execute("SELECT url, body, NULL, NULL FROM responses").fetchall()
    query = "SELECT url, body, text, extraction FROM pages WHERE version = ?"
    uses += db.execute(query, (published.number if published else None,)).fetchall()
    blobs = {key for _, body, text, _ in uses for key in (body, text) if key}
    bad_blobs = {key for key in blobs if store.blob_or_none(key) is None}
    bad_cache = {
        key
        for key, data in db.execute("SELECT key, data FROM cache WHERE kind = ?", (kind,))
        if not is_whole(unpack_or_none(data) or b"")
    }
    damaged = bad_blobs | bad_cache
    urls = {url for url, *keys in uses if not damaged.isdisjoint(keys)}
    rows = db.execute("SELECT url, links FROM responses")
    urls.update(url for url, links in rows if unpack_or_none(links) is None)
    if urls or damaged:
        _discard(store, urls, bad_blobs, [(kind, key) for key in bad_cache])
    return sorted(urls)


def _discard(store: Store, urls: set[str], blobs: set[str], cached: list[tuple[str, str]]) -> None:
    db, table = store.db, UrlTable(store)
    with store.transaction():
        db.executemany("DELETE FROM blobs WHERE hash = ?", [(key,) for key in blobs])
        db.executemany("DELETE FROM cache WHERE kind = ? AND key = ?", cached)
        # With no stored response there are no validators, so the request is unconditional.
        db.executemany("DELETE FROM responses WHERE url = ?", [(url,) for url in urls])
        for url in urls:
            if store.meta.run and (entry := table.get(url)) and entry.state == State.FETCHED:
                table.settle(url, State.QUEUED)
        # Even if the site is unchanged, the pages must be refined again to restore their text.
        db.execute("UPDATE versions SET inputs = '' WHERE version = ?", (store.meta.head,))
