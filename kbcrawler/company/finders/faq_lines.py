"""Tells which of an FAQ's lines are its questions, and which make up each answer."""

import re
from collections import Counter
from itertools import groupby, pairwise

from kbcrawler.company.facts import CODE_MARK
from kbcrawler.company.finders.places import without_emoji
from kbcrawler.company.finders.ties import contact_keys
from kbcrawler.company.reading.outline import is_action, is_listed, unbulleted
from kbcrawler.company.reading.records import box_of
from kbcrawler.html.layout import Line
from kbcrawler.text.lexicon import Lexicon
from kbcrawler.text.normalize import UNSPACED, fold
from kbcrawler.text.sentences import ends_sentence, is_question

_QUESTION_WORDS = 60
_BUTTON_WORDS = 6
_NUMBERING = re.compile(r"^(?:\(\d{1,3}\) |\d{1,3}(?:\.\d{1,2})*(?:[.)] |[、．] ?))")
_MARKER = re.compile(r"^(?:[+▶►▸➕] ?)?(?:0\d(?: (?=\D)|(?=[^\x00-\x7f])))?")
_ICON = re.compile(
    r"(?<=[?？])(?:[^\w?.…\"”»)）」]{1,4}| ?(?:add|expand_more|keyboard_arrow_down))$"
)
_EXAMPLE = re.compile(r"[^:：)）]{1,12}[:：)）]")
_PERMALINK = " ¶#"
# A question's or an answer's badge: on a line of its own, or glued to a script with no spaces.
QUESTION_BADGE = re.compile(rf"[QＱ] ?\d{{0,2}}\W?(?:$| ?(?=[{UNSPACED}])| (?=.*[?？]$))")
ANSWER_BADGE = re.compile(rf"[AＡ] ?\d{{0,2}}\W?(?:$| ?(?=[{UNSPACED}]))")
_ORNAMENT = re.compile(rf"[\W_]{{1,2}}|0\d|{QUESTION_BADGE.pattern}|{ANSWER_BADGE.pattern}")
ACCORDION = re.compile(r"faq|accordion|toggle|collaps|spoiler")


def question_text(line: Line, cues: Lexicon) -> str:
    """Return a question without its number, label or icon."""
    text = _NUMBERING.sub("", _MARKER.sub("", _ICON.sub("", line.text.rstrip(_PERMALINK + "+"))))
    label = cues.pattern("question").match(text) or QUESTION_BADGE.match(text)
    return text[label.end() :] if label else text


def asks(line: Line, cues: Lexicon) -> bool:
    """Tell whether a line asks something."""
    if line.words > _QUESTION_WORDS or line.role == "pre" or not fold(line.text):
        return False
    if (lead := _EXAMPLE.match(line.text)) and cues.equals("example", lead[0]):
        return False  # a form's hint
    if line.role == "label" and any(box.tag == "form" for box in line.box.lineage()):
        return False
    label = cues.pattern("question").match(line.text) or QUESTION_BADGE.match(line.text)
    is_labelled = label and line.text[label.end() :] and not cues.starts("faq", line.text)
    is_unmarked = line.is_title and line.words > 3 and cues.starts("asking", line.text)
    text = question_text(line, cues)
    return bool(
        is_labelled or is_unmarked or is_question(text) or cues.pattern("asking_end").search(text)
    )


def _without_contents(lines: list[Line]) -> list[Line]:
    """A table of contents is links in a row. An accordion's links have answers between them."""
    links = (line for line in lines if line.is_link and not line.level)
    linked = {line.index for line in links if is_question(line.text) or not line.is_prose}
    return [
        line
        for line in lines
        if not (line.index in linked and is_question(line.text))
        or linked.isdisjoint((line.index - 1, line.index + 1))
        or (line.index + 1 not in linked and line.role != "li" and stands_out(line))
    ]


def stands_out(line: Line) -> bool:
    """Tell whether a line is marked up as a title or as an accordion's handle."""
    return (
        bool(line.level) or line.bold or line.role in ("dt", "summary", "title", "button", "label")
    )


def _is_sibling(line: Line, style: tuple[str, str, bool]) -> bool:
    """Pages that grew by hand mix two ways of marking a question."""
    return line.role in ("summary", "dt") or (
        line.level > 2 and bool(style[0] or style[2]) and style[0] != "li"
    )


def _badged(lines: list[Line]) -> list[Line]:
    """Those below a line "Q", or above it if "A" follows at once."""
    return [
        lines[n - 1] if n and ANSWER_BADGE.fullmatch(below.text) else below
        for n, (badge, below) in enumerate(pairwise(lines))
        if QUESTION_BADGE.fullmatch(badge.text)
    ]


def questions_among(lines: list[Line], cues: Lexicon) -> list[Line]:
    """Return the lines in the style of most questions. In a title's, a statement counts too."""
    if len(badged := _badged(lines)) > 1:
        return badged
    lines = _without_contents(lines)
    asked = [line for line in lines if asks(line, cues)]
    voters = [line for line in asked if not cues.starts("invitation", line.text)]
    titles = [line for line in voters if stands_out(line)]
    if not (voters := titles if 3 * len(titles) >= len(voters) else voters):
        return []
    style, votes = Counter(line.style for line in voters).most_common(1)[0]
    levels = {line.box.depth for line in voters if line.style == style}
    alike = [line for line in lines if line.style == style and line.words <= _QUESTION_WORDS]
    is_scattered = 2 * votes < len(voters)
    asked = [
        line
        for line in asked
        if line.style == style
        or _is_sibling(line, style)
        or (line.box.depth in levels and (line.bold or is_scattered) and line.role != "li")
    ]
    if all(_NUMBERING.match(line.text) for line in asked) and stands_out(asked[0]):
        return [line for line in lines if line.style == style and _NUMBERING.match(line.text)]
    if not stands_out(asked[0]) or asked[0].bold or len(asked) < 0.6 * len(alike):
        return asked
    first, last = asked[0].index, asked[-1].index
    depths = {line.box.depth for line in asked}
    is_boxed = ACCORDION.search(" ".join(box.names + box.tag for box in asked[0].box.lineage()))
    # Where each question is a link that unfolds its answer, a plain heading is something else.
    are_links = all(line.is_link for line in asked)
    chosen = set(asked) | {
        line
        for line in alike
        if line.box.depth in depths
        and not (cues.contains("faq", line.text) or cues.starts("invitation", line.text))
        and (first < line.index < last or line.role in ("summary", "dt") or is_boxed)
        and (line.is_link or not are_links)
    }
    return sorted(chosen, key=lambda line: line.index)


def is_action_link(line: Line, cues: Lexicon) -> bool:
    """Tell whether a link calls to act, or is short with an arrow or an emoji and no contact."""
    is_adorned = line.words <= _BUTTON_WORDS and without_emoji(line.text) != line.text
    is_adorned = is_adorned and not contact_keys(line)
    return line.is_link and (is_adorned or is_action(line, cues))


def _is_ornament(line: Line, cues: Lexicon) -> bool:
    """A sign, a badge, or a label such as "Answer:" on a line of its own."""
    is_label = any(cues.equals(x, line.text) for x in ("question_label", "answer_label"))
    return bool(_ORNAMENT.fullmatch(line.text)) or (is_label and line.text.endswith((":", "：")))


def answer_lines(question: Line, card: list[Line], cues: Lexicon) -> list[Line]:
    """Return the lines of a question's card that answer it."""
    lines = []
    # A footer that the markup does not name may differ from page to page in its first lines.
    footers = {x.box.parent for x in card if x.repeated and x.role == "dt"}
    # An accordion's panel may have headings of its own.
    is_folded = question.role in ("button", "summary") and box_of(card) is not None
    for line in card:
        if line.index <= question.index or line.text == question.text:
            continue
        is_next_title = line.level and line.level <= (question.level or 3) and line.words < 15
        is_next_title = is_next_title and not is_folded
        # Builders make an accordion's panel from the parts of a drop-down menu.
        is_panel = line.box.zone == "menu" and line.index == question.index + 1 and line.is_prose
        is_frame = line.box.zone != question.box.zone and not is_panel
        is_frame |= not question.repeated and (line.repeated or line.box.parent in footers)
        is_paging = bool(line.links) and cues.equals("paging", re.split("[:：]", line.text)[0])
        is_next_title = is_next_title or (
            question.is_link and line.style == question.style and is_question(line.text)
        )
        if is_next_title or is_frame or is_paging or line.role == "label":
            break
        # An accordion's button may hold the answer too.
        is_control = line.role == "button" and not (
            question.role == "button" and (line.words > _BUTTON_WORDS or ends_sentence(line.text))
        )
        is_jump = line.words <= _BUTTON_WORDS and all(x.href.startswith("#") for x in line.links)
        is_button = is_control or (line.is_link and is_jump) or is_action_link(line, cues)
        if not (is_button or _is_ornament(line, cues)):
            lines.append(line)
    # The title of the next group of questions, or of a call to action.
    is_title = lines[1:] and lines[-1].is_title
    return lines[:-1] if is_title and (not box_of(card) or is_question(lines[-1].text)) else lines


def answer_text(lines: list[Line], question: Line, cues: Lexicon) -> str:
    """Write an answer as text, keeping its lists and code."""
    written = []
    for row, group in groupby(lines, lambda x: x.box.cell and x.box.cell.parent):
        cells = list(group)
        if row and not row.holds(question) and (cells[1:] or not question.box.cell):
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
    if not label and QUESTION_BADGE.match(question.text):
        label = ANSWER_BADGE.match(text)
    return text[label.end() :] if label else text


def _wraps(line: Line) -> bool:
    """It follows a line break inside its paragraph."""
    return line.box.tag == "p" and line.index > line.box.start


def _shares_item(line: Line, question: Line) -> bool:
    item = next((box for box in line.box.lineage() if box.tag == "li"), None)
    return bool(item and item.holds(question))
