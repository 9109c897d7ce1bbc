"""The FAQ sections that a page shows, and each question's answer."""

import re
from collections.abc import Iterator
from itertools import groupby, zip_longest

from kbcrawler.company.facts import CODE_MARK, Fact, Kind
from kbcrawler.company.finders.questions import (
    ACCORDION,
    asks,
    question_text,
    questions_among,
    stands_out,
)
from kbcrawler.company.reading.marked import marked
from kbcrawler.company.reading.outline import is_action, is_listed, unbulleted
from kbcrawler.company.reading.page import Reading
from kbcrawler.html.layout import Line, cards, is_boxed
from kbcrawler.text.lexicon import Lexicon

_MOST_TITLES = 10
_ORNAMENT = re.compile(r"[\W_]{1,2}|0\d")


def _answer_lines(question: Line, card: list[Line], cues: Lexicon) -> list[Line]:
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


def _answer_text(lines: list[Line], question: Line, cues: Lexicon) -> str:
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
            elif written and line.text[0].islower() and written[-1][-1].isalpha() and _wraps(line):
                written[-1] += f" {line.text}"
            else:
                written.append(line.text)
    text = "\n".join(written)
    label = cues.pattern("answer").match(text)
    return text[label.end() :] if label else text


def _wraps(line: Line) -> bool:
    """It follows a line break inside its paragraph."""
    return line.box.tag == "p" and line.index > line.box.start


def _shares_item(line: Line, question: Line) -> bool:
    item = next((box for box in line.box.lineage() if box.tag == "li"), None)
    return bool(item and item.holds(question))


def _is_faq_title(line: Line, cues: Lexicon, *, strict: bool) -> bool:
    if line.words > 14 or line.is_link:
        return False
    if (line.level or line.words <= 8) and cues.contains("faq", line.text):
        return True
    is_likely = cues.contains("faq_title", line.text) or cues.equals("faq_name", line.text)
    return not strict and line.words <= 8 and is_likely


def _section(title: Line, lines: list[Line], cues: Lexicon) -> list[Line]:
    """It ends at a main heading that asks nothing, once questions have begun."""
    first = next((n for n, line in enumerate(lines[:12]) if asks(line, cues)), None)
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


def _dialogue(asked: list[Line], cues: Lexicon) -> list[Line]:
    """A customer's questions in a row, briefly answered, are an FAQ with no title."""
    runs: list[list[Line]] = [[]]
    for line in asked:
        last = runs[-1][-1:]
        if last and not (1 < line.index - last[0].index <= 3 and line.style == last[0].style):
            runs.append([])
        runs[-1].append(line)
    run = max(runs, key=len)
    is_personal = 2 * sum(cues.contains("asker", line.text) for line in run) > len(run)
    return run if len(run) > 2 and is_personal and not 0 < run[0].level < 3 else []


def _scopes(reading: Reading, cues: Lexicon) -> Iterator[tuple[list[Line], bool]]:
    """Where questions may be, and whether the page calls that an FAQ. A post must."""
    is_post = "post" in reading.topics
    content = [line for line in reading.lines if line.box.zone in ("main", "aside")]
    titles = [n for n, line in enumerate(content) if _is_faq_title(line, cues, strict=is_post)]
    for n in titles[:_MOST_TITLES]:
        is_named = cues.contains("faq", content[n].text)
        section = _section(content[n], content[n + 1 :], cues)
        if len(questions_among(section, cues)) > (not is_named):
            yield section, is_named
    for section in marked(reading, "faq", cues):
        if len(questions_among(section, cues)) > 1:
            yield section, True
    asked = [line for line in content if not is_post and stands_out(line) and asks(line, cues)]
    if sum(map(_is_folded, asked)) > 1:
        yield list(filter(_is_folded, content)), False
    elif (
        not titles
        and not reading.topics & {"policy", "imprint"}
        and (run := _dialogue(asked, cues))
    ):
        yield reading.lines[run[0].index : run[-1].index + 1], False


def _is_reply(title: Line, question: Line, cues: Lexicon) -> bool:
    """A lesser heading right under a question, which asks nothing itself."""
    is_under = title.index == question.index + 1 and 0 < question.level < title.level
    return is_under and not asks(title, cues)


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
    carded = dict(zip(questions, cards(questions, reading.lines), strict=True))
    for line, following in zip_longest(questions, questions[1:]):
        answer = _answer_lines(line, carded[line], cues)
        if not answer and following and _is_reply(following, line, cues):
            answer = [following, *_answer_lines(following, carded[following], cues)]
        question = question_text(line, cues)
        is_aside = line is questions[-1] or not answer or cues.equals("invitation", question)
        if is_aside and cues.starts("invitation", question) and not is_sheet:
            continue
        is_asked = stands_out(line) or (is_list and line.role != "li" and not line.is_link)
        if answer or (question.endswith("?") and is_asked):
            text = _answer_text(answer, line, cues)
            yield Fact(Kind.FAQ, text, question, evidence=reading.cite(line, *answer))


def shown_faqs(reading: Reading, cues: Lexicon, whole: bool) -> Iterator[Fact]:
    """`whole` says that the page is an FAQ and nothing else."""
    content = [line for line in reading.lines if line.box.zone == "main"]
    is_sheet = reading.from_owner and reading.page.kind == "faq"
    if is_sheet and (headings := [line for line in content if line.level > 1]):
        yield from _pairs(headings, reading, cues, is_named=True, is_sheet=True)
        return
    read: set[Line] = set()
    for scope, is_named in [(content, True)] if whole else _scopes(reading, cues):
        questions = questions_among([line for line in scope if line not in read], cues)
        read.update(scope)
        facts = list(_pairs(questions, reading, cues, is_named=is_named))
        is_closed = is_named and len(facts) > 2 and not any(x.is_link for x in questions)
        if is_closed or any(fact.value for fact in facts):
            yield from facts
