"""Telling a person's name from other capitalised words."""

import re
import unicodedata

from kbcrawler.text.lexicon import Lexicon
from kbcrawler.text.normalize import fold

_PARTICLES = {"van", "von", "de", "der", "den", "da", "di", "del", "la", "le", "bin", "al", "zu"}
_NAME_WORD = re.compile(r"[^\W\d_]+(?:['’-][^\W\d_]+)*|[^\W\d_]\.|Jr\.|Sr\.")


def person_name(text: str, cues: Lexicon, *, has_role: bool = False) -> str | None:
    """The name, if the text is one: two to four capitalised words that are not common ones."""
    greeting = cues.pattern("meet").match(text)
    name = bare = text[greeting.end() :] if greeting else text
    while title := cues.pattern("honorific").match(bare):
        bare = bare[title.end() :]
    words = [word for word in bare.split() if word not in _PARTICLES]
    if not 2 - (bare != name or has_role) <= len(words) <= 4:
        return None
    # "Anna K." is a person beside a role, and "Plan B" never.
    if len(words[-1].rstrip(".")) < 2 and not (has_role and words[1:] and bare.endswith(".")):
        return None
    if not all(_NAME_WORD.fullmatch(word) and word[0].isupper() for word in words):
        return None
    if cues.contains("not_name", bare) or cues.contains("placeholder", bare):
        return None
    # Koch and Hofmeister are surnames too, where a title or a role beside them shows that.
    doubtful = words[0] if has_role or bare != name else bare
    if cues.contains("abstract", doubtful) and (bare == name or words[1:]):
        return None
    return None if cues.contains("role", doubtful) and (len(words) > 1 or bare == name) else name


def plain_name(name: str, cues: Lexicon) -> str:
    """The same with or without a title or accents."""
    letters = unicodedata.normalize(
        "NFD", cues.pattern("honorific").sub("", name).partition(",")[0]
    )
    return fold("".join(letter for letter in letters if not unicodedata.combining(letter)))
