"""Where a page is cut: the cheapest choice over the whole page, and the same one as last time."""

import struct
from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise
from math import inf
from zlib import crc32

from kbcrawler.content.sizes import ChunkSizes

# Costs are on one scale with those of the cuts themselves, where a paragraph break is about 2.
_OUT_OF_BAND = 24.0
_OFF_TARGET = 8.0
_UNCHANGED = 14.0
# Counts are added up, and a chunk's own may be a token or two less.
_LEEWAY = 2
_RECORD = struct.Struct("<III")


@dataclass(slots=True)
class Strip:
    """A page's pieces as numbers. Each list has one entry for each piece.

    A chunk that starts at a piece pays its `cost`, and takes from `least_before` to
    `most_before` tokens for its path line and head. One that ends on it takes `after`.
    """

    tokens: list[int]
    cost: list[float]
    least_before: list[int]
    most_before: list[int]
    after: list[int]
    marks: list[int]


def choose_cuts(strip: Strip, sizes: ChunkSizes, limit: int, remembered: bytes) -> list[int]:
    """The positions at which chunks start, and then the end. `remembered` is from `remember`."""
    sums = [0, *accumulate(strip.tokens)]
    count = len(strip.tokens)

    def size(start: int, end: int) -> int:
        return sums[end] - sums[start] + strip.most_before[start] + strip.after[end - 1]

    unchanged = _unchanged_spans(strip.marks, remembered, sizes)
    as_before = [0, *unchanged]
    if (
        as_before[-1] == count
        and all(unchanged[b] == a and size(a, b) <= limit for a, b in pairwise(as_before))
        and remember(strip, as_before, sizes) == remembered
    ):
        return as_before
    places = _places(strip, sums, sizes.target // 16, {*unchanged, *unchanged.values()})
    return _cheapest(strip, sums, places, unchanged, sizes, limit)


def remember(strip: Strip, cuts: list[int], sizes: ChunkSizes) -> bytes:
    """For each chunk: its first piece's mark, how many pieces it has, and a mark of them all."""
    return b"".join(
        _RECORD.pack(strip.marks[start], end - start, _span_mark(strip.marks[start:end], sizes))
        for start, end in pairwise(cuts)
    )


def _span_mark(marks: Sequence[int], sizes: ChunkSizes) -> int:
    # Cuts made for other sizes match nothing.
    salt = crc32(f"{sizes.minimum} {sizes.target} {sizes.maximum} {sizes.ceiling}".encode())
    return crc32(struct.pack(f"<{len(marks)}I", *marks), salt)


def _unchanged_spans(marks: list[int], remembered: bytes, sizes: ChunkSizes) -> dict[int, int]:
    """The earlier chunks that are still on the page: each one's start by its end."""
    if not remembered or len(remembered) % _RECORD.size:
        return {}
    records = list(_RECORD.iter_unpack(remembered))
    by_first: dict[int, list[int]] = {}
    for number, (first, _, _) in enumerate(records):
        by_first.setdefault(first, []).append(number)
    spans = {}
    start = expected = 0
    while start < len(marks):
        # Many chunks may start alike. Those next in the old order are the likely ones.
        alike = by_first.get(marks[start], [])
        nearest = bisect_left(alike, expected)
        for number in alike[nearest : nearest + 4] + alike[max(0, nearest - 2) : nearest]:
            _, length, mark = records[number]
            span = marks[start : start + length]
            if len(span) == length > 0 and _span_mark(span, sizes) == mark:
                spans[start + length] = start
                start, expected = start + length, number + 1
                break
        else:
            start += 1
    return spans


def _places(strip: Strip, sums: list[int], grain: int, wanted: set[int]) -> list[int]:
    """Of cuts that lie within a few tokens of each other, only the cheapest is tried."""
    places = {0, len(strip.tokens), *wanted}
    cheapest: dict[int, int] = {}
    for place in range(1, len(strip.tokens)):
        if max(strip.tokens[place - 1], strip.tokens[place]) > 4 * grain:
            places.add(place)
        stretch = sums[place] // grain
        if strip.cost[place] <= strip.cost[cheapest.setdefault(stretch, place)]:
            cheapest[stretch] = place
    return sorted(places.union(cheapest.values()))


def _band_cost(least: int, most: int, sizes: ChunkSizes) -> float:
    """Half as much for a chunk that only may be outside the band."""
    miss = max(least - _LEEWAY - sizes.maximum, sizes.minimum - most)
    return _OUT_OF_BAND * (1 + miss / sizes.target if miss > 0 else 0.5)


def _cheapest(
    strip: Strip,
    sums: list[int],
    places: list[int],
    unchanged: dict[int, int],
    sizes: ChunkSizes,
    limit: int,
) -> list[int]:
    target, minimum, maximum = sizes.target, sizes.minimum + _LEEWAY, sizes.maximum
    # For each place passed: what the page costs up to it and with a cut there, and its offsets.
    passed = [(0, 0.0, strip.least_before[0], strip.most_before[0])]
    came_from = {}
    for end in places[1:]:
        reach = sums[end] + strip.after[end - 1]
        unchanged_start = unchanged.get(end)
        best, best_start = inf, passed[-1][0]
        for start, cost, least, most in reversed(passed):
            size = reach + most
            if size > limit:
                if sums[end] - sums[start] > limit:
                    break
                continue
            off = (size - target) / target
            cost += _OFF_TARGET * off * off
            if cost >= best and start != unchanged_start:
                continue
            if size > maximum or reach + least < minimum:
                cost += _band_cost(reach + least, size, sizes)
            if start == unchanged_start:
                cost -= _UNCHANGED
            if cost < best:
                best, best_start = cost, start
        came_from[end] = best_start
        if end < len(strip.tokens):
            so_far = (passed[-1][1] if best == inf else best) + strip.cost[end]
            least, most = strip.least_before[end], strip.most_before[end]
            passed.append((end, so_far, least - sums[end], most - sums[end]))
    cuts = [places[-1]]
    while cuts[-1]:
        cuts.append(came_from[cuts[-1]])
    return cuts[::-1]
