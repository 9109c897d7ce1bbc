"""Whether a text that resembles another can be dropped with no fact lost."""

import re
from difflib import SequenceMatcher

from kbcrawler.text.markdown import code_fences
from kbcrawler.text.sentences import sentences
from kbcrawler.text.words import gist, negations

# Inline code, a word or number with its inner punctuation, or a symbol that has a meaning.
_TERM = re.compile(r"""`[^`\n]*`|-?\w+(?:[-.,:/@'’]\w+)*|[^\w\s.,;:!?*()\[\]"'“”„«»‘’#|\\—–…-]""")


def only_restates(text: str, kept: str) -> bool:
    """True if each piece of code in `text` is in `kept`, and each sentence is too, as it is or
    but for a filler or a known synonym. Any other word may be the fact that tells them apart."""
    if _has_new_number(text, kept):
        return False
    code, said = _parts(text)
    kept_code, kept_sentences = _parts(kept)
    if not code <= kept_code:
        return False
    # With the order kept, a price cannot pass for the same price under another name.
    matcher = SequenceMatcher(None, kept_sentences, said, autojunk=False)
    for change, kept_start, kept_end, start, end in matcher.get_opcodes():
        if change == "equal":
            continue
        old = [_gist(sentence) for sentence in kept_sentences[kept_start:kept_end]]
        if not _says_no_more([_gist(sentence) for sentence in said[start:end]], old):
            return False
    return True


def names_missing_from(path: str, content: str) -> bool:
    """Whether a section path has a name or a number that `content` lacks."""
    known = {term.casefold() for term in _TERM.findall(content)}
    return any(
        not term.islower() and term[-1].isalnum() and term.casefold() not in known
        for term in _TERM.findall(path)
    )


def words_missing_from(path: str, other: str) -> bool:
    """Tell whether a section path has any word or number that another lacks."""
    return not set(re.findall(r"\w+", path.casefold())) <= set(re.findall(r"\w+", other.casefold()))


def _has_new_number(text: str, kept: str) -> bool:
    """A quick test that settles most cases."""
    new_words = " ".join(set(text.split()).difference(kept.split()))
    return any(number not in kept for number in re.findall(r"\d+", new_words))


def _parts(text: str) -> tuple[set[str], list[str]]:
    """The code blocks, and the sentences outside them."""
    lines, fences = text.split("\n"), code_fences(text)
    in_code = {number for fence in fences for number in fence}
    prose = (line for number, line in enumerate(lines) if number not in in_code)
    code = {"\n".join(lines[fence.start : fence.stop]) for fence in fences}
    return code, [sentence for line in prose for sentence in sentences(line)]


def _gist(sentence: str) -> list[str]:
    return gist(_TERM.findall(sentence))


def _says_no_more(new: list[list[str]], old: list[list[str]]) -> bool:
    if [term for terms in new for term in terms] == [term for terms in old for term in terms]:
        return True
    remaining = iter(old)
    left_out: list[str] = []
    for terms in filter(None, new):
        for candidate in remaining:
            if candidate == terms:
                break
            left_out += candidate
        else:
            return False
    left_out += [term for terms in remaining for term in terms]
    return not negations(" ".join(left_out))
