"""Whether a text that resembles another can be dropped with no fact lost."""

import re
from difflib import SequenceMatcher

from kbcrawler.content.weighty_words import LANGUAGES, is_negation, is_weighty

_FENCE = re.compile(r"[ >]*(?:[-*+] |\d+[.)] )?(`{3,}|~{3,})")
_SENTENCE_BREAK = re.compile(r"(?<=[.!?])\s+|\n")
# Inline code, a word or number with its inner punctuation, or a symbol that has a meaning.
_TERM = re.compile(r"""`[^`\n]*`|-?\w+(?:[-.,:/@'’]\w+)*|[^\w\s.,;:!?*()\[\]"'“”„«»‘’#|\\—–…-]""")
# The share of a sentence's words that must stand in another for it to be a rewording of it.
_REWORDED = 0.7
_MOST_NEW_WORDS = 2


def only_restates(text: str, kept: str, language: str | None) -> bool:
    """True if each piece of code in `text` is in `kept`, and each sentence is too, as it is or
    with a few ordinary words changed: no number, name, code, negation or the like."""
    if _has_new_number(text, kept):
        return False
    code, sentences = _parts(text)
    kept_code, kept_sentences = _parts(kept)
    if not code <= kept_code:
        return False
    # With the order kept, a price cannot pass for the same price under another name.
    matcher = SequenceMatcher(None, kept_sentences, sentences, autojunk=False)
    for change, kept_start, kept_end, start, end in matcher.get_opcodes():
        if change == "equal":
            continue
        old = [_TERM.findall(sentence) for sentence in kept_sentences[kept_start:kept_end]]
        new = [_TERM.findall(sentence) for sentence in sentences[start:end]]
        if not _rewords_all(new, old, language is None or language in LANGUAGES):
            return False
    return True


def names_missing_from(path: str, content: str) -> bool:
    """Whether a section path has a name or a number that `content` lacks."""
    known = {term.casefold() for term in _TERM.findall(content)}
    return any(
        not term.islower() and term[-1].isalnum() and term.casefold() not in known
        for term in _TERM.findall(path)
    )


def _has_new_number(text: str, kept: str) -> bool:
    """A quick test that settles most cases."""
    new_words = " ".join(set(text.split()).difference(kept.split()))
    return any(number not in kept for number in re.findall(r"\d+", new_words))


def _parts(text: str) -> tuple[set[str], list[str]]:
    """The code blocks, and the sentences outside them."""
    code: list[list[str]] = []
    prose = []
    fence = ""
    for line in text.split("\n"):
        if fence:
            code[-1].append(line)
            if line.lstrip(" >").startswith(fence):
                fence = ""
        elif opening := _FENCE.match(line):
            fence = opening[1]
            code.append([line])
        else:
            prose.append(line)
    sentences = [sentence for sentence in _SENTENCE_BREAK.split("\n".join(prose)) if sentence]
    return {"\n".join(lines) for lines in code}, sentences


def _rewords_all(new: list[list[str]], old: list[list[str]], known_language: bool) -> bool:
    if [term for terms in new for term in terms] == [term for terms in old for term in terms]:
        return True
    remaining = iter(old)
    left_out: list[str] = []
    for terms in filter(None, new):
        for candidate in remaining:
            if _rewords(terms, candidate, known_language):
                break
            left_out += candidate
        else:
            return False
    left_out += [term for terms in remaining for term in terms]
    return not any(map(is_negation, left_out))


def _rewords(new: list[str], old: list[str], known_language: bool) -> bool:
    new_folded, old_folded = _folded(new), _folded(old)
    if new_folded == old_folded:
        return True
    # Where negations cannot be told from other words, no word may change.
    if not known_language or len(set(new_folded) & set(old_folded)) < _REWORDED * len(set(new)):
        return False
    matcher = SequenceMatcher(None, old_folded, new_folded, autojunk=False)
    if matcher.ratio() < _REWORDED:
        return False
    removed: list[str] = []
    added: list[str] = []
    for change, old_start, old_end, start, end in matcher.get_opcodes():
        if change != "equal":
            removed += old[old_start:old_end]
            added += new[start:end]
    # A longer addition is a statement of its own, and words that move may swap their roles.
    if len(added) > _MOST_NEW_WORDS or set(added) & set(removed):
        return False
    if any(is_weighty(term) for term in added + removed):
        return False
    return not any(_is_opposite(one, other) for one in added for other in removed)


def _folded(terms: list[str]) -> list[str]:
    return [term.casefold() if term.isalpha() else term for term in terms]


def _is_opposite(one: str, other: str) -> bool:
    """Words that differ only in a prefix: available and unavailable, import and export."""
    shorter, longer = sorted((one, other), key=len)
    return longer.endswith(shorter) or (len(shorter) > 4 and longer.endswith(shorter[2:]))
