"""Tells a person's name from other words, by its shape and by lists of common names."""

import re
from collections.abc import Iterator
from functools import cache
from importlib import import_module

from kbcrawler.text.lexicon import Lexicon
from kbcrawler.text.normalize import CAPITAL, fold, strip_accents
from kbcrawler.text.words import is_stop_word

# Faker has the common given names of these places, mostly from their statistics offices.
_LOCALES = """en_US en_GB en_IE en_IN en_NZ de_DE de_AT de_CH fr_FR fr_BE fr_CH es_ES es_MX es_CO
    it_IT pt_PT pt_BR nl_NL nl_BE ru_RU pl_PL"""
_RARE_LOCALES = "en tr_TR sv_SE"
# The hundred most common Chinese surnames cover most people. Rarer ones are mostly other words.
_CHINESE_SURNAMES = 100
_PARTICLE = "(?:v[ao]n|de[nrl]?|d[aio]s?|du|della|la|le|te[nr]?|bin|al|zu)"
_NAME_WORD = re.compile(r"[^\W\d_]+(?:['’-][^\W\d_]+)*|(?:[^\W\d_]\.){1,3}|Jr\.|Sr\.")
_CAPITALISED = rf"{CAPITAL}(?:\.|[^\W\d_]+(?:-[^\W\d_]+|['’]{CAPITAL}\w+)*|['’]{CAPITAL}\w+)"
_CAPITALISED_RUN = re.compile(
    rf"(?<![\w-]){_CAPITALISED}(?: (?:{_PARTICLE} ){{0,2}}{_CAPITALISED}){{0,7}}"
)
_ABBREVIATION = re.compile(r"[A-Z][a-z]{1,4}\. ")
_HAN = "[\u3400-\u9fff々ヶ﨑]"
HAN_NAME = re.compile(rf"{_HAN}{{1,3}} ?(?:{_HAN}{{1,3}}|(?<= )[\u3041-\u30fa]{{2,4}}{_HAN}?)")
# How far before a name its titles may start: "Prof. Dr. med. dent. ".
_TITLES_LENGTH = 30


def person_name(text: str, cues: Lexicon, *, has_role: bool = False) -> str | None:
    """Return the name if the text has the shape of one: two to four capitalised, uncommon words.

    One word is enough after a title such as "Dr", or if the caller saw a role beside it.
    """
    greeting = cues.pattern("meet").match(text)
    name = text[greeting.end() :] if greeting else text
    bare = _without_titles(name, cues)
    if HAN_NAME.fullmatch(bare):
        is_name = _has_han_surname(bare, cues) or (has_role and " " in bare)
        is_other = cues.contains("role", bare) or cues.equals("not_name", bare)
        return name if is_name and not is_other else None
    words = [word for word in bare.split() if not re.fullmatch(_PARTICLE, word)]
    is_vouched = bare != name or has_role
    if not 2 - is_vouched <= len(words) <= 4 or (bare == name and bare[0].islower()):
        return None
    # "Anna K." is a person beside a role, and "Plan B" never.
    if len(words[-1].rstrip(".")) < 2 and not (has_role and words[1:] and bare.endswith(".")):
        return None
    if any(word.lower().endswith(("'s", "’s")) for word in words):
        return None
    if not all(_NAME_WORD.fullmatch(word) and word[0].isupper() for word in words):
        return None
    if cues.contains("not_name", " ".join(words)) or cues.contains("placeholder", bare):
        return None
    # Baker and Hofmeister are surnames too, where a title, a role or a given name shows that.
    is_given = _is_given_name(words[0])
    is_surname = bare != name or is_given + has_role + cues.equals("also_surname", words[-1]) > 1
    doubtful = " ".join(words[:-1] if is_surname else words)
    is_abstract = cues.contains("abstract", doubtful) and not is_given
    return None if is_abstract or cues.contains("role", doubtful) else name


def is_known_name(name: str, cues: Lexicon) -> bool:
    """Tell whether a name has a title, a patronymic, a common given name or an Asian surname."""
    bare = _without_titles(name, cues).partition(",")[0]
    if HAN_NAME.fullmatch(bare):
        return _has_han_surname(bare, cues)
    if not name.startswith(bare) or cues.pattern("patronymic").search(name):
        return True
    first, *rest = bare.split() or [" "]
    # The surname often comes first in Russian, and in French where it is set in capitals.
    may_be_surname = first[0] >= "Ѐ" or (first.isupper() and not bare.isupper())
    if any(map(_is_given_name, [first, *rest[:may_be_surname]])):
        return True
    # The list of rare given names has ordinary words in it, so a common surname must follow.
    is_rare = _key(first) in _name_list("first_names", _RARE_LOCALES)
    return is_rare and has_known_surname(bare)


def has_known_surname(name: str) -> bool:
    """Tell whether a name of several words ends in a common surname."""
    _, *rest = name.partition(",")[0].split() or [""]
    return bool(rest) and _key(rest[-1]) in _name_list("last_names", _LOCALES)


def find_names(text: str, cues: Lexicon, company: str = "") -> Iterator[tuple[int, int]]:
    """Yield the start and end of each name in running text.

    It must be a known name, the company's own, or follow words such as "founded by".
    """
    introduced = {found.end() for found in cues.pattern("introduces").finditer(text)}
    for run in _CAPITALISED_RUN.finditer(text):
        words = list(re.finditer(r"\S+", run[0])) if " " in run[0] else []
        spans = (
            (_start_of_titles(text, run.start() + first.start(), cues), run.start() + last.end())
            for n, first in enumerate(words)
            for last in reversed(words[n + 1 : n + 5])
            if last[0][0].isupper()
        )
        for start, end in spans:
            name = text[start:end]
            is_known = is_known_name(name, cues) or (
                is_namesake(name, company) and cues.pattern("is_a").match(text, end + 1)
            )
            if (is_known or start in introduced) and person_name(name, cues):
                yield start, end
                break


def is_namesake(name: str, company: str) -> bool:
    """Tell whether the company's name has this surname, without the rest of the name."""
    if HAN_NAME.fullmatch(name):
        family, _, own = name.partition(" ")
        return bool(own) and len(family) > 1 and family in company and own not in company
    *given, surname = fold(name.partition(",")[0]).split() or [""]
    words = fold(company).split()
    return bool(given) and len(surname) > 3 and surname in words and given[0] not in words


def plain_name(name: str, cues: Lexicon) -> str:
    """Return a name without its titles, credentials and accents, for comparing."""
    return fold(strip_accents(_without_titles(name, cues).partition(",")[0]))


def _without_titles(name: str, cues: Lexicon) -> str:
    while (title := cues.pattern("honorific").match(name)) and title.end() < len(name):
        name = name[title.end() :]
    title = _ABBREVIATION.match(name)
    return name[title.end() :] if title and _is_given_name(name[title.end() :]) else name


def _start_of_titles(text: str, start: int, cues: Lexicon) -> int:
    titles = cues.pattern("honorific").finditer(text, max(0, start - _TITLES_LENGTH), start)
    for title in reversed(list(titles)):
        if title.end() == start and not text[: title.start()][-1:].isalpha():
            start = title.start()
    return start


def _key(word: str) -> str:
    return fold(strip_accents(word)).partition(" ")[0]


def _is_given_name(word: str) -> bool:
    return _key(word) in _name_list("first_names", _LOCALES) and not is_stop_word(_key(word))


def _has_han_surname(name: str, cues: Lexicon) -> bool:
    """Japanese surnames are countless, but most are made of the characters of the common ones."""
    if cues.language != "ja" and len(name.replace(" ", "")) <= 3 and name[0] in _surnames("zh_CN"):
        return True
    common = [letter in _surnames("ja_JP") for letter in name.partition(" ")[0][:2]]
    return any(common) if " " in name else all(common) and len(name) > 2


def _names(locale: str, kind: str) -> list[str]:
    return list(getattr(import_module(f"faker.providers.person.{locale}").Provider, kind))


@cache
def _name_list(kind: str, locales: str) -> frozenset[str]:
    names = " ".join(name for place in locales.split() for name in _names(place, kind))
    return frozenset(name for name in fold(strip_accents(names)).split() if len(name) > 2)


@cache
def _surnames(locale: str) -> frozenset[str]:
    """The characters of a place's most common surnames."""
    return frozenset("".join(_names(locale, "last_names")[:_CHINESE_SURNAMES]))
