"""Each language's cue words and stock phrases, read from languages/<code>.toml."""

import re
import tomllib
from collections import defaultdict
from functools import cache
from importlib import resources
from typing import Any

from kbcrawler.company.wording import fold

LANGUAGES = ("en", "ru", "de")


@cache
def _data(language: str) -> dict[str, Any]:
    file = resources.files("kbcrawler.company") / "languages" / f"{language}.toml"
    return tomllib.loads(file.read_text("utf-8"))


def _pattern(cue: str) -> str:
    """A cue is folded words. `*` at either end of a word stands for any letters."""
    return " ".join(
        r"\w*" * word.startswith("*") + fold(word) + r"\w*" * word.endswith("*")
        for word in cue.split()
    )


class Cues:
    """The cues of a site's language, and the English ones, which URLs and themes use anywhere."""

    def __init__(self, language: str | None) -> None:
        code = (language or "").lower()[:2]
        self.language = code if code in LANGUAGES else "en"
        self._languages = dict.fromkeys((code, "en") if code in LANGUAGES else LANGUAGES)
        self._compiled: dict[str, re.Pattern[str]] = {}
        self._tables: dict[tuple[str, ...], dict[str, list[str]]] = {}

    def words(self, name: str) -> list[str]:
        return [cue for code in self._languages for cue in _data(code)["cues"].get(name, ())]

    def _regex(self, name: str) -> re.Pattern[str]:
        if name not in self._compiled:
            cues = sorted(self.words(name), key=len, reverse=True)
            self._compiled[name] = re.compile(rf"(?<!\S)(?:{'|'.join(map(_pattern, cues))})(?!\S)")
        return self._compiled[name]

    def within(self, name: str, text: str) -> bool:
        return self._regex(name).search(fold(text)) is not None

    def opens(self, name: str, text: str) -> bool:
        return self._regex(name).match(fold(text)) is not None

    def equals(self, name: str, text: str) -> bool:
        return self._regex(name).fullmatch(fold(text)) is not None

    def after(self, name: str, text: str, words: int) -> str:
        """The folded words that follow the first cue."""
        parts = self._regex(name).split(fold(text), maxsplit=1)
        return " ".join(parts[1].split()[:words]) if parts[1:] else ""

    def naming(self, names: tuple[str, ...], folded: str) -> list[str]:
        """Those of `names` that have this folded text as a cue. Quick for many texts."""
        if names not in self._tables:
            table: dict[str, list[str]] = defaultdict(list)
            for name in names:
                for cue in self.words(name):
                    table["*" * cue.startswith("*") + fold(cue) + "*" * cue.endswith("*")] += [name]
            self._tables[names] = table
        forms = [folded]
        if " " not in folded:
            forms += [f"*{folded[n:]}" for n in range(len(folded))]
            forms += [f"{folded[: n + 1]}*" for n in range(len(folded))]
        return [name for form in forms for name in self._tables[names].get(form, ())]

    def without(self, name: str, text: str) -> str:
        """The folded text, less its cues."""
        return " ".join(self._regex(name).sub("", fold(text)).split())

    def pattern(self, name: str) -> re.Pattern[str]:
        """A regular expression over text as it is written, from the [patterns] tables."""
        key = f"pattern {name}"
        if key not in self._compiled:
            parts = [_data(code)["patterns"].get(name) for code in self._languages]
            either = "|".join(f"(?:{part})" for part in parts if part)
            self._compiled[key] = re.compile(either or "(?!)")
        return self._compiled[key]

    def phrase(self, key: str, /, **values: str) -> str:
        """One of the document's own sentences, in the site's language."""
        return str(_data(self.language)["phrases"][key]).format(**values)


@cache
def cues_for(language: str | None) -> Cues:
    return Cues(language)
