import random

from tiktoken import Encoding

from kbcrawler.text import tokens

# As tiktoken defines cl100k_base.
ORIGINAL_PATTERN = (
    r"'(?i:[sdmt]|ll|ve|re)|[^\r\n\p{L}\p{N}]?+\p{L}++|\p{N}{1,3}+"
    r"| ?[^\s\p{L}\p{N}]++[\r\n]*+|\s++$|\s*[\r\n]|\s+(?!\S)|\s"
)


def test_the_quicker_pattern_gives_the_same_tokens():
    ours = tokens._encoding()
    original = Encoding(
        "original", pat_str=ORIGINAL_PATTERN, mergeable_ranks=tokens._ranks(), special_tokens={}
    )
    parts = [*"   \n\n\r\t\xa0\u2028''sSſdé語я7٣½.#-`😀\u0301", "ll", "VE", "word", "1234"]
    chance = random.Random(1)
    texts = ["".join(chance.choices(parts, k=chance.randrange(14))) for _ in range(20_000)]
    for text in [*texts, " " * 100_000, " " * 99_999 + "x", "a" * 100_000]:
        assert ours.encode_ordinary(text) == original.encode_ordinary(text), repr(text[:40])
