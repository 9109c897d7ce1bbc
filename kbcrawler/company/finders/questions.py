"""The questions that a page shows, each with its answer, however it marks them up."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import groupby

from kbcrawler.company.cues import Cues
from kbcrawler.company.facts import CODE_MARK, Fact, Kind
from kbcrawler.company.reading.lines import Line, cards, is_boxed
from kbcrawler.company.reading.outline import is_action, is_listed, unbulleted
from kbcrawler.company.reading.page import Reading

_QUESTION_WORDS = 60
_MOST_TITLES = 10
_NUMBERING = re.compile(r"^(?:\(\d{1,3}\)|\d{1,3}(?:\.\d{1,2})*[.)]) ")
_PERMALINK = " ¶#"
_ACCORDION = re.compile(r"faq|accordion|toggle|collaps|spoiler")
_ORNAMENT = re.compile(r"[\W_]{1,2}|0\d")


def _question(line: Line, cues: Cues) -> str:
    text = _NUMBERING.sub("", line.text.rstrip(_PERMALINK + "+"))
    label = cues.pattern("question").match(text)
    return text[label.end() :] if label else text


def _asks(line: Line, cues: Cues) -> bool:
    if line.words > _QUESTION_WORDS or line.role in ("pre", "label"):
        return False
    is_labelled = cues.pattern("question").match(line.text) and not cues.opens("faq", line.text)
    return bool(is_labelled) or "?" in _question(line, cues)[-2:]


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


def _is_sibling(line: Line, style: tuple[str, str, bool]) -> bool:
    """Pages that grew by hand mix two ways of marking a question."""
    return line.role in ("summary", "dt") or (
        line.level > 2 and bool(style[0]) and style[0] != "li"
    )


def _questions(lines: list[Line], cues: Cues) -> list[Line]:
    """Those in the style that most questions have. In a title's style, a statement counts too."""
    lines = _without_contents(lines)
    asked = [line for line in lines if _asks(line, cues)]
    voters = [line for line in asked if not cues.opens("invitation", line.text)]
    titles = [line for line in voters if _stands_out(line)]
    if not (voters := titles if 3 * len(titles) >= len(voters) else voters):
        return []
    style = Counter(line.style for line in voters).most_common(1)[0][0]
    alike = [line for line in lines if line.style == style and line.words <= _QUESTION_WORDS]
    asked = [line for line in asked if line.style == style or _is_sibling(line, style)]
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
        is_frame = line.box.zone != question.box.zone or (line.repeated and not question.repeated)
        if is_next_title or is_frame or line.role == "label":
            break
        is_button = line.role == "button" or (line.is_link and is_action(line, cues))
        if not is_button and not _ORNAMENT.fullmatch(line.text):
            lines.append(line)
    # The title of the next group of questions.
    return lines[:-1] if lines[1:] and lines[-1].is_title and not is_boxed(card) else lines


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
    titles = [
        n
        for n, x in enumerate(content)
        if x.words <= 8 and not x.is_link and cues.within("faq_title", x.text)
    ]
    for n in titles[:_MOST_TITLES]:
        section = _until_unasked(content[n + 1 :], cues)
        if len(_questions(section, cues)) > (not cues.within("faq", content[n].text)):
            return section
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


def shown_faqs(reading: Reading, cues: Cues, whole: bool) -> Iterator[Fact]:
    scope = _scope(reading, cues, whole)
    is_sheet = reading.from_owner and reading.page.kind == "faq"
    questions = [line for line in scope if line.level > 1] if is_sheet else []
    questions = questions or _questions(scope, cues)
    for line, card in zip(questions, cards(questions, reading.lines), strict=True):
        answer = _answer_lines(line, card, cues)
        question = _question(line, cues)
        is_aside = line is questions[-1] or not answer or cues.equals("invitation", question)
        if is_aside and cues.opens("invitation", question) and not is_sheet:
            continue
        if answer or (question.endswith("?") and _stands_out(line)):
            text = _answer_text(answer, line, cues)
            yield Fact(Kind.FAQ, text, question, evidence=reading.cite(line, *answer))
