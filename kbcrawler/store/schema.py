"""The store's format. A released migration is never edited: a change is a new one at the end."""

import sqlite3

from kbcrawler.errors import KbError

APPLICATION_ID = 0x4B424352  # "KBCR"

_FORMAT_1 = """
CREATE TABLE meta (key TEXT PRIMARY KEY, value TEXT NOT NULL) WITHOUT ROWID;

-- Raw bodies and clean Markdown, compressed, each once under its SHA-256.
CREATE TABLE blobs (hash TEXT PRIMARY KEY, data BLOB NOT NULL);

-- Results that can be computed again, under a hash of their inputs.
CREATE TABLE cache (kind TEXT NOT NULL, key TEXT NOT NULL, data BLOB NOT NULL,
    PRIMARY KEY (kind, key));

-- The last body fetched from each URL, outside any version.
CREATE TABLE responses (url TEXT PRIMARY KEY, body TEXT NOT NULL, media_type TEXT NOT NULL,
    etag TEXT, modified TEXT, rendered INTEGER NOT NULL, shape TEXT, confirmed TEXT NOT NULL,
    links BLOB NOT NULL);

-- Every URL that the current or last run saw: its frontier, its cap and its report.
CREATE TABLE urls (url TEXT PRIMARY KEY, state TEXT NOT NULL, reason TEXT, detail TEXT,
    priority INTEGER NOT NULL, depth INTEGER NOT NULL, hops INTEGER NOT NULL,
    found_on TEXT) WITHOUT ROWID;
CREATE INDEX frontier ON urls (priority, depth, url) WHERE state = 'queued';

-- Version 0 is the candidate that a run is writing; publishing gives its rows their number.
CREATE TABLE versions (version INTEGER PRIMARY KEY, created TEXT NOT NULL, source TEXT NOT NULL,
    company TEXT NOT NULL, document TEXT NOT NULL, facts TEXT NOT NULL, template BLOB NOT NULL,
    inputs TEXT NOT NULL, digest TEXT NOT NULL, notes TEXT NOT NULL,
    rejected INTEGER NOT NULL DEFAULT 0);

CREATE TABLE pages (version INTEGER NOT NULL, url TEXT NOT NULL, sort_key TEXT NOT NULL,
    seniority INTEGER NOT NULL, body TEXT NOT NULL, media_type TEXT NOT NULL,
    fetched TEXT NOT NULL, stale TEXT, title TEXT NOT NULL, description TEXT NOT NULL,
    language TEXT, kind TEXT NOT NULL, published TEXT, text TEXT, size INTEGER NOT NULL,
    dropped TEXT, detail TEXT, extraction TEXT, cuts BLOB NOT NULL,
    PRIMARY KEY (version, url)) WITHOUT ROWID;
CREATE INDEX page_order ON pages (version, sort_key);

CREATE TABLE chunks (id TEXT PRIMARY KEY, hash TEXT NOT NULL, path TEXT NOT NULL,
    tokens INTEGER NOT NULL, content TEXT NOT NULL);

CREATE TABLE members (version INTEGER NOT NULL, url TEXT NOT NULL, position INTEGER NOT NULL,
    chunk TEXT NOT NULL, link TEXT NOT NULL, PRIMARY KEY (version, url, position)) WITHOUT ROWID;
CREATE INDEX member_chunk ON members (chunk, version);

-- The other pages that hold a chunk's text.
CREATE TABLE copies (version INTEGER NOT NULL, chunk TEXT NOT NULL, url TEXT NOT NULL,
    PRIMARY KEY (version, chunk, url)) WITHOUT ROWID;

-- Each output file that kbcrawler wrote, so that it can tell its own from the user's.
CREATE TABLE outputs (name TEXT NOT NULL, hash TEXT NOT NULL, version INTEGER NOT NULL,
    written INTEGER NOT NULL, PRIMARY KEY (name, hash)) WITHOUT ROWID;

-- One index for each distinct content that was searched. Its row is written after its terms.
CREATE TABLE search_indexes (key TEXT PRIMARY KEY, passages BLOB NOT NULL);

-- For each term of an index, the passages that hold it and its weight in each.
CREATE TABLE search_terms (key TEXT NOT NULL, term TEXT NOT NULL, postings BLOB NOT NULL,
    PRIMARY KEY (key, term)) WITHOUT ROWID;

-- Embeddings, outside any version, under their model and a hash of their text.
CREATE TABLE search_vectors (model TEXT NOT NULL, text BLOB NOT NULL, vector BLOB NOT NULL,
    UNIQUE (model, text));
"""

_FORMAT_2 = "ALTER TABLE pages ADD COLUMN author TEXT"

MIGRATIONS = (_FORMAT_1, _FORMAT_2)


def migrate(db: sqlite3.Connection, name: str) -> None:
    """Bring a store to the newest format, each step in one transaction."""
    (found,) = db.execute("PRAGMA user_version").fetchone()
    (application,) = db.execute("PRAGMA application_id").fetchone()
    if application != APPLICATION_ID and db.execute("SELECT 1 FROM sqlite_master").fetchone():
        raise KbError(f"{name} was not written by kbcrawler. Choose another folder.")
    if found > len(MIGRATIONS):
        raise KbError(
            f"{name} has format {found}, from a newer kbcrawler; this one reads up to format "
            f"{len(MIGRATIONS)}. Upgrade kbcrawler."
        )
    if not found:
        db.execute("PRAGMA journal_mode = WAL")
    for number, script in enumerate(MIGRATIONS[found:], found + 1):
        try:
            db.executescript(
                f"BEGIN IMMEDIATE; {script}; PRAGMA application_id = {APPLICATION_ID};"
                f"PRAGMA user_version = {number}; COMMIT;"
            )
        except sqlite3.OperationalError:
            db.rollback()
            # Another process that opened the store at the same moment may have taken this step.
            if db.execute("PRAGMA user_version").fetchone()[0] < number:
                raise
