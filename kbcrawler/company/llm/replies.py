"""What a model replies, and the store's copy of it for each passage."""

from functools import cache
from importlib.resources import files

import msgspec

from kbcrawler.company.llm.passages import Passage
from kbcrawler.store.candidate import delete_cache_of_old_texts
from kbcrawler.store.database import Store, digest

_CACHE_KIND = "model reply"


class Statement(msgspec.Struct, omit_defaults=True):
    """As loose as models write it: a year as a number, one quote without its list."""

    kind: str
    page: int | str | None = None
    name: str | None = None
    text: str | int | float | None = None
    detail: str | None = None
    group: str | None = None
    quotes: list[str] | str | None = None


class Reply(msgspec.Struct):
    facts: list[Statement]


@cache
def instructions() -> str:
    return files(__package__).joinpath("instructions.txt").read_text("utf-8")


class Replies:
    """Kept by passage, not by request, so a page's neighbours may change at no cost to it."""

    def __init__(self, store: Store, model: str) -> None:
        self._store, self._model = store, model

    def get(self, passage: Passage) -> list[Statement] | None:
        data = self._store.cached(_CACHE_KIND, self._key(passage))
        return None if data is None else msgspec.json.decode(data, type=list[Statement])

    def put(self, passage: Passage, statements: list[Statement]) -> None:
        self._store.cache(_CACHE_KIND, self._key(passage), msgspec.json.encode(statements))

    def _key(self, passage: Passage) -> str:
        asked = "\0".join((self._model, instructions(), passage.text))
        return f"{passage.page.text} {digest(asked.encode())}"


def forget_unused_replies(store: Store) -> None:
    """Delete the stored replies for page texts that no version has any more."""
    delete_cache_of_old_texts(store, _CACHE_KIND)
