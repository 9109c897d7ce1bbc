"""Each service once, with what its card or its page says of it."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

from kbcrawler.company.facts import Fact, Kind
from kbcrawler.company.finders import service_names as names
from kbcrawler.company.finders.money import sums
from kbcrawler.company.finders.overview import informative
from kbcrawler.company.finders.prices import Priced
from kbcrawler.company.finders.service_names import Mention
from kbcrawler.company.reading.lines import Line
from kbcrawler.company.reading.outline import is_listed, is_statement, items, titled, unbulleted
from kbcrawler.company.reading.page import Reading
from kbcrawler.company.reading.site import Site
from kbcrawler.company.wording import fold, sentences, word_count

MAX_SERVICES = 60
_DESCRIPTION_WORDS = 55
_MOST_ITEMS = 12


@dataclass
class Service:
    mentions: list[Mention]
    name: str
    reading: Reading | None = None


def _mentions(site: Site) -> Iterator[Mention]:
    """The surest names first."""
    pages = site.about("services")
    in_menus = list(names.from_menus(site, site.home)) if site.home else []
    own_pages = {mention.page.url for mention in in_menus if mention.page}
    for reading in pages:
        is_one = reading.url in own_pages
        yield from (
            names.from_section(site, reading) if is_one else names.from_services_page(site, reading)
        )
    if site.home:
        yield from in_menus
        yield from names.from_section(site, site.home)
        yield from names.from_schema(site, site.home)


def _add(services: list[Service], mention: Mention, site: Site) -> None:
    for service in services:
        if any(names.same_service(known, mention, site) for known in service.mentions):
            service.mentions.append(mention)
            break
    else:
        if len(services) == MAX_SERVICES:
            return
        services.append(service := Service([mention], mention.name))
    if mention.page and not service.reading:
        service.reading = site.open(mention.page)


def list_services(site: Site) -> list[Service]:
    services: list[Service] = []
    for mention in _mentions(site):
        _add(services, mention, site)
    below = [page for topics, pages in site.folders if "services" in topics for page in pages]
    below += [page for s in services if s.reading for page in site.children(s.reading.url)]
    for mention in names.from_pages(site, below[:MAX_SERVICES]):
        _add(services, mention, site)
    if not services:
        for reading in site.about("about"):
            for mention in names.from_section(site, reading):
                _add(services, mention, site)
    return services


def plans_as_services(offers: list[Priced], site: Site) -> list[Service]:
    """A company that lists no services sells its plans."""
    services: list[Service] = []
    for priced in offers:
        if priced.offer.is_plan:
            offer, reading = priced.offer, priced.reading
            links = offer.lines[-1].links
            page = site.target(reading, links[0]) if links else None
            evidence = reading.cite(offer.name)
            _add(services, Mention(offer.name, evidence, page, reading, offer.features), site)
    return services


def _stems(text: str) -> set[str]:
    return {word[:7] for word in fold(text).split() if len(word) > 3}


def _description(service: Service, site: Site, shared: Counter[str]) -> tuple[str, Reading] | None:
    """A card's text, or else the first that the service's page says of it and of no other."""
    texts: list[tuple[str, Reading]] = []
    for mention in service.mentions:
        prose = [x for x in mention.body[:4] if is_statement(x, site.cues) or _is_blurb(x, site)]
        texts += [(line.text, mention.reading) for line in prose[:1] if mention.reading]
    if page := service.reading:
        prose = [
            line.text for line in page.content if is_statement(line, site.cues) and not line.is_link
        ]
        own = [text for text in (*prose[:4], page.description) if text and shared[text] < 2]
        own.sort(key=lambda text: not _stems(service.name) & _stems(sentences(text)[0]))
        texts += [(text, page) for text in own]
    said = ((informative(text, site, _DESCRIPTION_WORDS, 2), at) for text, at in texts)
    return next(((text, at) for text, at in said if word_count(text) >= 4), None)


def _is_blurb(line: Line, site: Site) -> bool:
    is_whole = (
        not line.text.endswith(("..", "…", ":")) and not line.is_title and not is_listed(line)
    )
    return (
        is_whole
        and line.words >= 5
        and not site.cues.within("placeholder", line.text)
        and not sums(line.text)
    )


def _list_after(lines: list[Line]) -> list[Line]:
    start = next((n for n, line in enumerate(lines[:3]) if is_listed(line)), len(lines))
    end = next((n for n in range(start, len(lines)) if not is_listed(lines[n])), len(lines))
    return lines[start:end]


def _included(service: Service, site: Site) -> tuple[list[Line], Reading] | None:
    """A list on the service's card, or one that its page introduces as what is included."""
    cues = site.cues
    if page := service.reading:
        for _, section in titled(page, "includes_title", cues):
            listed = _list_after(section) or [
                x.title for x in items(section, page, cues, 3) if x.title.is_title
            ]
            if len(listed) > 1:
                return listed, page
        for line in page.content:
            last = sentences(line.text)[-1]
            if last.endswith(":") and cues.within("we_do", last):
                if len(listed := _list_after(page.lines[line.index + 1 :][:40])) > 1:
                    return listed, page
    for mention in service.mentions:
        if mention.reading and len(listed := [x for x in mention.body if is_listed(x)]) > 1:
            return listed, mention.reading
    return None


def _sentence_with(cue: str, service: Service, site: Site) -> tuple[str, Reading] | None:
    sources = [(m.body, m.reading) for m in service.mentions if m.reading]
    sources += [(service.reading.content, service.reading)] if service.reading else []
    for lines, reading in sources:
        for line in lines:
            if site.cues.within(cue, line.text) and is_statement(line, site.cues):
                for text in sentences(line.text):
                    if site.cues.within(cue, text) and word_count(text) <= 40:
                        return text, reading
    return None


def _facts(service: Service, site: Site, shared: Counter[str]) -> Iterator[Fact]:
    name, evidence = service.name, service.mentions[0].evidence
    text, reading = _description(service, site, shared) or ("", None)
    yield Fact(
        Kind.SERVICE, text, name, evidence=evidence + (reading.cite(text) if reading else ())
    )
    if included := _included(service, site):
        for line in [x for x in included[0] if not site.cues.within("boilerplate", x.text)][
            :_MOST_ITEMS
        ]:
            item = unbulleted(line.text).rstrip(",;")
            yield Fact(Kind.SERVICE_ITEM, item, name, evidence=included[1].cite(line))
    for kind, cue in (
        (Kind.SERVICE_AUDIENCE, "audience"),
        (Kind.SERVICE_DIFFERENTIATOR, "differentiator"),
    ):
        if (found := _sentence_with(cue, service, site)) and found[0] not in text:
            yield Fact(kind, found[0], name, evidence=found[1].cite(found[0]))


def describe_services(services: list[Service], site: Site) -> Iterator[Fact]:
    pages = {*site.pages, *(service.reading for service in services if service.reading)}
    shared = Counter(text for x in pages for text in {x.description, *(y.text for y in x.content)})
    for service in services:
        yield from _facts(service, site, shared)
