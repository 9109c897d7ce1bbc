"""What a site's refreshes have shown about the places on its pages that keep changing."""

from typing import Self
from zlib import crc32

import msgspec

from kbcrawler.refine.noise import Noise, Suspect, letters, states_a_fact
from kbcrawler.store.database import Store

# At how many of the recent refreshes a place must have changed to be noise, this one included.
_CHANGES_NEEDED = {
    Noise.VIEW_COUNT: 1,
    Noise.LINK_ORDER: 1,
    Noise.COUNTER: 2,
    Noise.LINK_CHOICE: 2,
    Noise.ORDER: 3,
    Noise.TESTIMONIAL: 3,
}
# Fewer than a week of nightly refreshes, so that what changes weekly never counts twice.
_RECENT = 6
# A text that has stood for this many refreshes in a row is not rotating, and is published.
_SETTLED = 5
# A published quotation that has not come round in this many refreshes may have been withdrawn.
_WITHDRAWN = 30
# A place is forgotten after this many refreshes without a difference.
_FORGOTTEN = 60
_LARGEST_POOL = 2000


class _Place(msgspec.Struct, array_like=True):
    """The checksum of what a place last showed, and the refreshes that saw it and saw it change.

    `absent` counts the refreshes in a row at which it did not show the published text.
    """

    shown: int = 0
    seen: int = 0
    changed: list[int] = []
    absent: int = 0


class NoiseHistory(msgspec.Struct):
    """`pools` has checksums of the quotations seen in each kind of place, on any page."""

    refresh: int = 0
    places: dict[str, _Place] = {}
    pools: dict[str, list[int]] = {}

    @classmethod
    def next_refresh(cls, store: Store) -> Self:
        """Load the history, to judge one more refresh."""
        history = msgspec.convert(store.get("noise", {}), cls)
        history.refresh += 1
        return history

    def save(self, store: Store) -> None:
        oldest = self.refresh - _FORGOTTEN
        self.places = {key: place for key, place in self.places.items() if place.seen > oldest}
        store.set("noise", msgspec.to_builtins(self))

    def judge(self, suspects: dict[str, list[Suspect]]) -> set[str]:
        """Record each page's suspects, and return the URLs of the pages where all are noise."""
        quotations = [s for found in suspects.values() for s in found if _is_quotation(s)]
        for suspect in quotations:
            self._pool(suspect.place, suspect.old)
        noisy = set()
        for url, found in suspects.items():
            places = [self._observe(url, suspect, found[:n]) for n, suspect in enumerate(found)]
            if all(map(self._is_noise, found, places)):
                noisy.add(url)
        # Only now: a new text that one edit put on every page was not seen before.
        for suspect in quotations:
            self._pool(suspect.place, suspect.new)
        return noisy

    def _pool(self, place: str, texts: tuple[str, ...]) -> None:
        pool = self.pools.setdefault(place, [])
        pool += [checksum for checksum in map(_checksum, texts) if checksum not in pool]
        del pool[:-_LARGEST_POOL]

    def _observe(self, url: str, suspect: Suspect, above: list[Suspect]) -> _Place:
        number = sum(other.place == suspect.place for other in above)
        place = self.places.setdefault(f"{url} {suspect.place} {number}", _Place())
        shown = _checksum("".join(suspect.new))
        # With no suspect at the last refresh, the place showed what is published.
        was_published = place.seen < self.refresh - 1
        place.absent = 1 if was_published else place.absent % _WITHDRAWN + 1
        if place.shown != shown or was_published:
            place.changed = [*place.changed, self.refresh][-_RECENT:]
        place.shown, place.seen = shown, self.refresh
        return place

    def _is_noise(self, suspect: Suspect, place: _Place) -> bool:
        if suspect.kind == Noise.VIEW_COUNT:
            return True
        if self.refresh - place.changed[-1] + 1 >= _SETTLED:
            return False
        changes = sum(refresh > self.refresh - _RECENT for refresh in place.changed)
        if _is_quotation(suspect):
            if place.absent == _WITHDRAWN:
                return False
            pool = self.pools[suspect.place]
            unseen = [text for text in suspect.new if _checksum(text) not in pool]
            if not unseen:
                # A notice that is taken down again has come back too, but it is one of only two.
                return suspect.kind == Noise.TESTIMONIAL or (len(pool) > 2 and changes > 2)
            # A new review above the older ones is a feed, which has news.
            is_feed = len(suspect.new) > 1 and suspect.new[len(unseen) :][:1] == suspect.old[:1]
            if is_feed or any(map(states_a_fact, unseen)):
                return False
        return suspect.kind in _CHANGES_NEEDED and changes >= _CHANGES_NEEDED[suspect.kind]


def _is_quotation(suspect: Suspect) -> bool:
    return suspect.kind in (Noise.TESTIMONIAL, Noise.QUOTATION)


def _checksum(text: str) -> int:
    return crc32(letters(text).encode())
