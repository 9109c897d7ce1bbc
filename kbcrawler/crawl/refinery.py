"""The six stages that turn a stored page into chunks of the candidate version."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace

import msgspec

from kbcrawler.config.options import Options
from kbcrawler.config.tuning import Tuning
from kbcrawler.content.blocks import ExtractedPage, to_markdown
from kbcrawler.content.chunk import Chunk, is_web_page
from kbcrawler.content.media_types import HTML
from kbcrawler.content.sections import Section, section_paths
from kbcrawler.crawl.corrector import Corrector
from kbcrawler.crawl.extractor import Extractor
from kbcrawler.refine.chunking import chunk_page
from kbcrawler.refine.cleaning import clean_page
from kbcrawler.refine.corrections import Corrections
from kbcrawler.refine.dedup import Deduplicator
from kbcrawler.refine.template import Template, learn_template
from kbcrawler.store.candidate import Candidate
from kbcrawler.store.versions import Page, Version


@dataclass
class Draft:
    page: Page
    content: ExtractedPage
    sections: list[Section] = field(default_factory=list)
    copies: list[str] = field(default_factory=list)

    def drop(self, reason: str, detail: str | None = None) -> None:
        self.page.dropped, self.page.detail = reason, detail
        self.content.blocks = []


class Refinery:
    """`previous` is the version whose template and cuts still hold, if any do."""

    def __init__(
        self,
        pages: list[Page],
        extractor: Extractor,
        options: Options,
        tuning: Tuning,
        corrections: Corrections,
        previous: Version | None,
        inputs: str,
    ) -> None:
        self.pages = pages
        self.exported = 0
        self.has_selected = False
        self._extractor = extractor
        self._languages = options.languages
        self._sizes = tuning.sizes
        self._previous = previous
        known = msgspec.msgpack.decode(previous.template, type=Template) if previous else None
        self._template = learn_template(self._distinct_pages, known)
        self.candidate = Candidate(
            extractor.store,
            source=options.start,
            template=msgspec.msgpack.encode(self._template),
            inputs=inputs,
        )
        self._duplicates = Deduplicator(tuning.near_duplicate_threshold, self.candidate.content_of)
        self.corrector = Corrector(
            corrections, self.candidate, previous, pages, extractor.load, options.selectors
        )

    def _distinct_pages(self) -> Iterator[ExtractedPage]:
        """One page under many addresses must not look like a template."""
        bodies = set()
        for page in sorted(self.pages, key=lambda page: page.sort_key):
            if page.media_type == HTML and page.body not in bodies:
                bodies.add(page.body)
                content = self._extractor.load(page)
                if self._is_wanted(content):
                    yield content

    def _is_wanted(self, content: ExtractedPage) -> bool:
        return not self._languages or content.language in (None, *self._languages)

    def extract(self, draft: Draft) -> None:
        draft.content = self._extractor.load(draft.page)
        self.has_selected |= draft.content.is_selected
        draft.page.extraction = self._extractor.key(draft.page)
        if draft.content.kind == "not-found":
            draft.drop("not found", "the page answers 200, and says that it does not exist")
        elif is_web_page(draft.page.url) and not self._is_wanted(draft.content):
            draft.drop("language", draft.content.language)

    def clean(self, draft: Draft) -> None:
        if draft.page.dropped:
            return
        blocks, empty = draft.content.blocks, None
        if draft.page.media_type == HTML:
            cleaned = clean_page(draft.content, self._template)
            blocks, empty = cleaned.blocks, cleaned.empty
            draft.content.title = cleaned.title or draft.content.title
        corrected = self.corrector.apply(draft.content, blocks)
        draft.content = replace(corrected.page, blocks=corrected.blocks)
        if empty or not corrected.blocks:
            draft.drop("empty", empty or "no text")

    def find_sections(self, draft: Draft) -> None:
        draft.sections = section_paths(draft.content.title, draft.content.blocks)

    def chunk(self, draft: Draft) -> list[Chunk]:
        if draft.page.dropped:
            return []
        before = self._previous and self._previous.page(draft.page.url)
        chunks, draft.page.cuts = chunk_page(
            draft.content, draft.sections, self._sizes, before.cuts if before else b""
        )
        for chunk in chunks:
            chunk.fetched = draft.page.fetched
        return chunks

    def deduplicate(self, draft: Draft, chunks: list[Chunk]) -> list[Chunk]:
        sifted = self._duplicates.sift(chunks, draft.content.blocks)
        draft.copies = sifted.copies
        return sifted.kept

    def export(self, draft: Draft, chunks: list[Chunk]) -> None:
        page, content = draft.page, draft.content
        page.title, page.description, page.kind = content.title, content.description, content.kind
        page.language, page.published = content.language, content.published
        if not chunks and not page.dropped:
            page.dropped = "duplicate" if draft.copies else "empty"
            page.detail = self.candidate.holder_of(draft.copies[0]) if draft.copies else "no text"
        self.candidate.add_page(page, to_markdown(content.blocks), chunks, draft.copies)
        self.exported += 1
