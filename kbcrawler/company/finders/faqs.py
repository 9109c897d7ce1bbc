"""Every question that the site asks and answers, word for word."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby

from kbcrawler.company.cues import Cues
from kbcrawler.company.facts import CODE_MARK, Fact, Kind
from kbcrawler.company.finders.schema import nested
from kbcrawler.company.reading.lines import Line, cards
from kbcrawler.company.reading.outline import is_action, is_listed, unbulleted
from kbcrawler.company.reading.page import Reading, strings
from kbcrawler.company.reading.site import Site
from kbcrawler.company.wording import fold
from kbcrawler.content.chunk import EXTRA_PREFIX
from kbcrawler.store.versions import Page

_QUESTION_WORDS = 60
_NUMBERING = re.compile(r"^(?:\(\d{1,3}\)|\d{1,3}(?:\.\d{1,2})*[.)]) ")
_PERMALINK = " ¶#"
_ACCORDION = re.compile(r"faq|accordion|toggle|collaps|spoiler")
_ORNAMENT = re.compile(r"[\W_]{1,2}|0\d")
_QUESTION_LINE = re.compile(r"\?[*_ ]*$", re.MULTILINE)


def _question(line: Line, cues: Cues) -> str:
    text = _NUMBERING.sub("", line.text.rstrip(_PERMALINK + "+"))
    label = cues.pattern("question").match(text)
    return text[label.end() :] if label else text


def _asks(line: Line, cues: Cues) -> bool:
    if line.words > _QUESTION_WORDS or line.role in ("pre", "label"):
        return False
    is_labelled = cues.pattern("question").match(line.text) and not cues.opens("faq", line.text)
    is_asked = is_labelled or "?" in _question(line, cues)[-2:]
    return bool(is_asked) and not cues.opens("invitation", line.text)


def _without_contents(lines: list[Line]) -> list[Line]:
    """A table of contents is links in a row. An accordion's links have answers between them."""
    linked = {line.index for line in lines if line.is_link and not line.level}
    return [
        line
        for line in lines
        if not (line.index in linked and line.text.endswith("?"))
        or linked.isdisjoint((line.index - 1, line.index + 1))
        or (line.index + 1 not in linked and line.role != "li" and _stands_out(line))
    ]


def _stands_out(line: Line) -> bool:
    return bool(line.level) or line.bold or line.role in ("dt", "summary", "title", "button")


def _questions(lines: list[Line], cues: Cues) -> list[Line]:
    """Those in the style that most questions have. In a title's style, a statement counts too."""
    lines = _without_contents(lines)
    asked = [line for line in lines if _asks(line, cues)]
    titles = [line for line in asked if _stands_out(line)]
    asked = titles if 3 * len(titles) >= len(asked) else asked
    if not asked:
        return []
    style = Counter(line.style for line in asked).most_common(1)[0][0]
    alike = [line for line in lines if line.style == style and line.words <= _QUESTION_WORDS]
    asked = [line for line in asked if line.style == style or line.role in ("summary", "dt")]
    if all(_NUMBERING.match(line.text) for line in asked) and _stands_out(asked[0]):
        return [line for line in lines if line.style == style and _NUMBERING.match(line.text)]
    if not _stands_out(asked[0]) or asked[0].bold or len(asked) < 0.6 * len(alike):
        return asked
    first, last = asked[0].index, asked[-1].index
    depths = {line.box.depth for line in asked}
    is_boxed = _ACCORDION.search(" ".join(box.names + box.tag for box in asked[0].box.lineage()))
    chosen = set(asked) | {
        line
        for line in alike
        if line.box.depth in depths
        and not (cues.within("faq", line.text) or cues.opens("invitation", line.text))
        and (first < line.index < last or is_boxed or line.role in ("summary", "dt"))
    }
    return sorted(chosen, key=lambda line: line.index)


def _answer_lines(question: Line, card: list[Line], cues: Cues) -> list[Line]:
    lines = []
    for line in card:
        if line.index <= question.index or line.text == question.text:
            continue
        is_next_title = line.level and line.level <= (question.level or 3) and line.words < 15
        if is_next_title or line.box.zone != question.box.zone or line.role == "label":
            break
        is_button = line.role == "button" or (line.is_link and is_action(line, cues))
        if not is_button and not _ORNAMENT.fullmatch(line.text):
            lines.append(line)
    return lines


def _answer_text(lines: list[Line], question: Line, cues: Cues) -> str:
    written = []
    for row, cells in groupby(lines, lambda x: x.box.cell and x.box.cell.parent):
        if row and not row.holds(question):
            written.append("- " + " | ".join(cell.text for cell in cells))
            continue
        for line in cells:
            if line.role == "pre":
                written += [CODE_MARK + part for part in line.text.splitlines()]
            elif is_listed(line) and not _shares_item(line, question):
                written.append(f"- {unbulleted(line.text)}")
            else:
                written.append(line.text)
    text = "\n".join(written)
    label = cues.pattern("answer").match(text)
    return text[label.end() :] if label else text


def _shares_item(line: Line, question: Line) -> bool:
    item = next((box for box in line.box.lineage() if box.tag == "li"), None)
    return bool(item and item.holds(question))


def _scope(reading: Reading, cues: Cues, whole: bool) -> list[Line]:
    """The whole of an FAQ page. Of another, what follows an FAQ title, or its accordions."""
    content = [line for line in reading.lines if line.box.zone == "main"]
    if whole:
        return content
    for title in content:
        if title.words <= 8 and not title.is_link and cues.within("faq", title.text):
            return _until_unasked([line for line in content if line.index > title.index], cues)
    folded = [
        line
        for line in content
        if line.role == "summary" or any(_ACCORDION.search(b.names) for b in line.box.lineage())
    ]
    return folded if sum(_asks(line, cues) and _stands_out(line) for line in folded) > 1 else []


def _until_unasked(lines: list[Line], cues: Cues) -> list[Line]:
    """An FAQ section ends at a main heading that asks nothing, once questions have begun."""
    first = next((n for n, line in enumerate(lines[:12]) if _asks(line, cues)), None)
    if first is None:
        return []
    ends = (
        n for n, x in enumerate(lines) if n > first and x.level in (1, 2) and not _asks(x, cues)
    )
    return lines[: next(ends, len(lines))]


def _shown(reading: Reading, cues: Cues, whole: bool) -> Iterator[Fact]:
    scope = _scope(reading, cues, whole)
    is_sheet = reading.from_owner and reading.page.kind == "faq"
    questions = [line for line in scope if line.level > 1] if is_sheet else []
    questions = questions or _questions(scope, cues)
    for line, card in zip(questions, cards(questions, reading.lines), strict=True):
        answer = _answer_lines(line, card, cues)
        question = _question(line, cues)
        if answer or (question.endswith("?") and _stands_out(line)):
            text = _answer_text(answer, line, cues)
            yield Fact(Kind.FAQ, text, question, evidence=reading.cite(line, *answer))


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
    if site.is_manual and page.kind != "faq" and "faq" not in page.url.lower():
        return False
    folders = page.url.lower().split("/")[3:-1]
    return "faq" in folders or site.cues.within("faq", page.title) or "faq" in site.topics(page)


def _may_have_faqs(page: Page, site: Site) -> bool:
    """A cheap look at the stored text spares most pages the parsing."""
    if site.is_manual or site.topics(page) & {"post", "posts", "utility"} or page.kind == "docs":
        return False
    asked = len(_QUESTION_LINE.findall(site.version.markdown(page)))
    return asked > 1 or b"FAQPage" in site.version.store.blob(page.body)


def _of_page(reading: Reading, site: Site, whole: bool) -> list[Fact]:
    found: dict[tuple[str, str], Fact] = {}
    shown = list(_shown(reading, site.cues, whole))
    answered = {fold(fact.subject) for fact in shown if fact.value}
    more = [fact for fact in _structured(reading) if fold(fact.subject) not in answered]
    answered |= {fold(fact.subject) for fact in more}
    for fact in (*shown, *more):
        is_filler = site.cues.within("theme_text", f"{fact.subject} {fact.value}")
        if not is_filler and (fact.value or fold(fact.subject) not in answered):
            found.setdefault((fold(fact.subject), fold(fact.value)), fact)
    return list(found.values()) if answered else []


def find_faqs(site: Site, names: dict[str, str]) -> Iterator[Fact]:
    """Those of a page about something else stand under its name: `names`, by URL, or its own."""
    said: set[int] = set()
    read = {reading.url for reading in site.pages}
    for page in site.every_page():
        whole = _is_faq_page(page, site)
        if not (whole or page.url in read or _may_have_faqs(page, site)):
            continue
        reading = site.open(page)
        is_general = reading.from_owner or reading.topics & {
            "faq",
            "home",
            "about",
            "contact",
            "pricing",
        }
        group = "" if is_general else names.get(page.url) or site.name_of(reading)
        for fact in _of_page(reading, site, whole):
            if (key := hash((fold(fact.subject), fold(fact.value)))) not in said:
                said.add(key)
                yield replace(fact, group=group, rank=site.rank(reading, "faq"))
