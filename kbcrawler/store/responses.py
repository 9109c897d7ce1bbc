"""The last body fetched from each URL, with its validators and links."""

from dataclasses import dataclass
from datetime import timedelta

from kbcrawler.store.database import Store, now, pack, unpack_or_none

STYLE_SHEET = "text/css"
# A sheet that no page has linked for this long is deleted.
_UNUSED_SHEET_AGE = timedelta(days=30)


@dataclass(slots=True, kw_only=True)
class StoredResponse:
    """A fetched page or style sheet. `body` is a blob key, and `modified` is Last-Modified."""

    url: str
    body: str
    media_type: str
    etag: str | None = None
    modified: str | None = None
    rendered: bool = False
    shape: str | None = None
    links: list[str]


def save_response(store: Store, response: StoredResponse) -> None:
    """Store a response in place of the URL's last one."""
    store.db.execute(
        "REPLACE INTO responses VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
        (
            response.url,
            response.body,
            response.media_type,
            response.etag,
            response.modified,
            response.rendered,
            response.shape,
            now(),
            pack("\n".join(response.links).encode()),
        ),
    )


def replace_body(store: Store, url: str, body: str) -> None:
    """Give the URL's stored response another body, by its blob key."""
    store.db.execute("UPDATE responses SET body = ? WHERE url = ?", (body, url))


def confirm_response(store: Store, url: str) -> None:
    """Record that the stored response is still current, as after a 304."""
    store.db.execute("UPDATE responses SET confirmed = ? WHERE url = ?", (now(), url))


def last_confirmed(store: Store) -> str:
    """Return the last time that any response was saved or confirmed, or "" if never."""
    return str(store.db.execute("SELECT max(confirmed) FROM responses").fetchone()[0] or "")


def stored_response(store: Store, url: str) -> StoredResponse | None:
    """Return the URL's last response, if one is stored."""
    row = store.db.execute(
        "SELECT body, media_type, etag, modified, rendered, shape, links FROM responses "
        "WHERE url = ?",
        (url,),
    ).fetchone()
    if row is None:
        return None
    body, media_type, etag, modified, rendered, shape, links = row
    return StoredResponse(
        url=url,
        body=body,
        media_type=media_type,
        etag=etag,
        modified=modified,
        rendered=bool(rendered),
        shape=shape,
        links=(unpack_or_none(links) or b"").decode().split(),
    )


def validators(store: Store, url: str) -> dict[str, str]:
    """Return the headers that make a request for the URL conditional.

    A rendered page gets none, since its content can change while its HTML stays the same.
    """
    query = "SELECT etag, modified FROM responses WHERE url = ? AND NOT rendered"
    etag, modified = store.db.execute(query, (url,)).fetchone() or (None, None)
    if etag:
        return {"If-None-Match": etag}
    return {"If-Modified-Since": modified} if modified else {}


def forget_validators(store: Store) -> None:
    """Make the next request for every URL unconditional."""
    store.db.execute("UPDATE responses SET etag = NULL, modified = NULL")


def forget_unused_responses(store: Store) -> None:
    """Delete the responses of pages that are in no version or run, and of unused style sheets."""
    store.db.execute(
        "DELETE FROM responses WHERE url NOT IN (SELECT url FROM pages) "
        "AND url NOT IN (SELECT url FROM urls) AND (media_type != ? OR confirmed < ?)",
        (STYLE_SHEET, now(-_UNUSED_SHEET_AGE)),
    )
