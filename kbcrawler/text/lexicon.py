"""The word lists, patterns and phrases of each language, read from languages/<code>.toml.

languages/en.toml describes the format and explains every list.
"""

import re
import tomllib
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache, cached_property
from importlib import resources
from importlib.resources.abc import Traversable
from typing import Any, NamedTuple

from kbcrawler.text.normalize import fold

# URLs, themes and plugins speak English on sites of every language, so its lists always apply.
ENGLISH = "en"
_NEVER_MATCHES = "(?!)"


@dataclass(frozen=True)
class LanguageFile:
    """One language's file. Each list is still the comma-separated text that the file has."""

    code: str
    is_partial: bool
    lists: dict[str, str]
    topics: tuple[str, ...]
    currencies: dict[str, str]
    patterns: dict[str, str]
    phrases: dict[str, str]


def read_languages(folder: Traversable) -> dict[str, LanguageFile]:
    """Read every language file of a folder, by its code."""
    names = sorted(file.name for file in folder.iterdir() if file.name.endswith(".toml"))
    files = (
        _read(name.removesuffix(".toml"), (folder / name).read_text("utf-8")) for name in names
    )
    return {file.code: file for file in files}


def _read(code: str, source: str) -> LanguageFile:
    try:
        tables: dict[str, Any] = tomllib.loads(source)
    except tomllib.TOMLDecodeError as error:
        raise ValueError(f"The language file {code}.toml is not valid TOML: {error}") from error
    is_partial = tables.pop("partial", False)
    topics, currencies, patterns, phrases = (
        tables.pop(name, {}) for name in ("topics", "currencies", "patterns", "phrases")
    )
    lists = {name: entries for table in tables.values() for name, entries in table.items()}
    for topic, table in topics.items():
        lists[f"{topic}.keywords"] = table.get("keywords", "")
        lists[topic] = ",".join(table.values())
    return LanguageFile(code, is_partial, lists, tuple(topics), currencies, patterns, phrases)


@cache
def languages() -> dict[str, LanguageFile]:
    """Return the language files that the package has, by code."""
    return read_languages(resources.files("kbcrawler.text") / "languages")


def base_language(tag: str | None) -> str:
    """Return the language of a tag such as "pt-BR" or "en_GB", without its region."""
    return (tag or "").strip().lower().replace("_", "-").partition("-")[0]


def split_entries(entries: str) -> list[str]:
    """Split a list of a language file into its entries."""
    return [" ".join(entry.split()) for entry in entries.split(",") if entry.strip()]


class _Word(NamedTuple):
    """A folded word of an entry, and whether the entry has a `*` before it and after it."""

    letters: str
    any_start: bool
    any_end: bool

    def matches(self, word: str) -> bool:
        if self.any_start:
            return self.letters in word if self.any_end else word.endswith(self.letters)
        return word.startswith(self.letters) if self.any_end else word == self.letters


def _parse_entry(entry: str) -> tuple[_Word, ...]:
    parsed = []
    for written in entry.split():
        words = fold(written).split()
        for place, word in enumerate(words, 1):
            any_start = place == 1 and written.startswith("*")
            parsed.append(_Word(word, any_start, place == len(words) and written.endswith("*")))
    return tuple(parsed)


class _WordList:
    """Finds the entries of one list in folded text.

    Entries are looked up by their first word. One regular expression for a list would take
    milliseconds to compile in every process, and would get slower with each language.
    """

    def __init__(self, entries: Iterable[str]) -> None:
        self._by_word: dict[str, list[tuple[_Word, ...]]] = defaultdict(list)
        self._by_stem: dict[str, list[tuple[_Word, ...]]] = defaultdict(list)
        for entry in filter(None, map(_parse_entry, entries)):
            first = entry[0]
            index = self._by_stem if first.any_start or first.any_end else self._by_word
            index[first.letters].append(entry)

    def spans(self, folded: str, *, at_start: bool = False) -> Iterator[tuple[int, int]]:
        """Yield the range of words that each match covers. The longest entry wins."""
        words = folded.split()
        stems = [stem for stem in self._by_stem if stem in folded]
        if not stems and self._by_word.keys().isdisjoint(words):
            return
        end = 0
        for start, word in enumerate(words[:1] if at_start else words):
            entries = self._by_word.get(word, [])
            for stem in stems:
                if stem in word:
                    entries = entries + self._by_stem[stem]
            if entries and start >= end:
                lengths = [len(entry) for entry in entries if _stands_at(entry, words, start)]
                if lengths:
                    end = start + max(lengths)
                    yield start, end


def _stands_at(entry: tuple[_Word, ...], words: list[str], start: int) -> bool:
    following = words[start : start + len(entry)]
    return len(following) == len(entry) and all(map(_Word.matches, entry, following))


class Lexicon:
    """The word lists that apply to text in one language: its own, and the English ones.

    With no language, or one that has no complete file, the lists of all languages apply. Lists
    match whole words, whatever their case and punctuation. An unknown list raises KeyError.
    """

    def __init__(
        self, language: str | None = None, files: dict[str, LanguageFile] | None = None
    ) -> None:
        self._code = base_language(language)
        self._given = files
        self._word_lists: dict[str, _WordList] = {}
        self._word_sets: dict[str, frozenset[str]] = {}
        self._patterns: dict[str, re.Pattern[str]] = {}

    @cached_property
    def _available(self) -> dict[str, LanguageFile]:
        return self._given or languages()

    @cached_property
    def _has_own_file(self) -> bool:
        return self._code in self._available and not self._available[self._code].is_partial

    @cached_property
    def files(self) -> list[LanguageFile]:
        """The files whose lists apply."""
        codes = [self._code, ENGLISH] if self._has_own_file else [ENGLISH, *self._available]
        return [self._available[code] for code in dict.fromkeys(codes)]

    @property
    def language(self) -> str:
        """The language's code if it has a complete file, or else "en"."""
        return self._code if self._has_own_file else ENGLISH

    @property
    def topics(self) -> tuple[str, ...]:
        """The topics of pages, in the order of the English file."""
        return self._available[ENGLISH].topics

    def contains(self, name: str, text: str) -> bool:
        """Tell whether an entry of the list stands anywhere in the text."""
        return any(self._word_list(name).spans(fold(text)))

    def starts(self, name: str, text: str) -> bool:
        """Tell whether the text starts with an entry of the list."""
        return any(self._word_list(name).spans(fold(text), at_start=True))

    def equals(self, name: str, text: str) -> bool:
        """Tell whether the whole text is one entry of the list."""
        folded = fold(text)
        return (0, folded.count(" ") + 1) in self._word_list(name).spans(folded, at_start=True)

    def spans(self, name: str, text: str) -> list[tuple[int, int]]:
        """Return where the list's entries stand, as ranges of `fold(text).split()`."""
        return list(self._word_list(name).spans(fold(text)))

    def without(self, name: str, text: str) -> str:
        """Return the folded text less the list's entries."""
        words = fold(text).split()
        listed = {n for start, end in self.spans(name, text) for n in range(start, end)}
        return " ".join(word for n, word in enumerate(words) if n not in listed)

    def after(self, name: str, text: str, count: int) -> str:
        """Return up to `count` folded words that follow the first entry found."""
        spans = self.spans(name, text)
        return " ".join(fold(text).split()[spans[0][1] :][:count]) if spans else ""

    def entries(self, name: str) -> list[str]:
        """Return the entries of a list as the files spell them."""
        if name not in self._available[ENGLISH].lists:
            raise KeyError(f"en.toml has no word list named {name!r}")
        found = []
        for file in self.files:
            found += split_entries(file.lists.get(name, ""))
        if name == "day" and self._code and not self._has_own_file:
            found += _day_names(self._code)
        return list(dict.fromkeys(found))

    def word_set(self, name: str) -> frozenset[str]:
        """Return the folded entries of a list that has no `*`, for looking up many words."""
        if name not in self._word_sets:
            self._word_sets[name] = frozenset(map(fold, self.entries(name)))
        return self._word_sets[name]

    def regex(self, name: str) -> str:
        """Return a list as a part of a regular expression over text as it is written.

        It ignores case and has no word boundaries. Use it only where punctuation or digits matter.
        """
        return any_of(self.entries(name))

    def pattern(self, name: str) -> re.Pattern[str]:
        """Return the regular expressions of this name in the [patterns] tables, as one."""
        if name not in self._patterns:
            if name not in self._available[ENGLISH].patterns:
                raise KeyError(f"en.toml has no pattern named {name!r}")
            parts = filter(None, (file.patterns.get(name) for file in self.files))
            either = "|".join(f"(?:{part})" for part in parts)
            self._patterns[name] = re.compile(either or _NEVER_MATCHES)
        return self._patterns[name]

    def phrase(self, name: str, /, **values: str) -> str:
        """Return one of kbcrawler's own sentences in the language, or else in English."""
        own = self._available.get(self._code, self._available[ENGLISH]).phrases
        return (own.get(name) or self._available[ENGLISH].phrases[name]).format(**values)

    def currency_words(self) -> dict[str, list[str]]:
        """Return the words that name each currency, by its ISO 4217 code."""
        found: dict[str, list[str]] = defaultdict(list)
        for file in self.files:
            for code, entries in file.currencies.items():
                found[code] += split_entries(entries)
        return dict(found)

    def _word_list(self, name: str) -> _WordList:
        if name not in self._word_lists:
            self._word_lists[name] = _WordList(self.entries(name))
        return self._word_lists[name]


def any_of(entries: Iterable[str]) -> str:
    """Return a regular expression for any of the entries, in any case, the longest first."""
    escaped = (
        re.escape(entry).replace(r"\*", r"\w*").replace("'", "['’]").replace("ё", "[её]")
        for entry in sorted(entries, key=len, reverse=True)
    )
    return f"(?i:{'|'.join(escaped) or _NEVER_MATCHES})"


def _day_names(language: str) -> list[str]:
    """Return the weekdays of a language that has no file, so that its opening hours are found."""
    from babel import Locale, localedata

    if not localedata.exists(language):
        return []
    names = Locale.parse(language).days["format"]
    # The `*` admits "Mondays" and its like in other languages.
    return [*(f"{day}*" for day in names["wide"].values()), *names["abbreviated"].values()]


# For code that runs before the language of a page is known. It reads no file until it is asked.
ANY_LANGUAGE = Lexicon()


def any_word(name: str) -> str:
    """Return a list's entries in all languages as a part of a regular expression."""
    return ANY_LANGUAGE.regex(name)


def lexicon_for(language: str | None) -> Lexicon:
    """Return the shared lexicon for a language tag such as "de" or "de-AT"."""
    code = base_language(language)
    return _shared_lexicon(code) if re.fullmatch("[a-z]{2}", code) else ANY_LANGUAGE


_shared_lexicon = cache(Lexicon)
