"""Applies the owner's corrections to the pages of a run, and records what they did."""

from collections.abc import Callable

from kbcrawler.content.corrections import Corrected, Corrections
from kbcrawler.content.model import Block, ExtractedPage, Selectors
from kbcrawler.store.candidate import Candidate
from kbcrawler.store.versions import Page, Version


class Corrector:
    """Corrects each page of a candidate. `previous` is the version that is being refreshed."""

    def __init__(
        self,
        corrections: Corrections,
        candidate: Candidate,
        previous: Version | None,
        pages: list[Page],
        load: Callable[[Page], ExtractedPage],
        selectors: Selectors,
    ) -> None:
        self._candidate = candidate
        self._labels = corrections.labels
        self._matched: set[str] = set()
        if corrections.facts:
            from kbcrawler.company.superseded import superseded_contacts

            pairs = superseded_contacts(candidate.version, pages, load, corrections, selectors)
            corrections = corrections.superseding(pairs)
            candidate.note(superseded=pairs)
        self._corrections = corrections

    def apply(self, page: ExtractedPage, blocks: list[Block]) -> Corrected:
        """Return the page and its cleaned blocks with every correction made."""
        corrected = self._corrections.apply(page, blocks)
        self._matched |= corrected.matched
        return corrected

    def finish(self) -> None:
        """Write into the candidate's notes what the owner should know, once every page is in."""
        unmatched = [label for label in self._labels if label not in self._matched]
        self._candidate.note(unmatched_corrections=unmatched)
