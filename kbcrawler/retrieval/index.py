"""The inverted index of a version's passages, built once for each distinct content."""

import hashlib
import json
from array import array
from collections import Counter, defaultdict
from collections.abc import Iterable
from functools import cache

import msgspec
import numpy as np
from numpy.typing import NDArray

from kbcrawler.company.facts import Origin
from kbcrawler.company.shape import FROM_OWNER
from kbcrawler.content.chunk import DOCUMENT_SOURCE, Chunk
from kbcrawler.retrieval.passages import KEY_BYTES, Passage, passages_of, text_key
from kbcrawler.retrieval.terms import Stems, exact_terms, is_plain_word
from kbcrawler.store import search_index as tables
from kbcrawler.store.database import Store
from kbcrawler.store.versions import Version
from kbcrawler.text.lexicon import base_language
from kbcrawler.text.words import search_words

# Raise it when passages or terms are made in another way: every index is then built anew.
FORMAT = 7
# With less of the text in English than this, search needs multilingual models.
ENGLISH_SHARE = 0.85
# The most words kept for synonym lookup. Each must be embedded, so this bounds the indexing time.
VOCABULARY_SIZE = 20_000
# From this share of German records, capitalised spellings are embedded too.
_GERMAN_SHARE = 0.2
# In UTF-8, English takes about one byte for each character, and other scripts two or three.
_ENGLISH_BYTES_PER_CHARACTER = 1.25
_POSTING = "<u4"


class _IndexHeader(msgspec.Struct):
    """The stored part of an index, apart from its postings.

    It has each record's id, language and number of passages, and each passage's length and key.

    `vocabulary` has the commonest stems, each with its commonest word. `copies` are the
    passages of the company document that repeat the site. They are not searched.
    """

    ids: list[str] = []
    languages: list[str] = []
    counts: list[int] = []
    lengths: list[int] = []
    keys: bytearray = bytearray()
    english: bool = True
    vocabulary: dict[str, str] = {}
    copies: list[int] = []

    def spellings(self, words: Iterable[str]) -> list[str]:
        """Return the spellings to embed. Models know German nouns best with their capital."""
        if self.english or self.languages.count("de") < _GERMAN_SHARE * len(self.languages):
            return list(words)
        return [spelling for word in words for spelling in (word, word.capitalize())]

    def text_keys(self) -> list[bytes]:
        keys = bytes(self.keys)
        return [keys[n : n + KEY_BYTES] for n in range(0, len(keys), KEY_BYTES)]


def index_key(version: Version) -> str:
    """Return the key of a version's index, which depends on its content and the index format."""
    content = version.digest or " ".join(version.record_ids())
    return hashlib.sha256(f"{FORMAT} {content}".encode()).hexdigest()[:16]


class Index:
    """A version's inverted index, read or built on creation. Passages are in record order."""

    def __init__(self, version: Version) -> None:
        self.store = version.store
        self.key = index_key(version)
        saved = _read(self.store, self.key) or _build(version, self.key)
        self.ids = saved.ids
        self.english = saved.english
        self.vocabulary = saved.vocabulary
        self.copies = saved.copies
        self.spellings = saved.spellings
        self.keys = saved.text_keys()
        self.size = len(self.keys)
        self.searched = self.size - len(self.copies)
        self.lengths = np.array(saved.lengths, np.float32)
        self.languages = sorted(set(saved.languages))
        self.language_of = np.repeat(np.searchsorted(self.languages, saved.languages), saved.counts)
        self.stemmers = [Stems(language) for language in self.languages]
        self.first_passage = np.cumsum([0, *saved.counts])
        self.record_of = np.repeat(np.arange(len(saved.ids)), saved.counts)

    def stems(self, word: str) -> set[str]:
        """Return a word's stem in each of the site's languages."""
        return {stem([word])[0] for stem in self.stemmers}

    def occurrences(self, term: str) -> NDArray[np.uint32]:
        """Return a term's postings: a passage's number for each time that the term is in it."""
        return np.frombuffer(tables.read_postings(self.store, self.key, term), _POSTING)

    def passage_numbers(self, record: int) -> range:
        """Return the numbers of a record's passages."""
        return range(self.first_passage[record], self.first_passage[record + 1])


def _read(store: Store, key: str) -> _IndexHeader | None:
    data = tables.read_index(store, key)
    return msgspec.msgpack.decode(data, type=_IndexHeader) if data else None


def _build(version: Version, key: str) -> _IndexHeader:
    saved = _IndexHeader()
    places: defaultdict[tuple[str, str], array[int]] = defaultdict(lambda: array("I"))
    site_language = version.main_language()
    tokens: Counter[bool] = Counter()
    owners = _owners_lines(version)
    for record in version.records():
        language = base_language(record.language or site_language)
        tokens[_is_english(language, record.content)] += record.tokens
        passages = passages_of(record)
        saved.ids.append(record.id)
        saved.languages.append(language)
        saved.counts.append(len(passages))
        for passage in passages:
            number, text = len(saved.keys) // KEY_BYTES, passage.whole
            if record.source == DOCUMENT_SOURCE and not _is_among(passage, record, owners):
                saved.copies.append(number)
                text = ""
            for written in text.split():
                places[language, written].append(number)
            saved.keys += passage.key
    saved.english = tokens[True] >= ENGLISH_SHARE * tokens.total()
    postings = _analyze(places, saved)
    rows = ((t, np.sort(np.array(postings[t], _POSTING)).tobytes()) for t in sorted(postings))
    tables.write_index(version.store, key, msgspec.msgpack.encode(saved), rows)
    _clean_up(version.store)
    return saved


def _analyze(
    places: "dict[tuple[str, str], array[int]]", saved: _IndexHeader
) -> "dict[str, array[int]]":
    """Return each term's postings, unsorted, and set the header's lengths and vocabulary.

    `places` lists the passages of each language's tokens, as they are written between spaces. No
    term spans a space, so each distinct token is analyzed once, however often the site uses it.
    """
    postings: defaultdict[str, array[int]] = defaultdict(lambda: array("I"))
    stemmer = cache(Stems)
    forms: Counter[tuple[str, str]] = Counter()
    counted = array("I")
    for (language, written), numbers in places.items():
        said = search_words(written)
        stems = stemmer(language)(said)
        for form in zip(stems, said, strict=True):
            forms[form] += len(numbers)
            counted += numbers
        for term in stems + exact_terms(written):
            postings[term] += numbers
    saved.lengths = np.bincount(counted, minlength=sum(saved.counts)).tolist()
    saved.vocabulary = _vocabulary(forms)
    return postings


def _owners_lines(version: Version) -> set[str]:
    """Return the lines of the company document that state what the owner supplied."""
    lines = version.document.split("\n")
    facts = json.loads(version.facts or "{}").get("facts", [])
    numbers = {n for fact in facts if fact["origin"] == Origin.OWNER for n in fact["lines"]}
    owners = {line for n, line in enumerate(lines, 1) if n in numbers or FROM_OWNER in line}
    return {line.strip() for line in owners} - {"", FROM_OWNER}


def _is_among(passage: Passage, record: Chunk, lines: set[str]) -> bool:
    """Tell whether the line in which a passage ends is one of `lines`."""
    before, after = record.content[: passage.end], record.content[passage.end :]
    return (before.rpartition("\n")[2] + after.partition("\n")[0]).strip() in lines


def _vocabulary(forms: Counter[tuple[str, str]]) -> dict[str, str]:
    vocabulary: dict[str, str] = {}
    for (stem, word), _ in forms.most_common():
        if len(vocabulary) < VOCABULARY_SIZE and is_plain_word(word):
            vocabulary.setdefault(stem, word)
    return vocabulary


def _is_english(language: str, text: str) -> bool:
    """Tell whether a text is English. Many sites in other scripts keep their theme's lang="en"."""
    return language in ("en", "") and len(text.encode()) < _ENGLISH_BYTES_PER_CHARACTER * len(text)


def _clean_up(store: Store) -> None:
    """Delete the indexes of versions that are gone, and the vectors that only they used."""
    stored = tables.index_keys(store)
    with store.transaction():  # so that no candidate is renumbered meanwhile
        kept = {index_key(Version(store, number)) for number in tables.version_numbers(store)}
    if gone := stored - kept:
        for key in gone:
            tables.delete_index(store, key)
        texts: set[bytes] = set()
        for saved in filter(None, (_read(store, key) for key in kept)):
            spellings = saved.spellings(saved.vocabulary.values())
            texts.update(saved.text_keys(), map(text_key, spellings))
        tables.keep_vectors(store, texts)
