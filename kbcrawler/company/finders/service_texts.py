"""What a service's card or page says that it is, includes and is for."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

from kbcrawler.company.facts import Fact, Kind
from kbcrawler.company.finders.money import MONEY
from kbcrawler.company.finders.overview import informative, names_company
from kbcrawler.company.finders.services import Service
from kbcrawler.company.reading.lines import Line
from kbcrawler.company.reading.outline import is_listed, is_statement, items, titled, unbulleted
from kbcrawler.company.reading.page import Reading
from kbcrawler.company.reading.site import Site
from kbcrawler.company.wording import sentences, stems, word_count

_DESCRIPTION_WORDS = 55
_MOST_ITEMS = 20

Said = tuple[str, Reading]


def _list_after(lines: list[Line]) -> list[Line]:
    start = next((n for n, line in enumerate(lines[:3]) if is_listed(line)), len(lines))
    end = next((n for n in range(start, len(lines)) if not is_listed(lines[n])), len(lines))
    return lines[start:end]


@dataclass(frozen=True)
class _Describer:
    """`shared` counts the pages that hold each text: what several hold describes none."""

    site: Site
    company: str
    shared: Counter[str]

    def facts(self, service: Service) -> Iterator[Fact]:
        name, evidence = service.name, service.mentions[0].evidence
        text, reading = self._on_card(service) or self._on_page(service) or ("", None)
        evidence += reading.cite(text) if reading else ()
        yield Fact(Kind.SERVICE, text, name, evidence=evidence, unconfirmed=service.is_guess)
        if included := self._included(service):
            lines = [x for x in included[0] if not self.site.cues.within("boilerplate", x.text)]
            for line in lines[:_MOST_ITEMS]:
                item = unbulleted(line.text).rstrip(",;")
                yield Fact(Kind.SERVICE_ITEM, item, name, evidence=included[1].cite(line))
        for kind, found in (
            (Kind.SERVICE_AUDIENCE, self._audience(service)),
            (Kind.SERVICE_DIFFERENTIATOR, self._differentiator(service)),
        ):
            if found and found[0] not in text:
                yield Fact(kind, found[0], name, evidence=found[1].cite(found[0]))

    def _describes(self, text: str) -> bool:
        cues = self.site.cues
        is_price = bool(MONEY.search(text)) or cues.within("charges", " ".join(text.split()[:3]))
        is_filler = cues.within("placeholder", text) or cues.within("contact_call", text)
        return word_count(text) >= 4 and not is_price and not is_filler

    def _on_card(self, service: Service) -> Said | None:
        for mention in service.mentions:
            for line in mention.body[:4]:
                is_whole = not line.text.endswith(("..", "…", ":")) and not line.is_title
                text = informative(line.text, self.site, _DESCRIPTION_WORDS, 2)
                if mention.reading and is_whole and not is_listed(line) and self._describes(text):
                    return text, mention.reading
        return None

    def _fit(self, text: str, name: str) -> float:
        """Best is a sentence that names the service and says what it is, or what "we" do."""
        cues, first = self.site.cues, sentences(text)[0]
        start = " ".join(first.split()[:10])
        names_it = len(stems(name) & stems(first)) / max(1, len(stems(name)))
        is_ours = cues.within("we", first) or names_company(first, self.company, self.site)
        defines = bool(cues.pattern("is_a").search(start)) and bool(stems(name) & stems(start))
        return 2 * names_it + 1.5 * is_ours + 1.5 * defines - 2 * cues.opens("conditional", first)

    def _on_page(self, service: Service) -> Said | None:
        """One of the page's first paragraphs, or a later sentence on what "we" do about it."""
        if not (page := service.reading):
            return None
        name, cues = stems(service.name), self.site.cues
        prose = [x.text for x in page.content if x.is_prose and not (is_listed(x) or x.is_link)]
        prose = [
            x for x in prose if x[0] not in '"“' and (self.shared[x] < 2 or self._opens(name, x))
        ]
        own = page.description if self.shared[page.description] < 2 else ""
        costs = {text: 0.5 * n for n, text in enumerate((*prose[:1], own, *prose[1:5]))}
        for text in (sentence for paragraph in prose[:15] for sentence in sentences(paragraph)):
            start = " ".join(text.split()[:10])
            if (
                name & stems(text)
                and cues.within("we", start)
                and cues.pattern("does").search(start)
            ):
                costs.setdefault(text, 1)
        texts = {
            informative(x, self.site, _DESCRIPTION_WORDS, 2): cost for x, cost in costs.items()
        }
        fits = {
            x: self._fit(x, service.name) - cost for x, cost in texts.items() if self._describes(x)
        }
        return (max(fits, key=lambda text: fits[text]), page) if fits else None

    def _opens(self, name: set[str], text: str) -> bool:
        return bool(name) and name <= stems(" ".join(text.split()[: len(name) + 2]))

    def _included(self, service: Service) -> tuple[list[Line], Reading] | None:
        """A list that the service's page introduces as what is included, or one on its card."""
        cues = self.site.cues
        if page := service.reading:
            for cue in ("includes_title", "we_do"):
                for _, section in titled(page, cue, cues):
                    titles = [x.title for x in items(section, page, cues, 3)]
                    if len(listed := _list_after(section) or titles) > 1:
                        return listed, page
            for line in page.content:
                last = sentences(line.text)[-1]
                introduces = last.endswith(":") and cues.within("we_do", last)
                if introduces and len(listed := _list_after(page.lines[line.index + 1 :][:40])) > 1:
                    return listed, page
        for mention in service.mentions:
            if mention.reading and len(listed := [x for x in mention.body if is_listed(x)]) > 1:
                return listed, mention.reading
        return None

    def _sentences_with(self, cue: str, service: Service) -> Iterator[Said]:
        cues = self.site.cues
        sources = [(m.body, m.reading) for m in service.mentions if m.reading]
        sources += [(service.reading.content, service.reading)] if service.reading else []
        for lines, reading in sources:
            for line in lines:
                if (
                    self.shared[line.text] < 3
                    and cues.within(cue, line.text)
                    and is_statement(line, cues)
                ):
                    texts = (x for x in sentences(line.text) if word_count(x) <= 40)
                    yield from ((text, reading) for text in texts if cues.within(cue, text))

    def _audience(self, service: Service) -> Said | None:
        cues = self.site.cues
        if page := service.reading:
            for _, section in titled(page, "audience_title", cues):
                prose = [line.text for line in section[:1] if is_statement(line, cues)]
                if prose and (text := informative(prose[0], self.site, 40, 1)):
                    return text, page
        found = self._sentences_with("audience", service)
        return next(
            (x for x in found if cues.within("customers", cues.after("audience", x[0], 4))), None
        )

    def _differentiator(self, service: Service) -> Said | None:
        for text, reading in self._sentences_with("differentiator", service):
            if self.site.cues.within("we", text) or names_company(text, self.company, self.site):
                return text, reading
        return None


def describe_services(services: list[Service], site: Site, company: str) -> Iterator[Fact]:
    pages = {*site.pages, *(service.reading for service in services if service.reading)}
    shared = Counter(text for x in pages for text in {x.description, *(y.text for y in x.content)})
    shared.update(line.text for s in services for m in s.mentions for line in m.body)
    describer = _Describer(site, company, shared)
    for service in services:
        yield from describer.facts(service)
