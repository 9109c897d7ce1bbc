"""Builds a version's company document from its pages: find, verify, merge, render."""

from collections import Counter
from collections.abc import Callable, Hashable
from dataclasses import dataclass, replace
from itertools import accumulate
from typing import Any

import msgspec

from kbcrawler.company.facts import (
    CONFIRMED_BY_OWNER,
    CONTACT_KINDS,
    CORRECTIONS_SOURCE,
    Dropped,
    Fact,
    Kind,
    Origin,
)
from kbcrawler.company.facts_file import read_facts, write_facts
from kbcrawler.company.found import Found, find_all
from kbcrawler.company.llm.verdicts import apply_verdicts, earlier_verdicts
from kbcrawler.company.merge import BY_OWNER, identity, merge
from kbcrawler.company.owner import (
    field_named,
    owner_name,
    with_line_edits,
    with_owner_facts,
    with_site_values,
)
from kbcrawler.company.reading.site import Site
from kbcrawler.company.rendering.document import Document, render
from kbcrawler.company.rendering.markup import Sheet
from kbcrawler.company.shape import section_of
from kbcrawler.company.sources import Sources, is_pointer, is_source
from kbcrawler.company.verify import NOT_ON_PAGE, verify
from kbcrawler.content.blocks import Selectors
from kbcrawler.content.chunk import DOCUMENT_SOURCE, EXTRA_PREFIX, Chunk, ChunkSizes
from kbcrawler.refine.chunking import chunk_markdown
from kbcrawler.refine.corrections import Corrections
from kbcrawler.store.versions import Version
from kbcrawler.text.lexicon import base_language, lexicon_for
from kbcrawler.text.normalize import tidy
from kbcrawler.text.words import word_count

MoreFacts = Callable[[Version, list[Fact]], list[Fact]]
_BRIEF_WORDS = 300


def section_records(
    document: Document, company: str, language: str | None, sizes: ChunkSizes
) -> list[Chunk]:
    """Chunk the sections for search. With no date or stock line, their ids are stable."""
    records: dict[str, Chunk] = {}
    for section, rows in document.sections.items():
        if text := "\n".join(row.text for row in rows if not row.stock).strip():
            markdown = f"## {section}\n\n{text}"
            chunks = chunk_markdown(
                markdown, DOCUMENT_SOURCE, company, sizes, kind="company", language=language
            )
            records |= {chunk.id: chunk for chunk in chunks}
    return list(records.values())


@dataclass(frozen=True)
class BuiltDocument:
    """The document, its facts.json, its sections as chunks, and notes for the run's report."""

    company: str
    markdown: str
    facts_json: str
    sections: list[Chunk]
    notes: dict[str, Any]


def build_document(
    version: Version,
    *,
    name: str | None,
    corrections: Corrections,
    partial: bool,
    previous: Version | None,
    more_facts: MoreFacts | None = None,
    selectors: Selectors | None = None,
    sizes: ChunkSizes | None = None,
    found: Found | None = None,
) -> BuiltDocument:
    """Build the company document and facts.json of a version.

    `found` are the site's facts, if the run has looked for them already. `more_facts` gets the
    verified facts. It returns those that a model judged, with their `verdict`, and the model's
    own, which are verified in turn.
    """
    sources = Sources(version, corrections, selectors)
    found = found or find_all(Site(sources)).located(sources)
    company = tidy(owner_name(corrections.facts) or name or "") or found.name.value
    is_named = found.name.evidence and found.name.value == company
    # Corrections and pipelines may have changed a page since its excerpt was taken.
    copied = [(x.kind is Kind.TOPIC_PAGE and sources.locate(x)) or x for x in found.facts]
    facts, dropped = verify([found.name] * bool(is_named) + copied, sources, company)

    facts = [_credited(fact) for fact in facts]
    offered = more_facts(version, list(facts)) if more_facts else []
    judged = earlier_verdicts(previous.facts) if previous else []
    judged = [fact for fact in judged if fact.verdict != CONFIRMED_BY_OWNER]
    facts, rejected = apply_verdicts(facts, [*judged, *(f for f in offered if f.verdict)])
    written = (replace(fact, origin=Origin.MODEL) for fact in offered if not fact.verdict)
    fresh, refused = verify(written, sources, company)
    still_true, gone = verify(_earlier_model_facts(previous, fresh), sources, company, is_new=False)

    before = msgspec.convert(version.notes.get("site_facts", ()), list[Fact])
    facts = with_site_values([*facts, *fresh, *still_true], before, corrections.lines)
    corrected = with_owner_facts(facts, corrections.facts)
    standing = set(corrected)
    overruled = [Dropped(x, BY_OWNER) for x in facts if not (x in standing or is_pointer(x))]
    warnings = list(version.notes.get("correction_warnings", ()))
    if version.notes.get("owner_facts", corrections.facts) != corrections.facts:
        warnings.append(
            "Your latest corrections are not in the chunks yet.\n    Run `kbcrawler rebuild`."
        )
    if found.failed:
        warnings.append(
            "A fault in kbcrawler kept these out of the company document: "
            f"{', '.join(dict.fromkeys(found.failed))}. The chunks are not affected."
        )
    facts, outranked = merge(corrected)
    facts, struck, unused = with_line_edits(facts, corrections.lines)
    unused = [edit for edit in unused if not corrections.has_reached_pages(edit)]
    warnings += [f"Your correction to {edit.label} no longer matches anything." for edit in unused]
    dropped += [
        *rejected,
        *refused,
        *gone,
        *overruled,
        *outranked,
        *struck,
        *_left_out(found, facts, sources),
    ]
    # facts.json lists what was dropped, and must not quote what a correction took off the pages.
    earlier = gone if sources.corrections.changes_text else []
    listed = [
        _with_true_quotes(entry, sources)
        for entry in dropped
        if entry not in earlier
        and not _is_removed(entry.fact, sources.corrections)
        and not _is_edited_out(entry)
    ]
    cues = lexicon_for(found.language)
    is_understood = cues.language == base_language(found.language)
    sheet = Sheet(company, version.source, facts, cues, is_understood, _is_brief(version))
    # An empty section must not then say that the site has nothing.
    document = render(sheet, generated=version.created, partial=partial or bool(found.failed))
    stated = {fact for row in document.rows for fact in row.facts}
    facts = [fact for fact in facts if fact.kind is not Kind.TOPIC_PAGE or fact in stated]
    notes = {
        "empty_sections": [str(section) for section in document.empty_sections],
        "unknown_fields": [key for key in corrections.facts if field_named(key) is None],
        "warnings": warnings,
    }
    return BuiltDocument(
        company,
        document.markdown,
        write_facts(company, version.source, facts, listed, document.rows),
        section_records(document, company, found.language, sizes or ChunkSizes.around()),
        notes | _counts(facts, listed),
    )


def _is_brief(version: Version) -> bool:
    """Tell whether a site has only a few paragraphs beside its legal pages."""
    pages = (x for x in version.pages() if is_source(x) and x.kind != "legal")
    lengths = accumulate(word_count(version.markdown(page)) for page in pages)
    return all(words <= _BRIEF_WORDS for words in lengths)


def _left_out(found: Found, facts: list[Fact], sources: Sources) -> list[Dropped]:
    """Each thing once, unless it is a contact that is stated from another place."""
    stated = {identity(fact) for fact in facts if fact.kind in CONTACT_KINDS}
    entries: dict[Hashable, Dropped] = {}
    for entry in found.left_out:
        thing = identity(entry.fact)
        if thing not in stated and sources.locate_left_out(entry.fact):
            value = "" if entry.fact.kind in CONTACT_KINDS else entry.fact.value
            entries.setdefault((thing, value, entry.reason), entry)
    return list(entries.values())


def _earlier_model_facts(previous: Version | None, fresh: list[Fact]) -> list[Fact]:
    """What a model found before stands, in the sections that none has written now."""
    rewritten = {section_of(fact) for fact in fresh}
    earlier = read_facts(previous.facts) if previous else []
    return [f for f in earlier if f.origin is Origin.MODEL and section_of(f) not in rewritten]


def _with_true_quotes(entry: Dropped, sources: Sources) -> Dropped:
    """A quote that its page lacks is not repeated in facts.json. The page is still named."""
    evidence = (
        x
        if x.source == CORRECTIONS_SOURCE
        or sources.quotes(x.source, x.quote)
        or sources.shows(x.source, x.quote)
        else replace(x, quote="")
        for x in entry.fact.evidence
    )
    return replace(entry, fact=replace(entry.fact, evidence=tuple(dict.fromkeys(evidence))))


def _is_edited_out(entry: Dropped) -> bool:
    """Code copied it from the HTML and the stored text lacks it, as when a pipeline redacts it."""
    return entry.fact.origin is Origin.SITE and entry.reason == NOT_ON_PAGE


def _is_removed(fact: Fact, corrections: Corrections) -> bool:
    text = "\n".join([*fact.texts, *(evidence.quote for evidence in fact.evidence)])
    return corrections.removes(text, fact.source)


def _credited(fact: Fact) -> Fact:
    """What code copied from one of the owner's files is the owner's word."""
    if fact.origin is Origin.SITE and fact.source.startswith(EXTRA_PREFIX):
        return replace(fact, origin=Origin.OWNER)
    return fact


def _counts(facts: list[Fact], dropped: list[Dropped]) -> dict[str, Any]:
    return {
        "facts": len(facts),
        "unconfirmed": sum(f.unconfirmed and f.kind is not Kind.TOPIC_PAGE for f in facts),
        "unanswered_faqs": sum(fact.kind is Kind.FAQ and not fact.value for fact in facts),
        "dropped": dict(Counter(entry.reason for entry in dropped)),
    }
