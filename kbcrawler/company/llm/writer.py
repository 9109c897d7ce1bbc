"""A model's part in one document: what it reads, what of that is kept, and what to report."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from kbcrawler.company.facts import Fact, Kind, Origin
from kbcrawler.company.llm.choice import choose
from kbcrawler.company.llm.passages import Passage, Selection, select
from kbcrawler.company.llm.reader import Reader, request_size
from kbcrawler.company.llm.replies import Replies
from kbcrawler.company.llm.statements import Services, as_fact
from kbcrawler.company.reading.site import Site
from kbcrawler.company.shape import Section, section_of
from kbcrawler.company.verify import fault
from kbcrawler.providers.llm import LanguageModel

_LISTED_URLS = 100
# A manual's examples of plans, people and steps are not facts about its publisher.
_FROM_MANUALS = (Section.OVERVIEW, Section.NOTES)


class Writer:
    """`earlier` are the last version's facts. They stand in for the pages that are not read."""

    def __init__(self, model: LanguageModel, site: Site, company: str, earlier: list[Fact]) -> None:
        self._model, self._site, self._company = model, site, company
        self._earlier = [fact for fact in earlier if fact.origin is Origin.MODEL]
        self._replies = Replies(site.version.store, model.name)
        self._selection: Selection = select(
            site,
            budget=model.settings.budget_tokens,
            size=request_size(model.settings.context_tokens),
        )
        self.error = ""
        self.dropped: Counter[str] = Counter()

    def unread(self) -> list[Passage]:
        return [p for p in self._selection.passages if self._replies.get(p) is None]

    def read(self, copied: list[Fact]) -> None:
        """The only step that calls the model."""
        services = [fact.subject for fact in copied if fact.kind is Kind.SERVICE]
        reader = Reader(self._model, self._replies, self._company, services)
        reader.read(self.unread())
        self.error = reader.error

    def facts(self, copied: list[Fact]) -> list[Fact]:
        """The best of those that hold, and all that do not, for the document to count."""
        sound, unsound, broken = [], [], set()
        services = Services(copied)
        for fact in self._offered(services):
            if not self._holds(fact):
                unsound.append(fact)
                if fact.kind is not Kind.STEP:
                    continue
                # Without one of its steps a process would be numbered wrongly.
                true = [e for e in fact.evidence if self._site.sources.quotes(e.source, e.quote)]
                process = fact.source, fact.group
                fact = replace(fact, value="", evidence=tuple(true))
                if not (fact.subject and self._holds(fact)):
                    broken.add(process)
                    continue
            if not self._site.is_manual or section_of(fact) in _FROM_MANUALS:
                sound.append(fact)
                if fact.kind is Kind.SERVICE:
                    services.add(fact)
        whole = [f for f in sound if f.kind is not Kind.STEP or (f.source, f.group) not in broken]
        self.dropped.update("part of a process with a dropped step" for _ in sound[len(whole) :])
        return [*choose(list(dict.fromkeys(whole)), copied), *dict.fromkeys(unsound)]

    def _holds(self, fact: Fact) -> bool:
        return fault(fact, self._site.sources, self._company) is None

    def _offered(self, services: Services) -> Iterator[Fact]:
        unread = {passage.page.url for passage in self.unread()}
        read = {passage.page.url for passage in self._selection.passages} - unread
        for passage in self._selection.passages:
            if (url := passage.page.url) in unread:
                yield from (fact for fact in self._earlier if fact.source == url)
            for statement in self._replies.get(passage) or ():
                if fact := as_fact(statement, passage, services):
                    yield fact
                else:
                    self.dropped["not a whole statement"] += 1
        yield from (fact for fact in self._earlier if fact.source not in read)

    def notes(self) -> dict[str, Any]:
        selection = self._selection
        unread = list(dict.fromkeys(passage.page.url for passage in self.unread()))
        return {
            "name": self._model.name,
            "pages_read": len({passage.page.url for passage in selection.passages}) - len(unread),
            "pages_unread": len(unread),
            "pages_left_out": dict(selection.left_out),
            "unread": unread[:_LISTED_URLS],
            "over_budget": selection.over_budget[:_LISTED_URLS],
            "error": self.error if unread else "",
        }
