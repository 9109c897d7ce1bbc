"""What to ask the client for, because the site does not say it or says it two ways."""

from collections import defaultdict
from collections.abc import Hashable, Iterator

from kbcrawler.company.audit.findings import Finding, Level, cited
from kbcrawler.company.facts import Fact, Kind
from kbcrawler.company.shape import LABELS, Section, section_of
from kbcrawler.content.chunk import EXTRA_PREFIX
from kbcrawler.content.media_types import CSV, WORKBOOKS
from kbcrawler.documents.faq_sheet import unanswered_questions
from kbcrawler.store.versions import Version
from kbcrawler.text.normalize import fold


def questions(facts: list[Fact], empty: list[str]) -> Iterator[Finding]:
    for section in empty:
        yield Finding(Level.ASK, section, "Material for this section: no facts were found.")
    kinds = {fact.kind for fact in facts}
    wanted = [LABELS[kind] for kind in (Kind.EMAIL, Kind.PHONE, Kind.ADDRESS) if kind not in kinds]
    is_owners = any(f.kind is Kind.SECTION and f.group == Section.CONTACT for f in facts)
    if wanted and Section.CONTACT not in empty and not is_owners:
        yield Finding(Level.ASK, Section.CONTACT, f"Not found on the site: {', '.join(wanted)}.")
    rivals: dict[Hashable, list[Fact]] = defaultdict(list)
    for fact in facts:
        if fact.kind is Kind.FAQ and not fact.value:
            message = f"The answer to {cited(fact.subject)} ({fact.source})."
            yield Finding(Level.ASK, Section.FAQS, message)
        elif fact.unconfirmed:
            rivals[fact.kind, fold(fact.subject) * (fact.kind not in LABELS)].append(fact)
    for first, *others in rivals.values():
        name = LABELS.get(first.kind) or first.subject
        sides = " or ".join(f"{cited(f.value or f.subject)} ({f.source})" for f in (first, *others))
        start = "Which is right, as pages disagree" if others else "Whether this is right"
        yield Finding(Level.ASK, section_of(first), f"{start}. {name}: {sides}.")


def open_questions(version: Version) -> Iterator[Finding]:
    """The rows of the owner's spreadsheets that have no answer yet."""
    for page in version.pages():
        if page.media_type in (CSV, *WORKBOOKS) and page.url.startswith(EXTRA_PREFIX):
            for question in unanswered_questions(version.store.blob(page.body), page.url):
                message = f"The answer to {cited(question)} ({page.url})."
                yield Finding(Level.ASK, Section.FAQS, message)
