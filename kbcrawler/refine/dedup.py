"""Drops exact and near-duplicate chunks.

MinHash with locality-sensitive hashing finds the candidates. A chunk is dropped only if a
word-by-word comparison then shows that it adds nothing.
"""

import hashlib
import math
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from difflib import SequenceMatcher
from operator import eq
from zlib import crc32

from rensa import RMinHash

from kbcrawler.content.blocks import Block
from kbcrawler.content.chunk import Chunk
from kbcrawler.errors import UsageError
from kbcrawler.text.markdown import code_fences
from kbcrawler.text.sentences import sentences
from kbcrawler.text.words import gist, negations

# Inline code, a word or number with its inner punctuation, or a symbol that has a meaning.
_TERM = re.compile(r"""`[^`\n]*`|-?\w+(?:[-.,:/@'’]\w+)*|[^\w\s.,;:!?*()\[\]"'“”„«»‘’#|\\—–…-]""")

# The length of a MinHash signature, and the number of LSH bands taken from it.
_PERMUTATIONS = 64
_BANDS = 6
# The estimate of a similarity may be this far below it: over three standard errors.
_ESTIMATE_ERROR = 0.2
# Of the kept chunks that resemble a new one, only the closest are read.
_MOST_READ = 3
# In characters: enough of either end of a block to find it in a chunk, even if it was cut.
_BLOCK_END = 60


def only_restates(text: str, kept: str) -> bool:
    """Tell whether `text` says nothing that `kept` does not.

    Each code block must be in `kept`, and each sentence too, apart from fillers and known synonyms.
    Any other word may be the fact that tells them apart.
    """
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
    """Tell whether a section path has a name or a number that `content` lacks."""
    known = {term.casefold() for term in _TERM.findall(content)}
    return any(
        not term.islower() and term[-1].isalnum() and term.casefold() not in known
        for term in _TERM.findall(path)
    )


def words_missing_from(path: str, other: str) -> bool:
    """Tell whether a section path has any word or number that another lacks."""
    return not set(re.findall(r"\w+", path.casefold())) <= set(re.findall(r"\w+", other.casefold()))


def _has_new_number(text: str, kept: str) -> bool:
    """Tell whether `text` has a number that `kept` lacks. This quick test settles most cases."""
    new_words = " ".join(set(text.split()).difference(kept.split()))
    return any(number not in kept for number in re.findall(r"\d+", new_words))


def _parts(text: str) -> tuple[set[str], list[str]]:
    """Split a text into its code blocks and the sentences outside them."""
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


@dataclass(slots=True)
class DedupResult:
    """A page's kept chunks, and the ids of the other pages' chunks that duplicate the rest."""

    kept: list[Chunk] = field(default_factory=list)
    copies: list[str] = field(default_factory=list)


def minhash(text: str) -> list[int]:
    """Return the MinHash signature of a text's word trigrams."""
    signature = RMinHash(_PERMUTATIONS, 0)
    signature.update(_shingles(text))
    return list(signature.digest())


class Deduplicator:
    """Deduplicates a site page by page, keeping the first chunk that holds a text.

    It stores only hashes: `content_of` gives the content of a chunk kept from an earlier page.
    """

    def __init__(
        self,
        threshold: float,
        content_of: Callable[[str], str],
        minhash_of: Callable[[str], list[int]] = minhash,
    ) -> None:
        if not 0 < threshold <= 1:
            raise UsageError(
                f"The similarity of near-duplicates must be above 0 and at most 1, not {threshold}."
            )
        self._threshold = threshold
        self._content_of, self._minhash_of = content_of, minhash_of
        # Rows per band: as many as let two texts at the threshold agree on a band more often than
        # not.
        self._rows = max(1, min(8, int(math.log(0.55) / math.log(min(threshold, 0.99)))))
        self._by_text: dict[bytes, str] = {}
        self._by_band: dict[int, tuple[str, bytes]] = {}
        self._last_page: tuple[str, int, int] = ("", 0, 0)

    def undo(self, url: str) -> None:
        """Forget a page's chunks, which will not be stored, if it was the last one deduplicated."""
        # Both tables only grow, and a dict keeps its order.
        source, texts, bands = self._last_page
        if source != url:
            return
        while len(self._by_text) > texts:
            self._by_text.popitem()
        while len(self._by_band) > bands:
            self._by_band.popitem()

    def sift(self, chunks: list[Chunk], blocks: Sequence[Block] = ()) -> DedupResult:
        """Drop the duplicates among one page's chunks. `blocks` are what they were cut from.

        A page that is more than a copy keeps each chunk with one of its notes: under another
        page's name, "Contains peanuts" says nothing about this one.
        """
        if chunks:
            self._last_page = (chunks[0].source, len(self._by_text), len(self._by_band))
        own: dict[str, Chunk] = {}
        holders: dict[int, str] = {}
        for number, chunk in enumerate(chunks):
            if holder := self._holder_of(chunk, own):
                holders[number] = holder
            else:
                own[chunk.id] = chunk
        if chunks and not own and self._only_title_names(first := chunks[0], holders[0]):
            digest = hashlib.sha256(first.content.encode()).digest()
            holders[0] = self._by_text.setdefault(digest, first.id)
            if holders[0] == first.id:
                own[first.id] = first
        notes = [block.markdown for block in blocks if block.is_note] if own else []
        for number, holder in list(holders.items()):
            chunk = chunks[number]
            if (
                holder not in own
                and _has_any(chunk, notes)
                and self._is_about_another(chunk, holder)
            ):
                own[chunk.id] = chunk
                del holders[number]
        copies = [holder for holder in dict.fromkeys(holders.values()) if holder not in own]
        kept = {chunk.id: chunk for chunk in chunks if chunk.id in own}
        return DedupResult(list(kept.values()), copies)

    def _is_about_another(self, chunk: Chunk, holder: str) -> bool:
        """Tell whether the kept chunk's section path names another subject than this chunk's."""
        return words_missing_from(chunk.path, self._content_of(holder).partition("\n")[0])

    def _only_title_names(self, chunk: Chunk, holder: str) -> bool:
        """Tell whether a page whose text is all duplicated names its subject only in its title."""
        if chunk.text.startswith("# "):
            return False
        return names_missing_from(chunk.path, self._content_of(holder))

    def _holder_of(self, chunk: Chunk, own: dict[str, Chunk]) -> str | None:
        """Find a kept chunk that says all that this one does, or else index this one."""
        text = chunk.text
        digest = hashlib.sha256(text.encode()).digest()
        if holder := self._by_text.get(digest):
            return holder
        values = self._minhash_of(text)
        sketch = bytes([value & 255 for value in values])
        keys = list(self._band_keys(values, text))
        for holder in self._resembling(keys, sketch):
            content = own[holder].content if holder in own else self._content_of(holder)
            kept_path, _, kept_text = content.partition("\n")
            kept_text = kept_text.lstrip("\n")
            if (
                only_restates(text, kept_text)
                and _jaccard(_shingles(text), _shingles(kept_text)) >= self._threshold
                # The kept chunk's extra sentences may be untrue of a page on another subject.
                and (
                    not words_missing_from(chunk.path, kept_path) or only_restates(kept_text, text)
                )
            ):
                return holder
        self._by_text[digest] = chunk.id
        entry = (chunk.id, sketch)
        for key in keys:
            self._by_band.setdefault(key, entry)
        return None

    def _band_keys(self, values: list[int], text: str) -> Iterator[int]:
        """Yield the LSH keys of a text. Each key maps to one chunk, which keeps the work linear.

        Where a band is taken, a second key joins it with the text's numbers and names: among a
        thousand pages from one form, that finds the one about the same thing.
        """
        subject = None
        for band in range(_BANDS):
            key = hash((band, *values[band * self._rows : (band + 1) * self._rows]))
            yield key
            if key in self._by_band:
                if subject is None:
                    marked = sorted(word for word in set(text.split()) if not word.islower())
                    subject = crc32(" ".join(marked).encode())
                yield hash((key, subject))

    def _resembling(self, keys: list[int], sketch: bytes) -> list[str]:
        found = dict(self._by_band[key] for key in reversed(keys) if key in self._by_band)
        agreement = {holder: sum(map(eq, sketch, other)) for holder, other in found.items()}
        enough = (self._threshold - _ESTIMATE_ERROR) * _PERMUTATIONS
        closest = sorted(agreement, key=agreement.__getitem__, reverse=True)[:_MOST_READ]
        return [holder for holder in closest if agreement[holder] >= enough]


def _has_any(chunk: Chunk, notes: list[str]) -> bool:
    ends = (end for note in notes for end in (note[:_BLOCK_END], note[-_BLOCK_END:]))
    return any(end.lstrip("# ") in chunk.content for end in ends)


def _shingles(text: str) -> list[str]:
    """List the text's word trigrams."""
    words = text.lower().split()
    return list(map(" ".join, zip(words, words[1:], words[2:], strict=False))) or [" ".join(words)]


def _jaccard(first: list[str], second: list[str]) -> float:
    return len(set(first).intersection(second)) / len({*first, *second})
