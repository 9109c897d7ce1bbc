"""The record of the files that kbcrawler wrote, by which it tells them from the user's files."""

from kbcrawler.store.database import Store


class OutputTable:
    """One row for each content of a file. An output has its bare name, an export its full path."""

    def __init__(self, store: Store) -> None:
        self._db = store.db

    def add(self, name: str, content_hash: str, version: int, mtime_ns: int = 0) -> None:
        """Record that a file was written with this content, for this version."""
        row = (name, content_hash, version, mtime_ns)
        self._db.execute("REPLACE INTO outputs VALUES (?, ?, ?, ?)", row)

    def hashes(self) -> list[tuple[str, str]]:
        """List every recorded name and content hash."""
        return self._db.execute("SELECT name, hash FROM outputs").fetchall()

    def version_with_hash(self, name: str, content_hash: str) -> int | None:
        """Return the version for which the file was written with this content, if any."""
        query = "SELECT max(version) FROM outputs WHERE name = ? AND hash = ?"
        version: int | None = self._db.execute(query, (name, content_hash)).fetchone()[0]
        return version

    def version_with_time(self, name: str, mtime_ns: int) -> int | None:
        """Return the version for which the file was written at this time, if any."""
        query = "SELECT version FROM outputs WHERE name = ? AND written = ?"
        row = self._db.execute(query, (name, mtime_ns)).fetchone()
        return row[0] if row else None

    def keep_newest(self, name: str, count: int) -> None:
        """Delete all but the newest `count` rows of a file."""
        self._db.execute(
            "DELETE FROM outputs WHERE name = ?1 AND hash NOT IN "
            "(SELECT hash FROM outputs WHERE name = ?1 ORDER BY written DESC LIMIT ?2)",
            (name, count),
        )

    def delete(self, name: str, *, except_hash: str = "") -> None:
        """Delete the rows of a file, apart from the one with `except_hash`."""
        self._db.execute("DELETE FROM outputs WHERE name = ? AND hash != ?", (name, except_hash))
