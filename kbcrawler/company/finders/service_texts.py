"""Finds what a service's card or page says that it is and is for.

A label such as "What it is" is a claim. A text gets one only if its place or its own words show
it. Any other text of the service is quoted with no label.
"""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import chain, dropwhile, pairwise, takewhile

from kbcrawler.company.facts import ROW_JOINT, UNLABELLED, Evidence, Fact, Kind
from kbcrawler.company.finders.overview import (
    informative,
    is_address,
    is_signed,
    names_company,
    stands_alone,
    uncut,
)
from kbcrawler.company.finders.service_candidates import Service
from kbcrawler.company.finders.service_items import ItemFinder
from kbcrawler.company.finders.service_lists import Mention
from kbcrawler.company.finders.service_sections import (
    NAMED,
    card_lines,
    heads_list,
    is_bullet,
    lead_and_rest,
    sections_of,
)
from kbcrawler.company.reading.outline import (
    is_listed,
    is_statement,
    is_testimonial,
    titled,
)
from kbcrawler.company.reading.page import Reading
from kbcrawler.company.reading.site import Site
from kbcrawler.html.layout import Line
from kbcrawler.text.contacts import find_phones
from kbcrawler.text.money import money_pattern, price_sums
from kbcrawler.text.normalize import digits, fold
from kbcrawler.text.sentences import is_question, opening, sentences
from kbcrawler.text.words import negations, share_of_name, stems, word_count

_DESCRIPTION_WORDS = 55
# A text with no label is quoted further, since it may come to its point late.
_QUOTED_WORDS, _QUOTED_SENTENCES = 80, 4
_MOST_PARAGRAPHS = 15
_START_WORDS = 14
# A page opens within so many paragraphs.
_OPENING_PARAGRAPHS = 2
_OPENING_LINES = 20
_CARD_LINES = 5
# A meta description of so few words is a second title, or a row of keywords.
_KEYWORDS = 10
# A text is about a service if it has more than this share of its name.
_ABOUT = 0.4
_PHRASE_WORDS, _TERM_WORDS = 25, 9
_SUBJECT_WORDS, _OBJECT_WORDS = 4, 5
# An item of a numbered list, a date, a measurement or a phone number.
_FIGURES = re.compile(r"^\d+[.)x×]\S|^\d+[.)] |^\W*\w+\W+\d[\d /-]{7}")
_EXCLAIMED = re.compile("[!?！？]")
_LABELLED_FIGURE = re.compile(r"[:：] ?\d")
_REMARK = re.compile(r" \([^()]*\)")


@dataclass(frozen=True)
class _Said:
    """A text and its page. `is_sure` says that it is known to describe the service."""

    text: str
    reading: Reading
    is_sure: bool = True


def _is_peer(line: Line, card: Mention) -> bool:
    """Whether it is one of a row of such lines, such as a list's item or a price list's."""
    others = [x for x in (card.quote, *card.body) if isinstance(x, Line) and x is not line]
    alike = [x for x in others if (x.style, x.box.depth) == (line.style, line.box.depth)]
    return card.quote in alike or sum(not x.is_prose for x in alike) > 1


def _is_bare_sum(line: Line) -> bool:
    return line.words <= 2 and bool(price_sums(line.text))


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
    only a text that has the name is taken. Below a text, a title that adds to the name is a kind's.
    """
    lines = page.unbroken(page.content)
    others = [x for x in lines if x.is_title and not share_of_name(name, x.text)]
    has_parts = sum(x.style == others[0].style for x in others) > 2
    has_text = False
    for line in lines:
        if line in others[1:2] or "pricing" in page.topics or price_sums(line.text):
            return
        adds = line.level and stems(line.text) - stems(name)
        if has_text and adds and not is_question(line.text):
            return
        has_text |= line.is_prose
        if not has_parts or line.index < others[0].index or share_of_name(name, line.text):
            yield line


@dataclass(frozen=True)
class _Describer:
    """`shared` counts the pages that hold each text: what several hold describes none."""

    site: Site
    company: str
    shared: Counter[str]
    lister: ItemFinder

    def description(self, service: Service) -> _Said | None:
        """Return the first text that is known to describe the service, or else its first text.

        One that its page's stored text lacks, such as a meta description, is the second choice.
        """
        finders = (self._on_cards, self._on_page, self._under_heading)
        quotes = self.site.sources.quotes
        return min(
            (said for find in finders for said in find(service)),
            key=lambda said: (not said.is_sure, not quotes(said.reading.url, said.text)),
            default=None,
        )

    def facts(self, service: Service, said: _Said | None) -> Iterator[Fact]:
        """Yield the service with its description, then its list, audience and differentiator."""
        items = list(self.lister.items(service, is_described=bool(said)))
        if not (said or items):
            said = next(chain(self._further_down(service), self._under_subheading(service)), None)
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
        yield from items
        for kind, found in (
            (Kind.SERVICE_AUDIENCE, self._audience(service)),
            (Kind.SERVICE_DIFFERENTIATOR, self._differentiator(service)),
        ):
            if found and found.text not in text:
                yield Fact(kind, found.text, name, evidence=found.reading.cite(found.text))

    def _opening(self, text: str, *, is_first: bool = False) -> str:
        """A text's first sentences, up to one that is a price or an invitation.

        One that `is_first` below the service's name leans on nothing, even with "We also".
        """
        cues = self.site.cues

        def is_about_service(sentence: str) -> bool:
            start = " ".join(sentence.split()[:3])
            is_price = money_pattern().search(sentence) or cues.contains("charges", start)
            return not (is_price or cues.contains("contact_call", sentence))

        told = sentences(informative(text, self.site, _QUOTED_WORDS, _QUOTED_SENTENCES))
        text = " ".join(takewhile(is_about_service, told))
        is_whole = word_count(text) >= 4 and not text[0].islower() and " > " not in text
        is_whole = is_whole and not (_FIGURES.match(text) or is_address(text, self.site))
        return text if is_whole and stands_alone(text, self.site, is_first=is_first) else ""

    def _with_hook(self, line: Line, reading: Reading) -> Iterator[_Said]:
        """A text may open with a question, which the sentences after it answer."""
        hook = " ".join(takewhile(is_question, sentences(line.text)))
        if text := self._opening(line.text.removeprefix(hook).strip(), is_first=True):
            yield _Said(f"{hook} {text}".strip(), reading, is_sure=False)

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
        if word_count(subject) <= most and share_of_name(name, subject) > NAMED:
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
        is_sentence |= any(cues.pattern(verb).search(first) for verb in ("means", "is_a"))
        is_hook = _EXCLAIMED.search(first) or cues.starts("conditional", first)
        is_hook = is_hook or any(cues.starts("continuation", x) for x in sentences(text))
        # "2 hours" or "Weight: 450 g" gives a term of the service, and not what it is.
        is_term = not first[0].isalpha() or bool(_LABELLED_FIGURE.search(first))
        is_term |= word_count(text) <= _TERM_WORDS and bool(digits(text))
        is_term |= any(cues.starts(cue, first) for cue in ("addition", "audience"))
        is_term |= cues.contains("how_paid", first)
        return not (is_sentence or is_hook or is_term) and word_count(first) <= _PHRASE_WORDS

    def _on_cards(self, service: Service) -> Iterator[_Said]:
        """A card's first text. Of two paragraphs, the first may only lead up to the second."""
        for mention in service.mentions:
            body = card_lines(mention)
            body = list(dropwhile(_is_bare_sum, body))
            body = [] if body and heads_list(body[0], body) else body
            prose = [x for x in body if x.is_prose and not is_bullet(x, body)]
            for n, line in enumerate(body[:4]):
                # A short line is a caption only right below the name, in a style of its own.
                is_caption = not n and not line.is_title and not _is_peer(line, mention)
                is_caption &= not any(x.text[0].islower() for x in body[1:2])  # it runs on
                # Figures are badges or terms, which matter less than a paragraph below them.
                is_caption &= not (prose and digits(line.text))
                is_caption &= not (_restates(line.text, service.name) or is_bullet(line, body))
                if (line in prose or is_caption) and (text := self._opening(line.text)):
                    is_all = prose in ([], [line]) and not any(x.level for x in body[1:n])
                    is_all &= fold(text) == fold(line.text)
                    said = self._said(text, service.name, mention.reading, is_all=is_all)
                    yield self._headed(said, body[n - 1], line, service) if n else said
                    break
            else:
                for line in (x for x in body[:1] if x in prose):
                    yield from self._with_hook(line, mention.reading)

    def _headed(self, said: _Said, above: Line, line: Line, service: Service) -> _Said:
        """Quote a text with its subheading, which may make it one about a part of the service."""
        is_other = above.is_title and not share_of_name(service.name, said.text)
        is_other &= bool(stems(above.text) - stems(service.name))
        is_name = above.text[0].isalpha() and not price_sums(above.text)
        if is_other and is_name and above.index + 1 == line.index:
            text = above.text.rstrip(":：") + ROW_JOINT + said.text
            return _Said(text, said.reading, is_sure=False)
        return said

    def _on_page(self, service: Service) -> Iterator[_Said]:
        """A page's definition of the service, its own summary of itself, and its opening."""
        if not (page := service.reading):
            return
        name = service.name
        content = takewhile(self._precedes_reviews, page.unbroken(page.content))
        lines = [x for x in content if x.is_prose and not (is_listed(x) or is_testimonial(x))]
        lines = [x for x in lines if not self._is_on_cost(page.lines[max(0, x.index - 1)])]
        prose = [x.text for x in lines if not x.is_link and not is_signed(x, page)]
        prose = [x for x in prose if self.shared[x] < 2 or self._opens(stems(name), x)]
        for n, parts in enumerate(map(sentences, prose[:_MOST_PARAGRAPHS])):
            for at, sentence in enumerate(parts):
                # Further down, a sentence with part of the name is about a detail.
                is_on_topic = not (n or at) or share_of_name(name, sentence) > NAMED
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

    def _under_heading(self, service: Service) -> Iterator[_Said]:
        """The first text under a heading with the service's name, which need be in no list."""
        for page, lines in sections_of(service, self.site):
            lead, rest = lead_and_rest(lines)
            for line in [x for x in rest[:1] if x.is_prose and not is_listed(x)]:
                if heads_list(line, rest):
                    continue
                text = self._opening(line.text)
                is_all = fold(text) == fold(line.text) and len(lines) < _CARD_LINES
                if is_all and not (lead or any(x.is_prose for x in rest[1:])):
                    yield self._said(text, service.name, page, is_all=True)
                else:
                    for said in self._with_hook(line, page):
                        yield self._headed(said, lead[0], line, service) if lead else said

    def _further_down(self, service: Service) -> Iterator[_Said]:
        """A card's or a section's first paragraph, however it starts, with the label above it."""
        cards = ((x.reading, card_lines(x)) for x in service.mentions)
        for reading, lines in chain(cards, sections_of(service, self.site)):
            lines = list(dropwhile(_is_bare_sum, lines))
            labels = list(takewhile(lambda x: not x.is_prose, lines))
            if labels[1:] or any(x.is_link or is_listed(x) or digits(x.text) for x in labels):
                continue
            for line in lines[len(labels) : len(labels) + 1]:
                # Its page counts once, and so does each card.
                is_own = self.shared[line.text] <= 1 + len(service.mentions)
                is_own &= all(x.index + 1 == line.index for x in labels)
                is_own &= not (is_listed(line) or is_testimonial(line) or line.is_link)
                if is_own and not heads_list(line, lines) and (text := self._plain(line.text)):
                    names = [x.text.rstrip(":：") for x in labels]
                    yield _Said(ROW_JOINT.join([*names, text]), reading, is_sure=False)

    def _plain(self, text: str) -> str:
        """A paragraph's start, unless it is short, open, a notice, or has a sum or a contact."""
        cues, text = self.site.cues, opening(text, _DESCRIPTION_WORDS)
        asides = ("boilerplate", "pointer", "contact_call", "not_description", "price")
        is_aside = any(cues.contains(cue, text) for cue in asides) or money_pattern().search(text)
        has_contact = "@" in text or find_phones(text) or is_address(text, self.site)
        is_open = is_question(text) or text.endswith((":", "：", ",", "..", "…"))
        is_whole = word_count(text) > _KEYWORDS and text[0].isalpha() and not is_open
        is_fit = is_whole and not (is_aside or has_contact)
        return text if is_fit and stands_alone(text, self.site, is_first=True) else ""

    def _under_subheading(self, service: Service) -> Iterator[_Said]:
        """The texts of a page that has no introduction, each with the heading above it."""
        if not (page := service.reading) or "pricing" in page.topics:
            return
        lines = page.unbroken(takewhile(self._precedes_reviews, page.content))
        for title, line in pairwise(lines[:_OPENING_LINES]):
            is_own = self.shared[line.text] < 2 and not (line.is_link or is_testimonial(line))
            is_headed = title.level and title.is_title and title.index + 1 == line.index
            is_headed = (
                is_headed and not is_listed(title) and not self.site.topics_of_name(title.text)
            )
            if is_own and is_headed and line.is_prose and (text := self._opening(line.text)):
                is_name = _restates(title.text, service.name)
                yield _Said(text if is_name else title.text + ROW_JOINT + text, page, is_sure=False)

    def _is_on_cost(self, title: Line) -> bool:
        return is_question(title.text) and self.site.cues.contains("charges", title.text)

    def _precedes_reviews(self, line: Line) -> bool:
        return not (line.level and self.site.cues.equals("visitors_title", line.text))

    def _opens(self, name: set[str], text: str) -> bool:
        return bool(name) and name <= stems(" ".join(text.split()[: len(name) + 2]))

    def _sentences_with(self, cue: str, service: Service) -> Iterator[_Said]:
        cues = self.site.cues
        sources = [(m.body, m.reading) for m in service.mentions if m.reading]
        sources += [(service.reading.content, service.reading)] if service.reading else []
        for lines, reading in sources:
            for line in reading.unbroken(lines):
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
            sections = [section for _, section in titled(page, "audience_title", cues)]
            # Repeated, the title is a field of each kind of the service.
            for section in sections if len(sections) == 1 else ():
                first = (x for x in page.unbroken(section[:1]) if not is_listed(x))
                prose = [x.text for x in first if is_statement(x, cues)]
                if prose and (text := informative(prose[0], self.site, 40, 1)):
                    return _Said(text, page)
        about_all = [x for card in service.mentions for x in card_lines(card)]
        about_all += _introduction(page, service.name) if page else ()
        for said in self._sentences_with("audience", service):
            # Under a subheading, "Ideal for ..." is said of one kind or part of the service.
            is_of_all = any(said.text in line.text for line in about_all)
            if not (is_of_all or self._opens(stems(service.name), said.text)):
                continue
            # Late in a sentence, "intended for" speaks of something else than the service.
            start = " ".join(said.text.split()[: _SUBJECT_WORDS + 1 + word_count(service.name)])
            whom = cues.after("audience", said.text, 4)
            is_named = cues.contains("audience", start) and cues.contains("customers", whom)
            if is_named and not negations(start, cues):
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
    describer = _Describer(site, company, shared, ItemFinder(site, shared))
    found = {service: describer.description(service) for service in services}
    for service, said in found.items():
        sharers = [x for x, other in found.items() if said and other and other.text == said.text]
        if said and sharers[1:] and not share_of_name(service.name, said.text):
            # One text for several services is a notice, or was copied from the one that it names.
            is_copied = any(share_of_name(x.name, said.text) > NAMED for x in sharers)
            yield from describer.facts(service, None if is_copied else replace(said, is_sure=False))
        else:
            yield from describer.facts(service, said)
