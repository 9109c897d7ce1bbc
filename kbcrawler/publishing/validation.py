"""Checks on the chunks as a whole."""

from dataclasses import dataclass
from pathlib import Path

import msgspec

from kbcrawler.errors import KbError

# Of a site with long pages, at least this share of the chunks has the expected size.
BAND_SHARE = 0.9
# Fewer chunks suggest that the crawl missed pages, and more that it took in archives or listings.
FEWEST_CHUNKS = 10
MOST_CHUNKS = 5000
TOO_MANY_CHUNKS = f"There are over {MOST_CHUNKS:,} chunks: --exclude can narrow the crawl."


@dataclass(frozen=True)
class Validation:
    """The result of validating chunks. `in_band` is the share that has the expected size."""

    ok: bool
    chunks: int
    in_band: float
    errors: list[str]
    warnings: list[str]


def validate(tokens: list[int], band: tuple[int, int], incomplete: int = 0) -> Validation:
    """Check the number and sizes of the chunks.

    `incomplete` counts those with no source or no content, which is the only error.
    """
    low, high = band
    share = sum(low <= count <= high for count in tokens) / len(tokens) if tokens else 0
    errors = [f"{incomplete} chunk(s) have no source or no content."] if incomplete else []
    warnings = []
    if share < BAND_SHARE:
        warnings.append(
            f"{int(100 * share)}% of chunks have {low} to {high} tokens, under {BAND_SHARE:.0%}. "
            "Short pages are kept as they are, so this is usual for a site that has many."
        )
    if len(tokens) < FEWEST_CHUNKS:
        warnings.append(f"There are under {FEWEST_CHUNKS} chunks: check that no page is missing.")
    if len(tokens) > MOST_CHUNKS:
        warnings.append(TOO_MANY_CHUNKS)
    return Validation(not errors, len(tokens), round(share, 3), errors, warnings)


class _Chunk(msgspec.Struct):
    source: str | None = None
    content: str | None = None
    tokens: int = 0


class _Index(msgspec.Struct):
    chunks: list[msgspec.Raw]


def validate_file(path: Path, band: tuple[int, int]) -> Validation:
    """Validate chunks_index.json as it is on disk, which is what a chatbot will be given."""
    tokens, incomplete = [], 0
    try:
        for raw in msgspec.json.decode(path.read_bytes(), type=_Index).chunks:
            chunk = msgspec.json.decode(raw, type=_Chunk)
            tokens.append(chunk.tokens)
            incomplete += not ((chunk.source or "").strip() and (chunk.content or "").strip())
    except msgspec.DecodeError as error:
        raise KbError(f"{path} is not a valid chunk index: {error}.") from error
    return validate(tokens, band, incomplete)
