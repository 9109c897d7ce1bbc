"""The owner's own material, in KB/extra/."""

from datetime import UTC, datetime

from kbcrawler.content.chunk import EXTRA_PREFIX
from kbcrawler.content.documents import MEDIA_TYPES
from kbcrawler.errors import UsageError
from kbcrawler.store.database import Store
from kbcrawler.store.versions import Page

MAX_BYTES = 100 * 2**20
_LITTER = ("thumbs.db", "desktop.ini")


def extra_pages(store: Store) -> tuple[list[Page], list[str]]:
    """The files as pages, and the names of those of a kind that cannot be read."""
    folder = store.folder / EXTRA_PREFIX
    pages, unread = [], []
    for file in sorted(folder.rglob("*")):
        name = file.relative_to(folder)
        is_hidden = any(part.startswith((".", "~$")) for part in name.parts)
        if is_hidden or not file.is_file() or file.name.lower() in _LITTER:
            continue
        url = EXTRA_PREFIX + name.as_posix()
        if file.suffix.lower() not in MEDIA_TYPES:
            unread.append(url)
            continue
        facts = file.stat()
        if facts.st_size > MAX_BYTES:
            raise UsageError(f"{file} is over the limit of {MAX_BYTES >> 20} MiB.")
        pages.append(
            Page(
                url=url,
                sort_key=f"9{url}",
                body=store.put_blob(file.read_bytes()),
                media_type=MEDIA_TYPES[file.suffix.lower()],
                fetched=datetime.fromtimestamp(facts.st_mtime, UTC).isoformat(timespec="seconds"),
            )
        )
    return pages, unread
