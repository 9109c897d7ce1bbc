"""Finds what a service's card or page says that it is, includes and is for.

A label such as "What it is" is a claim. A text gets one only if its place or its own words show
it. Any other text of the service is quoted with no label, and a list under its own lead-in.
"""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import groupby, pairwise, takewhile

from kbcrawler.company.facts import UNLABELLED, Evidence, Fact, Kind
from kbcrawler.company.finders.overview import (
    informative,
    is_signed,
    names_company,
    stands_alone,
    uncut,
)
from kbcrawler.company.finders.service_candidates import Service
from kbcrawler.company.finders.service_lists import Mention
from kbcrawler.company.reading.outline import (
    is_excluded,
    is_listed,
    is_statement,
    is_testimonial,
    main_list,
    titled,
    unbroken,
    unbulleted,
)
from kbcrawler.company.reading.page import Reading
from kbcrawler.company.reading.site import Site
from kbcrawler.html.layout import Line
from kbcrawler.text.money import money_pattern, price_sums
from kbcrawler.text.normalize import fold
from kbcrawler.text.sentences import is_question, sentences
from kbcrawler.text.words import negations, share_of_name, stems, word_count

_DESCRIPTION_WORDS = 55
_MOST_ITEMS = 20
_MOST_PARAGRAPHS = 15
_START_WORDS = 14
# With so few paragraphs, a page has no room for a hook.
_SHORT_PAGE = 2
_SUBTITLE_WORDS = 20
_CARD_LINES = 5
# A meta description of so few words is a second title, or a row of keywords.
_KEYWORDS = 10
# So few words with a "we" or a "you" leave no room to say what a thing is.
_HOOK_WORDS = 7
# A text names a service if it has more than this share of its name.
_NAMED = 0.7
# A text is about a service if it has more than this share of its name.
_ABOUT = 0.4
# A card's features are phrases of at most this many words.
_FEATURE_WORDS = 6
_LEAD_IN_WORDS = 25
_SUBJECT_WORDS = 4
# A list that is titled as included starts within this many lines of the title.
_LIST_REACH = 3
# A card with more prose than this is an article, which may open with anything.
_CARD_WORDS = 70
# An item of a numbered list, a date, a measurement or a phone number.
_FIGURES = re.compile(r"^\d+[.)x×]\S|^\d+[.)] |^\W*\w+\W+\d[\d /-]{7}")
_SQUARES = "■□◆◇・ "


@dataclass(frozen=True)
class _Said:
    """A text and its page. `is_sure` says that it is known to describe the service."""

    text: str
    reading: Reading
    is_sure: bool = True


@dataclass(frozen=True)
class _List:
    """`group` is the site's lead-in, UNLABELLED, or "" if the items are what is included."""

    items: list[Line]
    reading: Reading
    group: str


def _lists(lines: list[Line]) -> Iterator[list[Line]]:
    """Each unbroken run of list items."""
    runs = (list(run) for listed, run in groupby(lines, is_listed) if listed)
    return (run for run in runs if run[1:])


def _is_menu(items: list[Line]) -> bool:
    """Links, or names that each have the same button beside them."""
    return all(x.is_link for x in items) or len({x.text for x in items}) < len(items)


def _lead_in(items: list[Line], reading: Reading) -> str:
    """The title right above a list, or the sentence that runs into it."""
    above = reading.lines[max(0, items[0].index - 1)]
    is_lead = above.is_title or above.text.endswith((":", "："))
    text = sentences(above.text)[-1]
    return text if is_lead and word_count(text) <= _LEAD_IN_WORDS and not price_sums(text) else ""


def _is_bullet(line: Line, card: Mention) -> bool:
    """Whether it is an item of a list in the card. The card may be a list's item itself."""
    item = next((box for box in line.box.lineage() if box.tag == "li"), None)
    is_card = item and isinstance(card.quote, Line) and item.holds(card.quote)
    return unbulleted(line.text) != line.text or (is_listed(line) and not is_card)


def _own_lines(card: Mention) -> list[Line]:
    """A card's lines, up to the first of many subheadings or prices, which are about its parts."""
    headings = [n for n, x in enumerate(card.body) if x.level and not is_question(x.text)]
    prices = [n for n, line in enumerate(card.body) if price_sums(line.text)]
    return card.body[: min((x[0] for x in (headings, prices) if x[2:]), default=None)]


def _is_peer(line: Line, card: Mention) -> bool:
    """Whether it is one of a row of such lines, such as a list's item or a price list's."""
    others = [x for x in (card.quote, *card.body) if isinstance(x, Line) and x is not line]
    alike = [x for x in others if (x.style, x.box.depth) == (line.style, line.box.depth)]
    return card.quote in alike or sum(not x.is_prose for x in alike) > 1


def _restates(text: str, name: str) -> bool:
    """Whether it is little more than the name, as a subheading is."""
    return fold(name) in fold(text) and word_count(text) <= word_count(name) + 2


def _is_slogan(text: str) -> bool:
    return all(sentence.endswith(("!", "！")) for sentence in sentences(text))


def _is_excerpt(page: Reading) -> bool:
    """Whether the page's description only strings its first lines together."""
    joined = (fold(f"{a.text} {b.text}")[:40] for a, b in pairwise(page.content[:10]) if a.is_title)
    return fold(page.description).startswith(tuple(joined))


def _introduction(page: Reading, name: str) -> Iterator[Line]:
    """A page's lines before its prices and its parts. One title that lacks the name is a slogan."""
    others = 0
    for line in page.content:
        others += line.is_title and not share_of_name(name, line.text)
        if others > 1 or "pricing" in page.topics or price_sums(line.text):
            return
        yield line


def _subtitles(page: Reading, *, is_short: bool) -> Iterator[str]:
    """Yield the short line below the main heading, or on a short page the line below each."""
    for title, line in pairwise(page.content):
        if title.level and (is_short or (title.level == 1 and line.words <= _SUBTITLE_WORDS)):
            yield line.text


@dataclass(frozen=True)
class _Describer:
    """`shared` counts the pages that hold each text: what several hold describes none."""

    site: Site
    company: str
    shared: Counter[str]

    def description(self, service: Service) -> _Said | None:
        """Return the first text that is known to describe the service, or else its first text."""
        first = None
        for find in (self._on_cards, self._on_page, self._on_unlisted_card):
            for said in find(service):
                if said.is_sure:
                    return said
                first = first or said
        return first

    def facts(self, service: Service, said: _Said | None) -> Iterator[Fact]:
        """Yield the service with its description, then its list, audience and differentiator."""
        name, text = service.name, said.text if said else ""
        evidence = service.evidence + (said.reading.cite(text) if said else ())
        quotes = self.site.sources.quotes
        # With no description, the document links to the page that is cited first. And a menu or a
        # page of teasers has no stored text that could bear the name out.
        is_cited = said and all(quotes(x.source, x.quote) for x in service.evidence)
        if (page := service.page) and not is_cited and quotes(page.url, name):
            evidence = (Evidence(page.url, name), *evidence)
        group = UNLABELLED if said and not said.is_sure else ""
        fact = Fact(Kind.SERVICE, text, name, group=group, evidence=evidence)
        yield fact.doubted("the site does not call it a service") if service.is_guess else fact
        lists = [*self._page_lists(service), *self._card_lists(service)]
        lists = [x for x in lists if sum(map(self._is_item, x.items)) > 1]
        if best := min(lists, key=lambda x: bool(x.group), default=None):
            for line in list(filter(self._is_item, best.items))[:_MOST_ITEMS]:
                if item := unbulleted(unbroken(line, best.reading)).lstrip(_SQUARES).rstrip(",;"):
                    evidence = best.reading.cite(item)
                    yield Fact(Kind.SERVICE_ITEM, item, name, group=best.group, evidence=evidence)
        for kind, found in (
            (Kind.SERVICE_AUDIENCE, self._audience(service)),
            (Kind.SERVICE_DIFFERENTIATOR, self._differentiator(service)),
        ):
            if found and found.text not in text:
                yield Fact(kind, found.text, name, evidence=found.reading.cite(found.text))

    def _is_item(self, line: Line) -> bool:
        cues, text = self.site.cues, line.text
        is_filler = cues.contains("boilerplate", text) or cues.starts("and_more", text)
        is_other = is_filler or is_excluded(line) or price_sums(text)
        return any(map(str.isalpha, text)) and not is_other

    def _opening(self, text: str) -> str:
        """A text's first sentences, if they can stand alone and are no price or invitation."""
        cues, text = self.site.cues, informative(text, self.site, _DESCRIPTION_WORDS, 2)
        start = " ".join(text.split()[:3])
        is_price = money_pattern().search(text) or cues.contains("charges", start)
        is_whole = word_count(text) >= 4 and not text[0].islower() and " > " not in text
        is_other = is_price or cues.contains("contact_call", text) or _FIGURES.match(text)
        return text if is_whole and not is_other and stands_alone(text, self.site) else ""

    def _on_cards(self, service: Service) -> Iterator[_Said]:
        """A card opens with its description. A long section may open with a hook."""
        for mention in service.mentions:
            body = _own_lines(mention)
            prose = [x.words for x in body if x.is_prose and not _is_bullet(x, mention)]
            # Of two paragraphs, the first may only lead up to the second.
            is_brief = len(prose) <= 1 and sum(prose) <= _CARD_WORDS
            for n, line in enumerate(body[:4]):
                # A short line is a caption only right below the name, in a style of its own.
                is_caption = not n and not line.is_title and not _is_peer(line, mention)
                is_caption &= not any(x.text[0].islower() for x in body[1:2])  # it runs on
                is_caption &= not _restates(line.text, service.name)
                is_text = (line.is_prose or is_caption) and not _is_bullet(line, mention)
                if is_text and (text := self._opening(line.text)):
                    has_turned = any(x.is_prose for x in body[:n]) or any(
                        x.level for x in body[1:n]
                    )
                    is_summary = is_brief and not (has_turned or self._is_hook(text, service.name))
                    is_sure = is_summary or self._is_telling(text, service.name)
                    yield _Said(text, mention.reading, is_sure)
                    break

    def _is_hook(self, text: str, name: str) -> bool:
        """Whether it is a slogan, opens with the reader or a condition, or only speaks to them."""
        cues = self.site.cues
        is_to_reader = cues.starts("first_person", text) and not cues.starts("we", text)
        is_brief = word_count(text) <= _HOOK_WORDS and cues.contains("first_person", text)
        leads_up = is_to_reader or cues.starts("conditional", text)
        return _is_slogan(text) or leads_up or (is_brief and not share_of_name(name, text))

    def _is_telling(self, text: str, name: str) -> bool:
        """Whether it defines the service or says that we provide it. To name it is not enough."""
        return bool(self._fit(sentences(text)[0], name) and share_of_name(name, text))

    def _fit(self, sentence: str, name: str) -> float:
        """Above 0 if the service is its subject and it defines that, or "we" do it."""
        cues, start = self.site.cues, " ".join(sentence.split()[:_START_WORDS])
        verbs = [x for cue in ("is_a", "does", "means") if (x := cues.pattern(cue).search(start))]
        if not verbs or cues.starts("conditional", sentence):
            return 0
        subject = start[: min(verb.start() for verb in verbs)]
        is_ours = cues.contains("we", start) or names_company(subject, self.company, self.site)
        is_defined = share_of_name(name, subject) > _NAMED and not cues.contains("praise", start)
        does = is_ours and cues.pattern("does").search(start)
        return 1.5 + 2 * share_of_name(name, sentence) if is_defined or does else 0

    def _on_page(self, service: Service) -> Iterator[_Said]:
        """A long page opens with a hook, so a sentence must show that it describes the service."""
        if not (page := service.reading):
            return
        name = service.name
        content = takewhile(self._precedes_reviews, page.content)
        lines = [x for x in content if x.is_prose and not (is_listed(x) or is_testimonial(x))]
        prose = [x.text for x in lines if not x.is_link and not is_signed(x, page)]
        prose = [x for x in prose if self.shared[x] < 2 or self._opens(stems(name), x)]
        is_own = self.shared[page.description] < 2 and not _is_excerpt(page)
        own = uncut(page.description) * (is_own and word_count(page.description) > _KEYWORDS)
        summaries = {own} if share_of_name(name, own) > _ABOUT else set()
        summaries.update(_subtitles(page, is_short=len(prose) <= _SHORT_PAGE))
        fits: dict[str, float] = {}
        for n, paragraph in enumerate((*prose[:1], own, *prose[1:_MOST_PARAGRAPHS])):
            parts = sentences(paragraph)
            for at, sentence in enumerate(parts):
                text = self._opening(" ".join(parts[at:]))
                is_early = not at and (not n or (n < 3 and share_of_name(name, text)))
                is_on_topic = is_early or share_of_name(name, sentence) > _NAMED
                is_summary = paragraph in summaries or (n < 3 and self._opens(stems(name), text))
                fit = self._fit(sentence, name) or (not at and is_summary)
                if text and fit and (is_on_topic or (paragraph in summaries and n < 3)):
                    fits.setdefault(text, fit - 0.3 * min(n + at, 4))
        if fits:
            best = max(fits, key=lambda text: fits[text])
            # The start of a longer paragraph, or a word on the company, may be about anything.
            is_whole = best in summaries and not self._is_hook(best, name)
            yield _Said(best, page, is_whole or best in own or self._is_telling(best, name))
        for line in _introduction(page, name):
            if line.text in prose[:_SHORT_PAGE] and (text := self._opening(line.text)):
                yield _Said(text, page, is_sure=False)

    def _on_unlisted_card(self, service: Service) -> Iterator[_Said]:
        """A menu may name the services, whose cards stand under a title that does not say so."""
        for page in self.site.about("services", "home"):
            for title, line in pairwise(page.content):
                if title.is_title and line.is_prose and fold(title.text) == fold(service.name):
                    card = next(box for box in title.box.lineage() if box.holds(line))
                    text = "" if is_listed(line) else self._opening(line.text)
                    if card.end - card.start <= _CARD_LINES and text:
                        is_hook = self._is_hook(text, service.name)
                        is_last = not any(x.is_prose for x in page.lines[line.index + 1 : card.end])
                        is_summary = is_last and line.words <= _CARD_WORDS and not is_hook
                        yield _Said(text, page, is_summary or self._is_telling(text, service.name))

    def _precedes_reviews(self, line: Line) -> bool:
        return not (line.level and self.site.cues.equals("visitors_title", line.text))

    def _opens(self, name: set[str], text: str) -> bool:
        return bool(name) and name <= stems(" ".join(text.split()[: len(name) + 2]))

    def _says_included(self, lead: str) -> bool:
        cues = self.site.cues
        is_said = cues.contains("includes_title", lead) or cues.contains("we_do", lead)
        return is_said and not negations(lead, cues)

    def _page_lists(self, service: Service) -> Iterator[_List]:
        """The lists that the service's page introduces as what is included."""
        if not (page := service.reading):
            return
        cues, found = self.site.cues, []
        for title, lines in (x for y in ("includes_title", "we_do") for x in titled(page, y, cues)):
            near = [x for x in _lists(lines) if x[0].index - title.index <= _LIST_REACH]
            cards = (x.title for x in main_list(lines, page, cues, 3))
            items = near[0] if near else [x for x in cards if not x.text.islower()]
            if items and self._says_included(title.text) and title.level != 1:
                # Under a subheading, they are a part of what is included, or something else.
                between = [x.text for x in lines if x.level and x.index < items[0].index]
                lead = (_lead_in(items, page) if near else "") or "".join(between[-1:])
                found.append(_List(items, page, "" if self._says_included(lead) else lead))
        for items in _lists(page.content):
            if self._says_included(lead := _lead_in(items, page)):
                # "Symptoms include:" has the word too, so a sentence is quoted unless we speak.
                found.append(_List(items, page, "" if cues.contains("we_do", lead) else lead))
        yield from (x for x in found if not all(self.shared[y.text] > 2 for y in x.items))

    def _card_lists(self, service: Service) -> Iterator[_List]:
        """A card's list is of what is included if the card says so, or is a plan or a summary."""
        for card in service.mentions:
            body = _own_lines(card)
            for items in _lists(body):
                before = body[: body.index(items[0])]
                lead = _lead_in(items, card.reading) if before else ""
                is_plan = any(price_sums(x.text) for x in body if not is_listed(x))
                is_terse = all(map(self._is_feature, items))
                told = sum(x.is_prose for x in before)
                # In the middle of a text, a list belongs to the sentence before it.
                is_last = not any(x.is_prose for x in body[len(before) + len(items) :])
                is_features = told <= 1 if is_plan else told == 1 and is_terse and is_last
                if self._says_included(lead) or (
                    is_features and not lead and card.listing.mentions[1:]
                ):
                    yield _List(items, card.reading, "")
                elif not _is_menu(items) and (lead or not before[1:]):
                    # Further down, a list with no lead-in may be about anything.
                    yield _List(items, card.reading, lead or UNLABELLED)

    def _is_feature(self, line: Line) -> bool:
        """A short phrase that is no term ("Up to 18 months") and no boast."""
        is_boast = any(self.site.cues.contains(cue, line.text) for cue in ("benefit", "praise"))
        is_term = any(map(str.isdigit, line.text)) or line.text[-1] == "."
        return line.words <= _FEATURE_WORDS and not (is_boast or is_term)

    def _sentences_with(self, cue: str, service: Service) -> Iterator[_Said]:
        cues = self.site.cues
        sources = [(m.body, m.reading) for m in service.mentions if m.reading]
        sources += [(service.reading.content, service.reading)] if service.reading else []
        for lines, reading in sources:
            for line in lines:
                if (
                    self.shared[line.text] < 3
                    and cues.contains(cue, line.text)
                    and is_statement(line, cues)
                ):
                    texts = (x for x in sentences(line.text) if word_count(x) <= 40)
                    yield from (_Said(text, reading) for text in texts if cues.contains(cue, text))

    def _audience(self, service: Service) -> _Said | None:
        cues = self.site.cues
        if page := service.reading:
            for _, section in titled(page, "audience_title", cues):
                prose = [line.text for line in section[:1] if is_statement(line, cues)]
                if prose and (text := informative(prose[0], self.site, 40, 1)):
                    return _Said(text, page)
        found = self._sentences_with("audience", service)
        return next(
            (x for x in found if cues.contains("customers", cues.after("audience", x.text, 4))),
            None,
        )

    def _differentiator(self, service: Service) -> _Said | None:
        cues = self.site.cues
        for said in self._sentences_with("differentiator", service):
            # In "Cleaning by our hygienist is the only way", the company is not what differs.
            start = " ".join(said.text.split()[: _SUBJECT_WORDS + word_count(self.company)])
            is_ours = cues.contains("we", said.text) or names_company(
                start, self.company, self.site
            )
            if is_ours and cues.contains("differentiator", start):
                return said
        return None


def _without_borrowed_page(service: Service, services: list[Service], site: Site) -> Service:
    """A card may link to a page that bears another service's name."""
    title = site.name_of(service.reading) if service.reading else ""
    is_others = any(x is not service and fold(x.name) == fold(title) for x in services)
    if is_others and not share_of_name(service.name, title):
        return replace(service, reading=None)
    return service


def describe_services(site: Site, services: list[Service], company: str) -> Iterator[Fact]:
    """Yield each service with what it is, includes and is for."""
    services = [_without_borrowed_page(service, services, site) for service in services]
    pages = {*site.pages, *(service.reading for service in services if service.reading)}
    shared = Counter(text for x in pages for text in {x.description, *(y.text for y in x.content)})
    shared.update(line.text for s in services for m in s.mentions for line in m.body)
    describer = _Describer(site, company, shared)
    found = {service: describer.description(service) for service in services}
    for service, said in found.items():
        sharers = [x for x, other in found.items() if said and other and other.text == said.text]
        if said and sharers[1:] and not share_of_name(service.name, said.text):
            # One text for several services is a notice, or was copied from the one that it names.
            is_copied = any(share_of_name(x.name, said.text) > _NAMED for x in sharers)
            yield from describer.facts(service, None if is_copied else replace(said, is_sure=False))
        else:
            yield from describer.facts(service, said)
