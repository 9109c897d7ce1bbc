"""The bot's log: what visitors asked, how they marked the replies, and the messages they left.

It is a file of its own beside the store, so no crawl, rollback, export or sync touches it. It has
no column for a visitor's address.
"""

import secrets
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, field, fields
from datetime import timedelta
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from kbcrawler.errors import KbError
from kbcrawler.store.database import now

LOG_FILE = "conversations.sqlite"
DEFAULT_DAYS = 30
FORMAT = 1
# Every transaction is a few rows, so a longer wait means that something is wrong.
_BUSY_SECONDS = 10
_SCHEMA = f"""
BEGIN IMMEDIATE;
CREATE TABLE IF NOT EXISTS exchanges (id TEXT PRIMARY KEY, conversation TEXT NOT NULL,
    created TEXT NOT NULL, question TEXT NOT NULL, reply TEXT NOT NULL, answered INTEGER NOT NULL,
    kind TEXT NOT NULL, language TEXT NOT NULL, citations TEXT NOT NULL, version INTEGER NOT NULL,
    model TEXT, tokens INTEGER NOT NULL, follow_up INTEGER NOT NULL, helpful INTEGER,
    retried INTEGER NOT NULL, new_reply TEXT NOT NULL);
CREATE INDEX IF NOT EXISTS exchange_time ON exchanges (created);
CREATE INDEX IF NOT EXISTS exchange_conversation ON exchanges (conversation);
CREATE TABLE IF NOT EXISTS messages (id TEXT PRIMARY KEY, conversation TEXT NOT NULL,
    created TEXT NOT NULL, name TEXT NOT NULL, contact TEXT NOT NULL, text TEXT NOT NULL,
    delivered INTEGER NOT NULL);
-- One row, so that a reader applies the bot's retention also while the bot is not running.
CREATE TABLE IF NOT EXISTS retention (days INTEGER NOT NULL);
INSERT INTO retention SELECT {DEFAULT_DAYS} WHERE NOT EXISTS (SELECT 1 FROM retention);
PRAGMA user_version = {FORMAT};
COMMIT;
"""
_IS_GAP = "kind = 'question' AND (helpful = 0 OR (NOT answered AND helpful IS NULL))"
_CONVERSATIONS = f"""
    SELECT conversation FROM (
        SELECT conversation, created, rowid AS n, {_IS_GAP} AS gap, 0 AS message
        FROM exchanges UNION ALL SELECT conversation, created, rowid, 0, 1 FROM messages)
    WHERE created > ? GROUP BY conversation HAVING total(gap) >= ? AND total(message) >= ?"""


def new_id() -> str:
    """Return a random id. Knowing an exchange's id is what lets a visitor mark it."""
    return secrets.token_hex(12)


@dataclass(frozen=True, slots=True, kw_only=True)
class Source:
    """A citation of a logged reply. `source` is a URL, `extra/<file>` or the company document."""

    source: str
    title: str = ""
    path: str = ""
    quote: str = ""
    id: str = ""


@dataclass(frozen=True, slots=True, kw_only=True)
class Exchange:
    """A visitor's question and the bot's reply, made from the knowledge base's `version`.

    `kind` is the answer's. `follow_up` is true if earlier turns came with the question, and
    `helpful` is the visitor's mark, or None. If it failed, the bot asks it again of later versions:
    `retried` is the last of those, and `new_reply` the answer that it had, if any.
    """

    id: str = field(default_factory=new_id)
    conversation: str = field(default_factory=new_id)
    created: str = field(default_factory=now)
    question: str
    reply: str
    answered: bool
    kind: str = "question"
    language: str = ""
    citations: list[Source] = field(default_factory=list)
    version: int = 0
    model: str | None = None
    tokens: int = 0
    follow_up: bool = False
    helpful: bool | None = None
    retried: int = 0
    new_reply: str = ""


@dataclass(frozen=True, slots=True, kw_only=True)
class Message:
    """A message that a visitor left for the owner. `delivered` is true once the webhook has it."""

    id: str = field(default_factory=new_id)
    conversation: str = field(default_factory=new_id)
    created: str = field(default_factory=now)
    name: str = ""
    contact: str
    text: str
    delivered: bool = False


@dataclass(frozen=True, slots=True)
class Conversation:
    """One visitor's exchanges and messages, each oldest first."""

    id: str
    exchanges: list[Exchange]
    messages: list[Message]


@dataclass(frozen=True, slots=True)
class Totals:
    """The counts of what the log holds. `gaps` counts the exchanges that `gaps()` lists."""

    conversations: int = 0
    exchanges: int = 0
    gaps: int = 0
    messages: int = 0


Row = TypeVar("Row", Exchange, Message)
_TABLES = {Exchange: "exchanges", Message: "messages"}


class ConversationLog:
    """The log in a knowledge base's folder. Any number of threads and processes may use it.

    Each call opens the file anew, and reading never creates it. Times are as `now` writes them.
    Its methods raise KbError.
    """

    def __init__(self, folder: Path) -> None:
        self.path = folder / LOG_FILE

    def add(self, row: Exchange | Message) -> None:
        """Store an exchange or a message."""
        values = msgspec.to_builtins(row)
        if isinstance(row, Exchange):
            values["citations"] = msgspec.json.encode(row.citations).decode()
        marks = ", ".join("?" * len(values))
        statement = f"INSERT INTO {_TABLES[type(row)]} ({', '.join(values)}) VALUES ({marks})"
        with self._connect(create=True) as db:
            db.execute(statement, list(values.values()))

    def mark(self, exchange: str, helpful: bool | None) -> bool:
        """Set or clear the visitor's mark on an exchange. Returns False if there is no such one."""
        with self._connect() as db:
            statement = "UPDATE exchanges SET helpful = ? WHERE id = ?"
            return db.execute(statement, (helpful, exchange)).rowcount > 0

    def set_retried(self, exchange: str, version: int, new_reply: str) -> None:
        """Record what another version replies to an exchange's question. "" is nothing new."""
        with self._connect() as db:
            statement = "UPDATE exchanges SET retried = ?, new_reply = ? WHERE id = ?"
            db.execute(statement, (version, new_reply, exchange))

    def set_delivered(self, message: str) -> None:
        """Record that the webhook has taken a message."""
        with self._connect() as db:
            db.execute("UPDATE messages SET delivered = 1 WHERE id = ?", (message,))

    def expire(self, days: int) -> None:
        """Set how many days rows are kept, and erase the older ones. 0 erases all."""
        with self._connect(create=days > 0) as db:
            db.execute("UPDATE retention SET days = ?1 WHERE days != ?1", (days,))
            for table in _TABLES.values():
                db.execute(f"DELETE FROM {table} WHERE created <= ?", (_cutoff(db),))

    def delete(self, conversation: str) -> None:
        """Erase a conversation with its messages, as a visitor may ask the owner to."""
        with self._connect() as db:
            for table in _TABLES.values():
                db.execute(f"DELETE FROM {table} WHERE conversation = ?", (conversation,))

    def retention_days(self) -> int:
        """Return how many days rows are kept."""
        with self._connect() as db:
            return _days(db)

    def exchange(self, exchange: str) -> Exchange | None:
        """Look up an exchange by its id."""
        return next(iter(self._select(Exchange, "id = ?", exchange)), None)

    def exchanges(self, since: str = "") -> list[Exchange]:
        """List the exchanges made after `since`, oldest first."""
        return self._select(Exchange, "created > ?", since)

    def gaps(self, since: str = "") -> list[Exchange]:
        """List the questions that were marked unhelpful, or declined and not marked helpful."""
        return self._select(Exchange, f"created > ? AND {_IS_GAP}", since)

    def good_replies(self, since: str) -> list[tuple[str, str, str]]:
        """List each question that was answered from `since` on, its reply and its latest time."""
        query = """
            SELECT question, reply, max(created) FROM exchanges
            WHERE created >= ? AND answered AND helpful IS NOT 0 GROUP BY question, reply"""
        with self._connect() as db:
            return [tuple(row) for row in db.execute(query, (since,))]

    def messages(self, since: str = "") -> list[Message]:
        """List the messages left after `since`, oldest first."""
        return self._select(Message, "created > ?", since)

    def conversation(self, conversation: str) -> Conversation:
        """Return a conversation, which is empty if the log has nothing of it."""
        where = "conversation = ?"
        return Conversation(
            conversation,
            self._select(Exchange, where, conversation),
            self._select(Message, where, conversation),
        )

    def conversations(
        self, offset: int = 0, limit: int = 50, *, gaps: bool = False, messages: bool = False
    ) -> list[Conversation]:
        """List conversations, the latest first. `gaps` and `messages` keep those that have one."""
        query = f"{_CONVERSATIONS} ORDER BY max(created) DESC, max(n) DESC LIMIT ? OFFSET ?"
        with self._connect() as db:
            found = db.execute(query, (_cutoff(db), gaps, messages, limit, offset)).fetchall()
        return [self.conversation(row["conversation"]) for row in found]

    def count(self, *, gaps: bool = False, messages: bool = False) -> int:
        """Count the conversations that `conversations` lists."""
        with self._connect() as db:
            query = f"SELECT count(*) FROM ({_CONVERSATIONS})"
            return int(db.execute(query, (_cutoff(db), gaps, messages)).fetchone()[0])

    def totals(self) -> Totals:
        """Count the conversations, exchanges, gaps and messages."""
        query = f"""
            WITH e AS (SELECT * FROM exchanges WHERE created > ?1),
                m AS (SELECT * FROM messages WHERE created > ?1),
                c AS (SELECT conversation FROM e UNION SELECT conversation FROM m)
            SELECT (SELECT count(*) FROM c), (SELECT count(*) FROM e),
                (SELECT count(*) FROM e WHERE {_IS_GAP}), (SELECT count(*) FROM m)"""
        with self._connect() as db:
            return Totals(*db.execute(query, (_cutoff(db),)).fetchone())

    def tokens(self, since: str) -> int:
        """Add up the model tokens of the exchanges made after `since`."""
        with self._connect() as db:
            query = "SELECT total(tokens) FROM exchanges WHERE created > ?"
            return int(db.execute(query, (since,)).fetchone()[0])

    def _select(self, shape: type[Row], where: str, value: str) -> list[Row]:
        columns = ", ".join(column.name for column in fields(shape))
        query = f"SELECT {columns} FROM {_TABLES[shape]} WHERE created > ? AND {where}"
        with self._connect() as db:
            rows = db.execute(f"{query} ORDER BY created, rowid", (_cutoff(db), value)).fetchall()
        return [msgspec.convert(_decoded(row), shape, strict=False) for row in rows]

    @contextmanager
    def _connect(self, *, create: bool = False) -> Iterator[sqlite3.Connection]:
        """Open the file. An empty log in memory stands in for one that is not there."""
        try:
            if create and not self.path.exists():
                self.path.touch(mode=0o600)
            path = self.path if self.path.exists() else ":memory:"
            with closing(sqlite3.connect(path, _BUSY_SECONDS, isolation_level=None)) as db:
                db.row_factory = sqlite3.Row
                # Deleted text is overwritten, and not left in the file's free pages.
                db.execute("PRAGMA secure_delete = ON")
                (found,) = db.execute("PRAGMA user_version").fetchone()
                if found > FORMAT:
                    raise KbError(
                        f"{self.path} has format {found}, from a newer kbcrawler. "
                        "Upgrade kbcrawler."
                    )
                if not found:
                    db.executescript(_SCHEMA)
                yield db
        except (sqlite3.DatabaseError, OSError) as error:
            raise KbError(f"Cannot use the conversation log {self.path}: {error}.") from error


def _days(db: sqlite3.Connection) -> int:
    return int(db.execute("SELECT days FROM retention").fetchone()[0])


def _cutoff(db: sqlite3.Connection) -> str:
    return now(timedelta(days=-_days(db)))


def _decoded(row: sqlite3.Row) -> dict[str, Any]:
    values = dict(row)
    if "citations" in values:
        values["citations"] = msgspec.json.decode(values["citations"])
    return values
