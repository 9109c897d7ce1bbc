"""Token counts in cl100k_base, from a vocabulary that ships with the package."""

from binascii import a2b_base64
from functools import cache
from importlib.resources import files
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from tiktoken import Encoding

VOCABULARY = "data/cl100k_base.tiktoken"
# It splits as tiktoken's own pattern does. Without possessive quantifiers the group needs no
# backtracking engine, and counting takes a third less time.
_PATTERN = (
    r"(?:'(?i:[sdmt]|ll|ve|re)|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}{1,3}"
    r"| ?[^\s\p{L}\p{N}]+[\r\n]*|\s+$|\s*[\r\n])|\s+(?!\S)|\s"
)
# tiktoken slows down on a very long run of one character, and then overflows its stack.
_SLICE = 100_000


def count_tokens(text: str) -> int:
    """Count a text's tokens, exactly up to 100,000 characters. No chunk holds a longer text."""
    encode = _encoding().encode_ordinary
    if len(text) <= _SLICE:
        return len(encode(text))
    return sum(len(encode(text[start : start + _SLICE])) for start in range(0, len(text), _SLICE))


def block_tokens(markdown: str) -> int:
    """Count the tokens of a block and the blank line after it.

    No token spans that blank line and a next block that starts with a visible character, so the
    counts of blocks add up to the count of their text.
    """
    return count_tokens(markdown + "\n\n")


@cache
def _encoding() -> "Encoding":
    from tiktoken import Encoding

    ranks = _ranks()
    encoding = Encoding("cl100k_base", pat_str=_PATTERN, mergeable_ranks=ranks, special_tokens={})
    ranks.clear()  # the encoder has its own copy, and this one takes 12 MB in each process
    return encoding


def _ranks() -> dict[bytes, int]:
    # Each line is a token in base64 and its rank, and the ranks count up from 0.
    tokens = files(__package__).joinpath(VOCABULARY).read_bytes().split()[::2]
    return dict(zip(map(a2b_base64, tokens), range(len(tokens)), strict=True))
