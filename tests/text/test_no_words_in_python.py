"""Cue words belong in the language files, and every list there has a reader."""

import ast
import re
from functools import cache
from pathlib import Path

import kbcrawler
from kbcrawler.text.lexicon import languages

PACKAGE = Path(kbcrawler.__file__).parent
# One letter, or a range of letters, is an alphabet and no word.
NOT_ENGLISH = re.compile(r"(?i)[а-яё]{2}|[a-z][äöüß][a-z]|\b[äöü][a-z]{2}")
ALPHABETS = re.compile(r"\\[a-zA-Z]|\[[^\]|]*\]|ёЁ|еЕ|^её$")
# Words of the German lists that are English too, or an attribute of HTML.
ALSO_ENGLISH = {"stand", "lang", "alter"}


@cache
def strings() -> list[tuple[str, str]]:
    """Each string of the source that is no docstring, with its place."""
    found = []
    for path in sorted(PACKAGE.rglob("*.py")):
        nodes = list(ast.walk(ast.parse(path.read_text("utf-8"))))
        docstrings = {node.value for node in nodes if isinstance(node, ast.Expr)}
        found += [
            (f"{path.relative_to(PACKAGE)}:{node.lineno}", node.value)
            for node in nodes
            if isinstance(node, ast.Constant) and isinstance(node.value, str)
            if node not in docstrings
        ]
    return found


def words_of(code: str) -> set[str]:
    entries = " ".join(languages()[code].lists.values())
    return set(re.findall(r"[^\W\d_]{4,}", entries.lower()))


def test_no_german_or_russian_word_is_in_the_source():
    german = words_of("de") - words_of("en") - ALSO_ENGLISH
    found = [
        (place, word)
        for place, text in strings()
        for word in re.findall(r"[^\W\d_]+", ALPHABETS.sub(" ", text))
        if NOT_ENGLISH.search(word) or word.lower() in german
    ]
    assert found == []


def test_every_list_pattern_and_phrase_is_used():
    english = languages()["en"]
    names = {*english.lists, *english.patterns, *english.phrases}
    topics = {name for name in names if name.partition(".")[0] in english.topics}
    assert names - topics - {text for _, text in strings()} == set()
