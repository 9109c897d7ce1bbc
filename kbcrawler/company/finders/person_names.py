"""Tells a person's name from other words, by its shape and by a table of scored words."""

import gzip
import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cache, lru_cache
from importlib.resources import files

from kbcrawler.text.lexicon import Lexicon, any_of
from kbcrawler.text.normalize import CAPITAL, UNSPACED, UNSPACED_RUN, fold, strip_accents
from kbcrawler.text.words import is_stop_word

# A word's score goes from minus this, for an ordinary word, up to this, for a name.
MOST_TELLING = 3
# A word that scores below this is hardly a name.
ORDINARY = -1.5
# A rare name may score as low as this.
RARE = -1
# The letters of a word that the table lacks say less than the table does.
_BY_LETTERS = 0.6
_PARTICLE = "(?:v[ao]n|de[nrl]?|d[aio]s?|du|della|la|le|te[nr]?|bin|al|zu)"
_NAME_WORD = re.compile(
    r"[^\W\d_]+(?:['’\u0300-\u036f‐‑-][^\W\d_]*)*|(?:[^\W\d_]\.){1,3}|Jr\.|Sr\."
)
_LETTERS = rf"(?:[^\W\d_{UNSPACED}]|[\u0300-\u036f])++"
_CAPITALISED = rf"{CAPITAL}(?:\.|['’]{CAPITAL}{_LETTERS}|{_LETTERS}(?:[-‐‑]{_LETTERS})*+)"
_CAPITALISED_WORD = re.compile(rf"(?<!\w)(?<!\w-){_CAPITALISED}")
# A nickname may stand between two words: Dorothy (Dot) Lee.
_NICKNAME = re.compile(rf' [("“]{_CAPITALISED}[)"”](?= {CAPITAL})')
_NEXT_WORD = re.compile(rf"(?:{_NICKNAME.pattern})? (?:{_PARTICLE} ){{0,2}}({_CAPITALISED})")
# What makes a word a part of a possessive or of an e-mail address.
_GOES_ON = re.compile(r"['’]\w|\S{0,30}@")
_MOST_WORDS = 4
_ABBREVIATION = re.compile(r"[A-Z][a-z]{1,4}\. ")
_HAN = "[\u3400-\u9fff々ヶ﨑]"
HAN_NAME = re.compile(rf"{_HAN}{{1,3}} ?(?:{_HAN}{{1,3}}|(?<= )[\u3041-\u30fa]{{2,4}}{_HAN}?)")
# How far before a name its titles may start: "Prof. Dr. med. dent. ".
_TITLES_LENGTH = 30


@cache
def _table() -> dict[str, dict[str, float]]:
    """Each line of the file has a kind and a score, then the entries that have them."""
    text = gzip.decompress(files(__package__).joinpath("name_words.txt.gz").read_bytes()).decode()
    table: dict[str, dict[str, float]] = defaultdict(dict)
    for kind, score, *entries in map(str.split, text.splitlines()):
        table[kind] |= dict.fromkeys(entries, float(score))
    return table


@lru_cache(8192)
def word_key(word: str) -> str:
    """Return a word as the table has it: its first part, in lower case and without accents."""
    return fold(strip_accents(re.sub(r"^\w['’]", "", word))).partition(" ")[0]


def letter_runs(key: str) -> list[str]:
    """Return every run of up to four letters in a word, with a mark at each end of the word."""
    marked = f"<{key}>"
    return [marked[n : n + size] for size in (1, 2, 3, 4) for n in range(len(marked) - size + 1)]


@lru_cache(8192)
def word_score(word: str) -> float:
    """Return how much a word looks like a part of a person's name. Below 0 it does not.

    benchmarks/fit_name_words.py makes the table.
    """
    key, table = word_key(word), _table()
    if (score := table["given"].get(key, table["word"].get(key))) is not None:
        return min(score, 0) if is_stop_word(key) else score
    score = _BY_LETTERS * sum(table["letters"].get(run, 0) for run in letter_runs(key))
    return max(-MOST_TELLING, min(MOST_TELLING, score))


def name_words(name: str, cues: Lexicon) -> list[str]:
    """Return a name's words, without its titles, initials, particles and credentials."""
    words = _NICKNAME.sub("", _without_titles(name, cues)).partition(",")[0].split()
    return [x for x in words if not (x.endswith(".") or len(x) < 2 or re.fullmatch(_PARTICLE, x))]


def person_name(text: str, cues: Lexicon, *, has_role: bool = False) -> str | None:
    """Return the name if the text has the shape of one: two to four capitalised, uncommon words.

    One word is enough after a title such as "Dr", or if the caller saw a role beside it.
    """
    greeting = cues.pattern("meet").match(text)
    name = text[greeting.end() :] if greeting else text
    bare = _without_titles(name, cues)
    if HAN_NAME.fullmatch(bare):
        is_name = _has_han_surname(bare, cues, is_vouched=has_role) or (has_role and " " in bare)
        is_other = cues.contains("role", bare) or cues.contains("not_name", bare)
        return name if is_name and not is_other else None
    words = [x for x in _NICKNAME.sub("", bare).split() if not re.fullmatch(_PARTICLE, x)]
    # Initials and capitalised particles do not make a name too long.
    extra = sum(
        len(x.rstrip(".")) < 2 or bool(re.fullmatch(_PARTICLE, x.lower())) for x in words[1:-1]
    )
    is_met = bool(greeting) and is_given_name(bare) and not cues.equals("singular", bare)
    is_vouched = bare != name or has_role or is_met
    if not 2 - is_vouched <= len(words) <= _MOST_WORDS + extra or (
        bare == name and bare[0].islower()
    ):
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
    if words[1:] and cues.equals("business", words[0]) and not is_given_name(words[0]):
        return None
    # "Richmond BC" is a town and its province.
    is_code = len(words[-1]) == 2 and words[-1] != "II" and not bare.isupper()
    if not words[-1].istitle() and (is_code or cues.equals("legal_form", words[-1])):
        return None
    # Baker and Hofmeister are surnames too, where a title, a role or a given name shows that.
    is_given = is_given_name(words[0])
    is_surname = bare != name or is_given + has_role + cues.equals("also_surname", words[-1]) > 1
    doubtful = " ".join(words[:-1] if is_surname else words)
    is_abstract = cues.contains("abstract", doubtful) and not is_given
    return None if is_abstract or cues.contains("role", doubtful) else name


def is_known_name(name: str, cues: Lexicon) -> bool:
    """Tell whether a name has a title, a patronymic, a common given name or an Asian surname."""
    bare = _without_titles(name, cues).partition(",")[0]
    if HAN_NAME.fullmatch(bare):
        return _has_han_surname(bare, cues, is_vouched=True)
    if not name.startswith(bare) or cues.pattern("patronymic").search(name):
        return True
    first, *rest = bare.split() or [" "]
    if _is_acronym(first, bare):
        return False
    # The surname often comes first in Russian, and in French where it is set in capitals.
    may_be_surname = first[0] >= "Ѐ" or (first.isupper() and not bare.isupper())
    if may_be_surname and first.isascii() and "." not in first:
        return any(map(is_given_name, rest[:1]))
    if any(map(is_given_name, [first, *rest[:may_be_surname]])):
        return True
    # "Summer" is a given name only where a surname follows.
    return word_key(first) in _table()["given"] and bool(rest) and word_score(rest[-1]) > 0


def find_names(text: str, cues: Lexicon) -> Iterator[tuple[int, int]]:
    """Yield the start and end of each full name in running text, or of a title with a surname."""
    yield from _han_names(text, cues)
    end = 0
    introduced = {found.end() for found in cues.pattern("introduces").finditer(text)}
    for first in _CAPITALISED_WORD.finditer(text):
        if first.start() < end:
            continue
        start = _start_of_titles(text, first.start(), cues)
        is_vouched = start < first.start() or start in introduced
        if cues.pattern("honorific").match(text, first.start()) or not (
            is_vouched or first[0].endswith(".") or _may_start_a_name(text, first)
        ):
            continue
        for last in _ends_of_name(text, first, cues):
            name = text[start:last]
            is_name = is_vouched or is_known_name(name, cues) or _has_name_words(name, cues)
            if is_name and person_name(name, cues) == name and not _is_acronym(first[0], name):
                yield start, (end := last)
                break


def _may_start_a_name(text: str, word: re.Match[str]) -> bool:
    """A rare name may start one too, unless what follows is a name by itself: "Ask Ann Lee"."""
    score, following = word_score(word[0]), _NEXT_WORD.match(text, word.end())
    if score >= 0 or score < RARE or not following or is_stop_word(word[0]):
        return score >= 0
    # A surname in capitals may come first.
    is_last = not _NEXT_WORD.match(text, following.end())
    return not is_given_name(following[1]) or (word[0].isupper() and is_last)


def _ends_of_name(text: str, first: re.Match[str], cues: Lexicon) -> list[int]:
    """Where a name may end, the furthest first. Only its surname may be an ordinary word."""
    ends, words = [first.end()], len(name_words(first[0], cues))
    while len(ends) < _MOST_WORDS and (following := _NEXT_WORD.match(text, ends[-1])):
        word = following[1]
        is_initial = word.endswith(".")
        if not is_initial and words > 1 and (word_score(word) < 0 or is_stop_word(word)):
            break
        ends.append(following.end())
        words += not (is_initial or re.fullmatch(_PARTICLE, word.lower()))
    return ends[::-1]


def _has_name_words(name: str, cues: Lexicon) -> bool:
    """Tell whether a word is like a name, and none is more ordinary than a rare name."""
    words = name_words(name, cues)
    scores = list(map(word_score, words)) or [0]
    if any(_is_acronym(x, "") for x in words):
        return min(scores) > 0
    return min(scores) >= RARE and max(scores) > 0


def find_lone_names(text: str, cues: Lexicon) -> Iterator[tuple[int, int]]:
    """Yield the start and end of each word that may be a given name, with no surname after it."""
    for word in _CAPITALISED_WORD.finditer(text):
        name, (start, end) = word[0], word.span()
        if not name.istitle() or name[-1] == "." or word_score(name) < RARE:
            continue
        previous = "".join(text[max(0, start - _TITLES_LENGTH) : start].split()[-1:])
        # "San Jose" and "Mary's Lane" have a given name in them.
        is_part = previous.istitle() and previous.isalpha() and word_score(previous) >= 0
        is_part = is_part and not cues.contains("role", previous)
        is_part |= bool(_GOES_ON.match(text, end))
        # After a Chinese name, it is the one that the same person uses abroad.
        is_part |= bool(HAN_NAME.fullmatch(previous)) and _has_han_surname(
            previous, cues, is_vouched=False
        )
        is_word = any(cues.starts(x, name) for x in ("stop_word", "day", "short_day", "month"))
        is_word = is_word or any(cues.equals(x, name) for x in ("role", "singular", "phone"))
        is_alone = not (is_part or is_word or _NEXT_WORD.match(text, end))
        if is_alone and person_name(name, cues, has_role=True):
            yield start, end


@cache
def _han_titles(cues: Lexicon) -> re.Pattern[str]:
    roles = any_of(x for x in cues.entries("role") if UNSPACED_RUN.match(x))
    return re.compile(f"(?:{roles})+|(?P<polite>{cues.pattern('honorific_after').pattern})")


@cache
def _han_verbs(cues: Lexicon) -> re.Pattern[str]:
    return re.compile(any_of(cues.entries("in_charge")))


def _han_names(text: str, cues: Lexicon) -> Iterator[tuple[int, int]]:
    """With no capitals or spaces, only a title, a role or a mark shows where a name ends."""
    if not HAN_NAME.search(text):
        return
    titles = list(_han_titles(cues).finditer(text))
    masked = _han_titles(cues).sub(lambda title: "|" * len(title[0]), text)
    masked = _han_verbs(cues).sub(lambda verb: "." * len(verb[0]), masked)
    ends = {title.start(): bool(title["polite"]) for title in titles}
    for run in re.finditer(f"{_HAN}+(?: {_HAN}+)?", masked):
        start, end = run.span()
        is_polite = ends.get(end, ends.get(end + 1) if text[end : end + 1] == " " else None)
        if is_polite and cues.language != "ja":
            start = max(start, end - 3)  # a Chinese sentence runs straight into the name
        is_after_role = masked[max(0, start - 2) : start].rstrip(" :：の").endswith("|")
        is_set_off = is_polite is not None and (is_polite or " " in text[start : end + 1])
        is_set_off |= not (start or UNSPACED_RUN.match(text[end:].lstrip()))
        name = text[start:end]
        is_dated = text[end : end + 1].isdigit()  # these are the words before a year
        if (
            (is_after_role or is_set_off)
            and not is_dated
            and len(name) > 2
            and person_name(name, cues, has_role=is_after_role and text[start - 1] == " ")
        ):
            yield start, end


def plain_name(name: str, cues: Lexicon) -> str:
    """Return a name without its titles, credentials and accents, for comparing."""
    return fold(strip_accents(_without_titles(name, cues).partition(",")[0]))


def single_letters(name: str) -> str:
    """Return a name with one letter for each doubled one, since these are often misspelt."""
    return re.sub(r"(.)\1", r"\1", name)


def nickname_forms(name: str) -> tuple[str, str]:
    """Return "Dot Lee" and "Dorothy Lee" for "Dorothy (Dot) Lee", or else the name twice."""
    found = _NICKNAME.search(name)
    if not found:
        return name, name
    return found[0][2:-1] + name[found.end() :], _NICKNAME.sub("", name)


def _without_titles(name: str, cues: Lexicon) -> str:
    while (title := cues.pattern("honorific").match(name)) and title.end() < len(name):
        name = name[title.end() :]
    title = _ABBREVIATION.match(name)
    is_title = title and not cues.contains("role", title[0])
    return (
        name[title.end() :] if title and is_title and is_given_name(name[title.end() :]) else name
    )


def _start_of_titles(text: str, start: int, cues: Lexicon) -> int:
    titles = cues.pattern("honorific").finditer(text, max(0, start - _TITLES_LENGTH), start)
    for title in reversed(list(titles)):
        if title.end() == start and not text[: title.start()][-1:].isalpha():
            start = title.start()
    return start


def _is_acronym(word: str, name: str) -> bool:
    """Tell whether a word of a name is a few capitals, as "ABC" in "ABC Roofing"."""
    return (
        len(word) <= 3
        and word.isalpha()
        and word.isupper()
        and (not name.isupper() or len(word) < 3)
    )


def is_given_name(word: str) -> bool:
    """Tell whether a word is a common given name."""
    return word_key(word) in _table()["given"] and word_score(word) > 0


def _has_han_surname(name: str, cues: Lexicon, *, is_vouched: bool) -> bool:
    """Japanese surnames are countless, but most are made of the characters of the common ones."""
    is_short = len(name.replace(" ", "")) <= 3
    if cues.language != "ja" and is_short and name[0] in _table()["chinese"]:
        return True
    common = [letter in _table()["japanese"] for letter in name.partition(" ")[0][:2]]
    # With no space after the surname, it takes a role beside a name of the usual four characters.
    is_parted = " " in name or (is_vouched and len(name) == _MOST_WORDS and cues.language == "ja")
    return any(common) if is_parted else all(common) and len(name) > 2
