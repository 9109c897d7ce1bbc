"""Finds what a service's card or page says that it is, includes and is for.

A label such as "What it is" is a claim. A text gets one only if its place or its own words show
it. Any other text of the service is quoted with no label, and a list under its own lead-in.
"""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import groupby, pairwise, takewhile

from kbcrawler.company.facts import ROW_JOINT, UNLABELLED, Evidence, Fact, Kind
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
    unbulleted,
)
from kbcrawler.company.reading.page import Reading
from kbcrawler.company.reading.site import Site
from kbcrawler.html.layout import Box, Line
from kbcrawler.text.money import money_pattern, price_sums
from kbcrawler.text.normalize import fold
from kbcrawler.text.sentences import is_question, opening, sentences
from kbcrawler.text.words import is_stop_word, negations, share_of_name, stems, word_count

_DESCRIPTION_WORDS = 55
# A text with no label is quoted further, since it may come to its point late.
_QUOTED_WORDS, _QUOTED_SENTENCES = 80, 4
_MOST_ITEMS = 20
_MOST_PARAGRAPHS = 15
_START_WORDS = 14
# A page opens within so many paragraphs.
_OPENING_PARAGRAPHS = 2
_CARD_LINES = 5
# A meta description of so few words is a second title, or a row of keywords.
_KEYWORDS = 10
# A text names a service if it has more than this share of its name.
_NAMED = 0.7
# A text is about a service if it has more than this share of its name.
_ABOUT = 0.4
# A card's features are phrases of at most this many words.
_FEATURE_WORDS = 6
_LEAD_IN_WORDS = _PHRASE_WORDS = 25
_SUBJECT_WORDS, _OBJECT_WORDS = 4, 5
# A list that is titled as included starts within this many lines of the title.
_LIST_REACH = 3
# An item of a numbered list, a date, a measurement or a phone number.
_FIGURES = re.compile(r"^\d+[.)x×]\S|^\d+[.)] |^\W*\w+\W+\d[\d /-]{7}")
_EXCLAIMED = re.compile("[!?！？]")
_LABELLED_FIGURE = re.compile(r"[:：] ?\d")
_REMARK = re.compile(r" \([^()]*\)")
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


def _with_first_item(items: list[Line], section: list[Line]) -> list[Line]:
    """Complete a list whose bullets are lines between its items, so that the first has none."""
    if not items or section[2:3] != items[:1] or unbulleted(section[1].text):
        return items
    first = section[0]
    is_lead_in = first.is_title or first.is_prose or first.text.endswith((":", "："))
    return items if is_lead_in else [first, *items]


def _items(lines: Iterable[Line], reading: Reading) -> list[list[str]]:
    """The texts of each item of a list. One of two lines has a label and its value."""

    def item_of(line: Line) -> Box | Line:
        item = next((box for box in line.box.lineage() if box.tag == "li"), None)
        is_pair = item and item.end - item.start == 2 and unbulleted(line.text) == line.text
        return item if item and is_pair else line

    def text_of(line: Line) -> str:
        return unbulleted(reading.whole(line)).lstrip(_SQUARES).rstrip(",;")

    items = (list(filter(None, map(text_of, item))) for _, item in groupby(lines, item_of))
    return list(filter(None, items))


def _is_menu(items: list[Line]) -> bool:
    """Links, or names that each have the same button beside them."""
    return all(x.is_link for x in items) or len({x.text for x in items}) < len(items)


def _lead_in(items: list[Line], reading: Reading) -> str:
    """The title right above a list, or the sentence that runs into it."""
    above = reading.lines[max(0, items[0].index - 1)]
    is_lead = above.is_title or above.text.endswith((":", "："))
    text = sentences(above.text)[-1]
    return text if is_lead and word_count(text) <= _LEAD_IN_WORDS and not price_sums(text) else ""


def _is_bullet(line: Line, body: list[Line]) -> bool:
    """Whether it is an item of a list in a card's body. The card may be a list's item itself."""
    item = next((box for box in line.box.lineage() if box.tag == "li"), None)
    is_card = item and item.start < body[0].index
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


def _is_excerpt(page: Reading) -> bool:
    """Whether the page's description only strings its first lines together."""
    joined = (fold(f"{a.text} {b.text}")[:40] for a, b in pairwise(page.content[:10]) if a.is_title)
    return fold(page.description).startswith(tuple(joined))


def _introduction(page: Reading, name: str) -> Iterator[Line]:
    """A page's lines before its prices and its parts.

    A title that lacks the name may be a slogan, or head the first part. If more like it follow,
    only a text that has the name is taken.
    """
    others = [x for x in page.content if x.is_title and not share_of_name(name, x.text)]
    has_parts = sum(x.style == others[0].style for x in others) > 2
    for line in page.content:
        if line in others[1:2] or "pricing" in page.topics or price_sums(line.text):
            return
        if not has_parts or line.index < others[0].index or share_of_name(name, line.text):
            yield line


@dataclass(frozen=True)
class _Describer:
    """`shared` counts the pages that hold each text: what several hold describes none."""

    site: Site
    company: str
    shared: Counter[str]

    def description(self, service: Service) -> _Said | None:
        """Return the first text that is known to describe the service, or else its first text.

        One that its page's stored text lacks, such as a meta description, is the second choice.
        """
        finders = (self._on_cards, self._on_page, self._on_unlisted_card)
        quotes = self.site.sources.quotes
        return min(
            (said for find in finders for said in find(service)),
            key=lambda said: (not said.is_sure, not quotes(said.reading.url, said.text)),
            default=None,
        )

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
        lists.sort(key=lambda x: (bool(x.group), not self._says_included(x.group)))
        for best in lists[:1]:
            for parts in _items(filter(self._is_item, best.items), best.reading)[:_MOST_ITEMS]:
                item, evidence = ROW_JOINT.join(parts), best.reading.cite(*parts)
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
        """A text's first sentences, up to one that is a price or an invitation."""
        cues = self.site.cues

        def is_about_service(sentence: str) -> bool:
            start = " ".join(sentence.split()[:3])
            is_price = money_pattern().search(sentence) or cues.contains("charges", start)
            return not (is_price or cues.contains("contact_call", sentence))

        told = sentences(informative(text, self.site, _QUOTED_WORDS, _QUOTED_SENTENCES))
        text = " ".join(takewhile(is_about_service, told))
        is_whole = word_count(text) >= 4 and not text[0].islower() and " > " not in text
        is_whole = is_whole and not _FIGURES.match(text)
        return text if is_whole and stands_alone(text, self.site) else ""

    def _said(self, text: str, name: str, reading: Reading, *, is_all: bool = False) -> _Said:
        """Judge a text. `is_all` says that it is the whole summary that the site gives."""
        short = opening(text, _DESCRIPTION_WORDS)
        if self._is_telling(text, name):
            return _Said(short, reading)
        return _Said(text, reading, is_all and text == short and self._is_phrase(text))

    def _is_telling(self, text: str, name: str) -> bool:
        """Whether it starts by defining the service, or by saying that the company provides it."""
        cues, sentence = self.site.cues, _REMARK.sub("", sentences(text)[0])
        start = " ".join(sentence.split()[:_START_WORDS])
        verbs = [x for cue in ("is_a", "does", "means") if (x := cues.pattern(cue).search(start))]
        if not verbs or cues.starts("conditional", sentence):
            return False
        verb = min(verbs, key=lambda x: x.start())
        subject = start[: verb.start()]
        most = word_count(name) + 1 + cues.starts("we", subject)
        if word_count(subject) <= most and share_of_name(name, subject) > _NAMED:
            return not cues.contains("praise", start)
        # Spanish or Italian say "we offer" with the verb alone.
        is_ours = cues.contains("we", " ".join([*subject.split()[-2:], verb[0]]))
        is_ours |= word_count(subject) <= word_count(self.company) + 1 and names_company(
            subject, self.company, self.site
        )
        provided = " ".join(sentence[verb.end() :].split()[: _OBJECT_WORDS + word_count(name)])
        does = is_ours and verb.re is cues.pattern("does")
        return does and share_of_name(name, provided) > _ABOUT

    def _is_phrase(self, text: str) -> bool:
        """Whether it starts as a glossary's entry does: with no statement, "we" or "you"."""
        cues, first = self.site.cues, sentences(text)[0]
        is_sentence = any(cues.contains(cue, first) for cue in ("first_person", "auxiliary"))
        is_sentence |= names_company(
            " ".join(first.split()[:_SUBJECT_WORDS]), self.company, self.site
        )
        is_sentence |= bool(cues.pattern("means").search(first))
        is_hook = _EXCLAIMED.search(first) or cues.starts("conditional", first)
        # "2 hours" or "Weight: 450 g" gives a term of the service, and not what it is.
        is_term = first[0].isdigit() or bool(_LABELLED_FIGURE.search(first))
        is_term |= cues.starts("addition", first) or cues.contains("how_paid", first)
        return not (is_sentence or is_hook or is_term) and word_count(first) <= _PHRASE_WORDS

    def _on_cards(self, service: Service) -> Iterator[_Said]:
        """A card's first text. Of two paragraphs, the first may only lead up to the second."""
        for mention in service.mentions:
            body = _own_lines(mention)
            prose = [x for x in body if x.is_prose and not _is_bullet(x, body)]
            for n, line in enumerate(body[:4]):
                # A short line is a caption only right below the name, in a style of its own.
                is_caption = not n and not line.is_title and not _is_peer(line, mention)
                is_caption &= not any(x.text[0].islower() for x in body[1:2])  # it runs on
                is_caption &= not (_restates(line.text, service.name) or _is_bullet(line, body))
                if (line in prose or is_caption) and (text := self._opening(line.text)):
                    is_all = prose in ([], [line]) and not any(x.level for x in body[1:n])
                    is_all &= fold(text) == fold(line.text)
                    yield self._said(text, service.name, mention.reading, is_all=is_all)
                    break

    def _on_page(self, service: Service) -> Iterator[_Said]:
        """A page's definition of the service, its own summary of itself, and its opening."""
        if not (page := service.reading):
            return
        name = service.name
        content = takewhile(self._precedes_reviews, page.content)
        lines = [x for x in content if x.is_prose and not (is_listed(x) or is_testimonial(x))]
        prose = [x.text for x in lines if not x.is_link and not is_signed(x, page)]
        prose = [x for x in prose if self.shared[x] < 2 or self._opens(stems(name), x)]
        for n, parts in enumerate(map(sentences, prose[:_MOST_PARAGRAPHS])):
            for at, sentence in enumerate(parts):
                # Further down, a sentence with part of the name is about a detail.
                is_on_topic = not (n or at) or share_of_name(name, sentence) > _NAMED
                text = self._opening(" ".join(parts[at:])) if is_on_topic else ""
                if text and self._is_telling(text, name):
                    yield self._said(text, name, page)
        is_own = self.shared[page.description] < 2 and not _is_excerpt(page)
        own = self._opening(uncut(page.description)) if is_own else ""
        if word_count(own) > _KEYWORDS and share_of_name(name, own) > _ABOUT:
            yield self._said(own, name, page)
        for line in _introduction(page, name):
            if line.text in prose[:_OPENING_PARAGRAPHS] and (text := self._opening(line.text)):
                level = page.lines[line.index - 1].level
                is_subtitle = text == line.text and (level == 1 or len(prose) == 1)
                is_subtitle &= len(sentences(text)) == 1 and line.words <= _START_WORDS
                yield self._said(text, name, page, is_all=is_subtitle)

    def _on_unlisted_card(self, service: Service) -> Iterator[_Said]:
        """A menu may name the services, whose cards stand under a title that does not say so."""
        for page in self.site.about("services", "home"):
            for title, line in pairwise(page.content):
                if title.is_title and line.is_prose and fold(title.text) == fold(service.name):
                    card = next(box for box in title.box.lineage() if box.holds(line))
                    text = "" if is_listed(line) else self._opening(line.text)
                    if card.end - card.start <= _CARD_LINES and text:
                        is_last = not any(x.is_prose for x in page.lines[line.index + 1 : card.end])
                        is_all = is_last and fold(text) == fold(line.text)
                        yield self._said(text, service.name, page, is_all=is_all)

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
            items = _with_first_item(items, lines)
            if items and self._says_included(title.text) and title.level != 1:
                # Under a subheading, they are a part of what is included, or something else.
                between = [x.text for x in lines if x.level and x.index < items[0].index]
                lead = (_lead_in(items, page) if near else "") or "".join(between[-1:])
                found.append((items, lead or title.text))
        leads = ((items, _lead_in(items, page)) for items in _lists(page.content))
        found += [(items, lead) for items, lead in leads if self._says_included(lead)]
        for items, lead in found:
            if not all(self.shared[x.text] > 2 for x in items):
                yield _List(items, page, self._label(lead, service))

    def _label(self, lead: str, service: Service) -> str:
        """Return a list's lead-in, or "" if all that it says is that the service includes it."""
        rest = self.site.cues.without("includes_title", self.site.cues.without("we_do", lead))
        others = stems(rest) - stems(service.name)
        is_bare = all(is_stop_word(word) for word in rest.split() if stems(word) & others)
        return "" if is_bare and self._says_included(lead) else lead

    def _card_lists(self, service: Service) -> Iterator[_List]:
        """A card's list is of what is included if the card says so, or is a plan or a summary."""
        for card in service.mentions:
            body = _own_lines(card)
            for items in (x for x in _lists(body) if _is_bullet(x[0], body)):
                before = body[: body.index(items[0])]
                lead = _lead_in(items, card.reading) if before else ""
                is_plan = any(price_sums(x.text) for x in body if not is_listed(x))
                is_terse = all(map(self._is_feature, items))
                told = sum(x.is_prose for x in before)
                # In the middle of a text, a list belongs to the sentence before it.
                is_last = not any(x.is_prose for x in body[len(before) + len(items) :])
                is_features = told <= 1 if is_plan else told == 1 and is_terse and is_last
                if self._says_included(lead) or (lead and not _is_menu(items)):
                    yield _List(items, card.reading, self._label(lead, service))
                elif is_features and not lead and card.listing.mentions[1:]:
                    yield _List(items, card.reading, "")
                elif not (_is_menu(items) or before[1:]):
                    # Further down, a list with no lead-in may be about anything.
                    yield _List(items, card.reading, UNLABELLED)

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
        about_all = [x for card in service.mentions for x in _own_lines(card)]
        about_all += _introduction(page, service.name) if page else ()
        for said in self._sentences_with("audience", service):
            # Under a subheading, "Ideal for ..." is said of one kind or part of the service.
            is_of_all = any(said.text in line.text for line in about_all)
            if not (is_of_all or self._opens(stems(service.name), said.text)):
                continue
            # Late in a sentence, "intended for" speaks of something else than the service.
            start = " ".join(said.text.split()[: _SUBJECT_WORDS + 1 + word_count(service.name)])
            whom = cues.after("audience", said.text, 4)
            if cues.contains("audience", start) and cues.contains("customers", whom):
                return said
        return None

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
