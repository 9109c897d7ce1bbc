"""Finds the questions that a site asks and answers, word for word."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice, zip_longest

from kbcrawler.company.facts import Fact, Kind, Rank
from kbcrawler.company.finders.faq_lines import (
    ACCORDION,
    ANSWER_BADGE,
    QUESTION_BADGE,
    answer_lines,
    answer_text,
    asks,
    is_action_link,
    question_text,
    questions_among,
    stands_out,
)
from kbcrawler.company.finders.structured_data import nested
from kbcrawler.company.reading.outline import is_action, marked, section_of
from kbcrawler.company.reading.page import Reading, strings
from kbcrawler.company.reading.records import find_groups, records_at
from kbcrawler.company.reading.site import Site
from kbcrawler.company.reading.urls import segments
from kbcrawler.content.chunk import EXTRA_PREFIX
from kbcrawler.html.layout import Line
from kbcrawler.store.versions import Page
from kbcrawler.text.lexicon import Lexicon
from kbcrawler.text.money import price_sums
from kbcrawler.text.normalize import fold, numbers
from kbcrawler.text.sentences import is_question
from kbcrawler.text.words import negations, stems, word_count

_MOST_TITLES = 10
# With no title to call them an FAQ, it takes this many answered questions.
_SHORTEST_RUN = 3
# The text under a call to action is no longer than this.
_PITCH_WORDS = 40
# A longer answer on a page of its own is an article.
_ARTICLE_WORDS = 400
# An accordion starts within so many lines of its title.
_LEAD_IN_LINES = 3
# Two answers that share this much of their words say the same.
_SAME_ANSWER = 0.75
# The FAQs of these pages are about the company as a whole, and stand under no page's name.
_GENERAL_TOPICS = {"faq", "home", "about", "contact", "pricing"}
_CASE_TOPICS = ("cases", "clients")
_ARTICLE_TYPES = ("BlogPosting", "NewsArticle")
_TO_FILL_IN = re.compile(r"\[[^\]]+\]")
_QUESTION_LINE = re.compile(r"[?？؟](?:\W{0,4}$|\*\*)", re.MULTILINE)
_TITLE_LINE = re.compile(r"^[#*].{1,120}$", re.MULTILINE)


def _is_faq_title(line: Line, cues: Lexicon, *, strict: bool) -> bool:
    if line.words > 14 or line.is_link:
        return False
    if (line.level or line.words <= 8) and cues.contains("faq", line.text):
        return True
    is_likely = cues.contains("faq_title", line.text) or cues.equals("faq_name", line.text)
    return not strict and line.words <= 8 and is_likely


def _section(title: Line, lines: list[Line], cues: Lexicon) -> list[Line]:
    """It ends at a main heading that asks nothing, once questions have begun."""
    starts = (asks(x, cues) or QUESTION_BADGE.fullmatch(x.text) for x in lines[:12])
    first = next((n for n, is_start in enumerate(starts) if is_start), None)
    if first is None:
        return []
    ends = (n for n, x in enumerate(lines) if n > first and x.level in (1, 2) and not asks(x, cues))
    lines = lines[: next(ends, len(lines))]
    # One more question, outside the box that holds the title and the rest, is a closing call.
    asked = questions_among(lines, cues)
    box = next((x for x in title.box.lineage() if asked[2:] and x.holds(asked[-2])), None)
    return [x for x in lines if box.holds(x)] if box and not box.holds(asked[-1]) else lines


def _is_folded(line: Line) -> bool:
    return line.role == "summary" or any(ACCORDION.search(box.names) for box in line.box.lineage())


def _untitled_runs(reading: Reading, cues: Lexicon) -> Iterator[list[Line]]:
    """An FAQ with no title. Teasers have links, pitches have buttons, and sections subheadings."""

    def is_asking(line: Line) -> bool:
        return stands_out(line) and not line.is_link and asks(line, cues)

    def is_answer(body: list[Line]) -> bool:
        has_button = any(x.role == "button" or any(y.is_button for y in x.links) for x in body)
        has_button = has_button or any(is_action_link(x, cues) for x in body)
        return any(not x.is_link for x in body) and not (has_button or any(x.level for x in body))

    is_excluded = reading.topics & {"post", "policy", "imprint"}
    if is_excluded or sum(map(is_asking, reading.content)) < _SHORTEST_RUN:
        return
    for group in find_groups(reading):
        run = [record for record in group.records if is_asking(record.title)]
        if sum(is_answer(x.body) for x in run) >= max(_SHORTEST_RUN, len(group.records) / 2):
            yield [line for record in run for line in record.lines]


def _scopes(reading: Reading, cues: Lexicon) -> Iterator[tuple[list[Line], bool]]:
    """Where questions may be, and whether the page calls that an FAQ. A post or a policy must."""
    is_post = not reading.topics.isdisjoint(("post", "policy"))
    content = [line for line in reading.lines if line.box.zone in ("main", "aside")]
    titles = [n for n, line in enumerate(content) if _is_faq_title(line, cues, strict=is_post)]
    for n in titles[:_MOST_TITLES]:
        is_named = cues.contains("faq", content[n].text)
        section = _section(content[n], content[n + 1 :], cues)
        questions = questions_among(section, cues)
        # A plain line on every page is a menu's entry, and no title of what follows.
        is_entry = content[n].repeated and not content[n].is_title
        is_entry &= not any(x.repeated or stands_out(x) for x in questions)
        if len(questions) > (not is_named) and not is_entry:
            yield section, is_named
    for section in marked(reading, "faq", cues):
        if len(questions_among(section, cues)) > 1:
            yield section, True
    asked = [line for line in content if not is_post and stands_out(line) and asks(line, cues)]
    if sum(map(_is_folded, asked)) > 1:
        yield list(filter(_is_folded, content)), False


def _is_reply(title: Line, question: Line, cues: Lexicon) -> bool:
    """A lesser heading right under a question, which asks nothing itself."""
    is_under = title.index == question.index + 1 and 0 < question.level < title.level
    return is_under and not asks(title, cues)


def _heads_group(line: Line, following: Line) -> bool:
    """A heading right above a lesser question is the title of a group, even if it asks."""
    return following.index == line.index + 1 and 0 < line.level < (following.level or 7)


def _is_call_to_action(
    line: Line, card: list[Line], answer: list[Line], questions: list[Line], cues: Lexicon
) -> bool:
    """It invites the reader in so many words, or stands apart over a short pitch and a button."""
    question = question_text(line, cues)
    is_aside = line is questions[-1] or not answer
    if cues.equals("invitation", question) or (is_aside and cues.starts("invitation", question)):
        return True
    below = [x for x in card if x.index > line.index]
    has_button = any(x.role == "label" or (x.is_link and is_action(x, cues)) for x in below)
    if not has_button or _is_folded(line) or sum(word_count(x.text) for x in answer) > _PITCH_WORDS:
        return False
    looks = [(x.style, x.box.depth) for x in questions]
    return not answer or (len(looks) > 1 and looks.count((line.style, line.box.depth)) == 1)


def _beyond_card(
    question: Line, card: list[Line], following: Line | None, lines: list[Line]
) -> list[Line]:
    """The answer's lines, where the question shares its box with a badge or the text above it."""
    start = question.index + 1
    if card[-1] is not question or not card[1:] or not lines[start : start + 1]:
        return []
    if following:
        return lines[start : following.index]
    box = next((box for box in lines[start].box.lineage() if box.end > start + 1), None)
    return lines[start : box.end] if box and ANSWER_BADGE.fullmatch(lines[start].text) else []


def _pairs(
    questions: list[Line],
    reading: Reading,
    cues: Lexicon,
    *,
    is_named: bool,
    is_sheet: bool = False,
) -> Iterator[Fact]:
    # A script may hold the answers. Plain lines with none count only as a whole named list.
    is_list = is_named and len({line.text for line in questions}) > 2
    carded = {record.title: record.lines for record in records_at(questions, reading)}
    for line, following in zip_longest(questions, questions[1:]):
        carded[line] += _beyond_card(line, carded[line], following, reading.lines)
        answer = answer_lines(line, carded[line], cues)
        if not answer and following and _is_reply(following, line, cues):
            answer = [following, *answer_lines(following, carded[following], cues)]
        if not answer and following and line.level:
            # A picture's box with a heading of its own may float between question and answer.
            between = reading.lines[line.index + 1 : following.index]
            own = [x for x in between if x.box.parent is line.box.parent]
            answer = answer_lines(line, own, cues)
        if not answer and following and _heads_group(line, following):
            continue
        question = question_text(line, cues)
        if not is_sheet and _is_call_to_action(line, carded[line], answer, questions, cues):
            continue
        is_asked = stands_out(line) or (is_list and line.role != "li" and not line.is_link)
        if answer or (is_question(question) and is_asked):
            text = answer_text(answer, line, cues)
            yield Fact(Kind.FAQ, text, question, evidence=reading.cite(line, *answer))


def _shown_faqs(reading: Reading, cues: Lexicon, whole: bool) -> Iterator[Fact]:
    """`whole` says that the page is an FAQ and nothing else."""
    content = [line for line in reading.lines if line.box.zone == "main"]
    is_sheet = reading.from_owner and reading.page.kind == "faq"
    if is_sheet and (headings := [line for line in content if line.level > 1]):
        yield from _pairs(headings, reading, cues, is_named=True, is_sheet=True)
        return
    read: set[Line] = set()
    scopes = [(content, True)] if whole else list(_scopes(reading, cues))
    for scope, is_named in scopes or [(run, False) for run in _untitled_runs(reading, cues)]:
        questions = questions_among([line for line in scope if line not in read], cues)
        read.update(scope)
        facts = list(_pairs(questions, reading, cues, is_named=is_named))
        is_closed = is_named and len(facts) > 2 and not any(x.is_link for x in questions)
        if is_closed or any(fact.value for fact in facts):
            yield from facts


def _folded_statements(reading: Reading, cues: Lexicon) -> Iterator[Fact]:
    """An accordion under the title "FAQ" is one, though none of its entries asks anything."""
    titles = (x for x in reading.titles if _is_faq_title(x, cues, strict=True))
    for title in islice(titles, _MOST_TITLES):
        entries = [x for x in section_of(title, reading.lines) if x.role == "summary"]
        if entries[1:] and entries[0].index - title.index <= _LEAD_IN_LINES:
            yield from _pairs(entries, reading, cues, is_named=True)


def _linked_questions(reading: Reading, site: Site) -> Iterator[Fact]:
    """An FAQ may only list its questions, each linked to a page that has it as a heading."""
    cues = site.cues
    asked = {
        page.url: (page, fold(link.text))
        for link in reading.links
        if link.box.zone == "main"
        and (is_question(link.text) or cues.contains("asking", link.text))
        if (page := site.target(reading, link))
    }
    for page, question in asked.values() if len(asked) >= _SHORTEST_RUN else ():
        own = site.open(page)
        for title in [x for x in own.content if x.level and fold(x.text) == question][:1]:
            answer = answer_lines(title, section_of(title, own.lines), cues)
            text = answer_text(answer, title, cues)
            fact = Fact(
                Kind.FAQ, text, question_text(title, cues), evidence=own.cite(title, *answer)
            )
            if word_count(text) > _ARTICLE_WORDS:
                yield replace(fact, group=site.name_of(reading), rank=Rank.POST)
            elif text:
                yield replace(fact, rank=Rank.TOPIC_PAGE)


def _structured(reading: Reading) -> Iterator[Fact]:
    for page in reading.typed("FAQPage"):
        for node in nested(page, "mainEntity"):
            answers = [t for x in nested(node, "acceptedAnswer") for t in strings(x.get("text"))]
            for question in strings(node.get("name"))[:1] if answers else ():
                evidence = reading.cite(question, answers[0])
                yield Fact(Kind.FAQ, answers[0], question, evidence=evidence)


def _is_faq_page(page: Page, site: Site) -> bool:
    if page.url.startswith(EXTRA_PREFIX):
        return True
    if page.kind == "faq" and not site.is_manual:
        return True
    if (site.is_manual or page.kind == "docs") and "faq" not in f"{page.url} {page.kind}".lower():
        return False
    folders = page.url.lower().split("/")[3:-1]
    return "faq" in folders or site.cues.contains("faq", page.title) or "faq" in site.topics(page)


def _may_have_faqs(page: Page, site: Site) -> bool:
    """A cheap look at the stored text spares most pages the parsing."""
    is_reference = page.kind == "docs" and not site.is_in_menu(page)
    if site.is_manual or is_reference or page.kind == "listing":
        return False
    if "posts" in (topics := site.topics(page)):
        return False
    markdown = site.version.markdown(page)
    if "post" not in topics and len(_QUESTION_LINE.findall(markdown)) > 1:
        return True
    if any(site.cues.contains("faq", title) for title in _TITLE_LINE.findall(markdown)):
        return True
    return b"FAQPage" in site.version.store.blob(page.body)


def _repeats(fact: Fact, earlier: Fact) -> bool:
    """Whether an answer adds no number, no denial and few words to an earlier one."""
    words = stems(fact.value)
    return (
        len(words & stems(earlier.value)) >= _SAME_ANSWER * len(words) > 0
        and numbers(fact.value) <= numbers(earlier.value)
        and len(negations(fact.value)) == len(negations(earlier.value))
    )


def _of_page(reading: Reading, site: Site, whole: bool) -> list[Fact]:
    found: dict[tuple[str, str], Fact] = {}
    shown = list(_shown_faqs(reading, site.cues, whole))
    shown = shown or list(_folded_statements(reading, site.cues))
    answered = {fold(fact.subject) for fact in shown if fact.value}
    more = [fact for fact in _structured(reading) if fold(fact.subject) not in answered]
    # Structured data often rewords the questions that the page shows, for search engines.
    text = fold(" ".join(line.text for line in reading.lines)) if shown and more else ""
    more = [x for x in more if fold(x.subject) in text or not any(_repeats(x, y) for y in shown)]
    answered |= {fold(fact.subject) for fact in more}
    for fact in (*shown, *more):
        is_filler = site.cues.contains("theme_text", f"{fact.subject} {fact.value}")
        is_filler |= bool(_TO_FILL_IN.fullmatch(fact.value))
        if not is_filler and (fact.value or fold(fact.subject) not in answered):
            found.setdefault((fold(fact.subject), fold(fact.value)), fact)
    return list(found.values())


def _is_article(reading: Reading, site: Site, names: dict[str, str]) -> bool:
    """A post, a case study, a job page or a policy. Its questions are not those of a customer."""
    if reading.url in names or reading.from_owner or reading.topics & _GENERAL_TOPICS:
        return False
    is_case = any(site.is_name_of(x, y) for y in segments(reading.url)[:-1] for x in _CASE_TOPICS)
    is_typed = reading.typed(*_ARTICLE_TYPES) and not site.is_in_menu(reading.page)
    return bool(reading.topics & {"post", "careers", "policy"} or is_case or is_typed)


def find_faqs(site: Site, names: dict[str, str]) -> list[Fact]:
    """Find the FAQs of every page. An article's have the rank of a post.

    Those of a page about one subject stand under its name: `names`, by URL, or else its own.
    """
    found = []
    read = {reading.url for reading in site.pages}
    for page in site.every_page():
        whole = _is_faq_page(page, site)
        if not (whole or page.url in read or _may_have_faqs(page, site)):
            continue
        reading = site.open(page)
        is_general = reading.from_owner or reading.topics & _GENERAL_TOPICS
        group = "" if is_general else names.get(page.url) or site.name_of(reading)
        rank = Rank.POST if _is_article(reading, site, names) else site.rank(reading, "faq")
        found += [replace(x, group=group, rank=rank) for x in _of_page(reading, site, whole)]
        found += _linked_questions(reading, site) if whole and not site.is_manual else ()
    kept = []
    answers: dict[str, list[Fact]] = defaultdict(list)
    for fact in sorted(found, key=lambda fact: (fact.rank is Rank.POST, bool(fact.group))):
        earlier = answers[fold(fact.subject)]
        if any(fold(fact.value) == fold(other.value) for other in earlier):
            continue
        if any(not other.group and _repeats(fact, other) for other in earlier):
            site.sources.leave_out(fact, "another page gives the same answer")
            continue
        earlier.append(fact)
        # Nobody goes back to an old post when prices change.
        is_dated = fact.rank is Rank.POST and price_sums(fact.value)
        kept.append(fact.doubted("an article's price may be out of date") if is_dated else fact)
    return kept
