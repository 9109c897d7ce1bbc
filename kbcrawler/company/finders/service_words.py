"""What a text means, from a table of vectors for the pieces of words, so that no model is run.

benchmarks/fit_service_words.py makes the table from a multilingual embedding model.
"""

import re
import unicodedata
from collections.abc import Container, Iterator
from functools import cache, lru_cache
from importlib.resources import files
from io import BytesIO
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from kbcrawler.text.normalize import UNSPACED_RUN

# It marks a piece that starts a word.
WORD_START = "▁"
# Between a sum and a mean: several telling words say more than one, but not in proportion.
LENGTH_POWER = 0.75
# The table holds whole numbers: each value is a multiple of this.
STEP = 0.25
_LONGEST_PIECE = 16
# So many characters and pieces of a text are read.
_MOST_CHARACTERS, _MOST_PIECES = 300, 50
_WORD = re.compile(r"[^\W_]+")


def split_pieces(text: str, vocabulary: Container[str]) -> Iterator[str]:
    """Split a text's words into the longest pieces that the vocabulary has."""
    for word in _WORD.findall(unicodedata.normalize("NFKC", text).lower()):
        rest = word if UNSPACED_RUN.match(word) else WORD_START + word
        while rest:
            starts = (rest[:n] for n in range(min(len(rest), _LONGEST_PIECE), 0, -1))
            if piece := next((x for x in starts if x in vocabulary), ""):
                yield piece
            rest = rest[len(piece) or 1 :]


def meaning(text: str) -> float:
    """Return how much a text sounds like something that a business offers. Below 0 it does not."""
    return float(_summed(text[:_MOST_CHARACTERS])[0])


def text_vector(text: str) -> NDArray[np.float64]:
    """Return a vector that tends to be near those of texts on its subject, in any language."""
    return _summed(text[:_MOST_CHARACTERS])[1:]


@lru_cache(4096)
def _summed(text: str) -> NDArray[np.float64]:
    rows, table = _table()
    found = [rows[piece] for piece in islice(split_pieces(text, rows), _MOST_PIECES)]
    return np.asarray(table[found].sum(axis=0) * STEP / (len(found) or 1) ** LENGTH_POWER)


@cache
def _table() -> tuple[dict[str, int], NDArray[np.int8]]:
    """Load each piece's row number, and the rows: a piece's meaning, then its vector."""
    saved = np.load(BytesIO(files(__package__).joinpath("service_words.npz").read_bytes()))
    pieces = saved["pieces"].tobytes().decode().split()
    return {piece: n for n, piece in enumerate(pieces)}, saved["rows"]
