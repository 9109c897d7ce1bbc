"""The small values that a store keeps as JSON: its `meta` keys, and each version's notes.

A new key or note needs no new store format. Its type must keep accepting what a released
version wrote under that name.
"""

import json
import sqlite3
from typing import Any, Generic, TypedDict, TypeVar, get_args

import msgspec

from kbcrawler.errors import KbError

T = TypeVar("T")
JsonObject = dict[str, Any]


class _Keys:
    """A group of `Key` attributes. Subclasses say where their JSON is kept."""

    __slots__ = ()

    def _load(self, name: str, default: object) -> object:
        raise NotImplementedError

    def _save(self, name: str, value: object) -> None:
        raise NotImplementedError


class Key(Generic[T]):
    """An attribute that is read from the store on each access and written on assignment.

    A read returns a new object, so changing that object in place saves nothing.
    """

    __orig_class__: Any  # set by `Key[...]()`, and holds the value's type

    def __init__(self, default: T) -> None:
        self._default = default

    def __set_name__(self, _: type, name: str) -> None:
        self._name, self._type = name, get_args(self.__orig_class__)[0]

    def __get__(self, keys: _Keys, _: type) -> T:
        try:
            value: T = msgspec.convert(keys._load(self._name, self._default), self._type)
        except ValueError as error:
            raise KbError(f"The store's `{self._name}` value is damaged: {error}.") from error
        return value

    def __set__(self, keys: _Keys, value: T) -> None:
        keys._save(self._name, msgspec.to_builtins(value))


class StoredScope(TypedDict, total=False):
    """The fields of `discovery.scope.Scope`."""

    origins: dict[str, str]
    folders: dict[str, list[str]]


# For each start URL, the page that it led to and the folder that it opens to the crawl.
Starts = dict[str, tuple[str, str]]


class Meta(_Keys):
    """Every key of the `meta` table, with its type and default. Use it as `store.meta`."""

    __slots__ = ("_db",)

    id = Key[str]("")

    # Versions
    head = Key[int | None](None)
    # The version that was published just before `head`, whether a run or a rollback replaced it.
    previous_head = Key[int | None](None)
    last_version = Key[int](0)
    # These changed only what may be noise, or the owner's edits, so they are deleted first.
    minor_versions = Key[list[int]]([])
    # For each page that has been stale, the last version in which it was.
    last_stale = Key[dict[str, int]]({})
    # Rolled-back changes, each a `publishing.rejections.Rejection`.
    rejections = Key[list[JsonObject]]([])

    # What to crawl
    # The last run's arguments, as `Options` takes them.
    options = Key[JsonObject]({})
    # Every name that the site has had.
    sites = Key[list[str]]([])
    render = Key[str | None](None)
    # For each start URL, the names of the secret parameters that it was given with.
    url_secret_names = Key[dict[str, list[str]]]({})
    # Whether any crawl had a login. It stays set, since old pages and versions outlive that crawl.
    # None is a store from before this was recorded.
    had_login = Key[bool | None](None)
    # In such a store, the first version that is known to have been crawled with no login.
    first_public_version = Key[int](0)

    # The current or last crawl
    # The values of `CrawlProgress`. Empty unless a crawl is running or was stopped.
    run = Key[JsonObject]({})
    scope = Key[StoredScope]({})
    # Blob keys of the bodies that the site serves for URLs that do not exist.
    catch_all = Key[list[str]]([])

    # What earlier crawls learned
    starts = Key[Starts]({})
    sitemaps = Key[list[str]]([])
    failed = Key[list[str]]([])
    # For each failing URL, the seconds that it has failed for, and when they were last counted.
    # That time is None while the clock is paused.
    failing = Key[dict[str, tuple[float, str | None]]]({})
    # For each URL that showed an error or maintenance notice, the reason and its signatures.
    notices = Key[dict[str, tuple[str | None, list[str]]]]({})
    # `catch_all` as it was when the site last showed no notice.
    usual_catch_all = Key[list[str]]([])
    # A `NoiseHistory`.
    noise = Key[JsonObject]({})

    # What to tell the user
    # The last report, without its URLs.
    last_run = Key[JsonObject]({})
    # The time, result and message of the last run that was no edit.
    last_result = Key[JsonObject]({})
    # The names of the copies made of edited output files, until they are reported.
    copies = Key[list[str]]([])
    # The language model's token counts, until they are reported.
    model_usage = Key[JsonObject]({})
    # A `delivery.sync_state.SyncState`.
    sync = Key[JsonObject]({})

    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db

    def _load(self, name: str, default: object) -> object:
        row = self._db.execute("SELECT value FROM meta WHERE key = ?", (name,)).fetchone()
        return json.loads(row[0]) if row else default

    def _save(self, name: str, value: object) -> None:
        self._db.execute("REPLACE INTO meta VALUES (?, ?)", (name, json.dumps(value)))


class CrawlProgress(_Keys):
    """How far the current crawl has come, so that it can resume. Use it as `store.progress`."""

    __slots__ = ("_meta",)

    # The arguments that decide what is fetched. Only a run with the same ones resumes.
    asked = Key[JsonObject | None](None)
    # The start URLs that have been fetched.
    located = Key[list[str]]([])
    starts = Key[Starts]({})
    # The report's entry for each sitemap.
    sitemaps = Key[list[JsonObject]]([])
    sitemaps_complete = Key[bool](False)
    # Whether the published pages that nothing links to any more have been queued.
    looked_again = Key[bool](False)

    def __init__(self, meta: Meta) -> None:
        self._meta = meta

    def _load(self, name: str, default: object) -> object:
        return self._meta.run.get(name, default)

    def _save(self, name: str, value: object) -> None:
        self._meta.run |= {name: value}


class Notes(TypedDict, total=False):
    """What a run records with the version that it makes. An older version may lack any of them."""

    # The arguments, and a hash of the corrections and extra files, that it was made with.
    options: JsonObject
    own_material: str
    # The fields of `ChunkSizes`, and the lowest and highest size that validation expects.
    sizes: dict[str, int]
    band: tuple[int, int] | list[int]
    # Whether the crawl left out part of the site.
    partial: bool
    # The pages that were fetched, and that corrections.toml excludes.
    excluded: list[str]
    # The pages that were rolled back to make it.
    rolled_back: list[str]
    # The company document's empty sections, warnings and use of a language model.
    document: JsonObject

    # From corrections.toml: its facts, its entries that matched nothing, and its warnings.
    owner_facts: JsonObject
    unmatched_corrections: list[str]
    correction_warnings: list[str]
    # What the owner changed or struck out and the pages still say, each a `leftovers.Leftover`.
    leftovers: list[JsonObject]
    # The site's contacts, links and other facts that the owner's facts replace.
    superseded: JsonObject
    superseded_links: dict[str, str]
    overrides: list[JsonObject]
    # The facts that [[line]] changed in the pages, and their namesakes, as the site has them.
    site_facts: list[JsonObject]
    # What the site said for each corrected fact, to warn when the site changes it.
    corrected_facts: JsonObject
