"""Which lines of an FAQ are its questions, however it marks them up."""

import re
from collections import Counter

from kbcrawler.html.layout import Line
from kbcrawler.text.lexicon import Lexicon

_QUESTION_WORDS = 60
_NUMBERING = re.compile(r"^(?:\(\d{1,3}\)|\d{1,3}(?:\.\d{1,2})*[.)]) ")
_MARKER = re.compile(r"^(?:[+▶►▸➕] ?)?(?:0\d (?=\D))?")
_ICON = re.compile(r"(?<=\?)(?:[^\w?.…\"”»)]{1,4}| ?(?:add|expand_more|keyboard_arrow_down))$")
_PERMALINK = " ¶#"
ACCORDION = re.compile(r"faq|accordion|toggle|collaps|spoiler")


def question_text(line: Line, cues: Lexicon) -> str:
    text = _NUMBERING.sub("", _MARKER.sub("", _ICON.sub("", line.text.rstrip(_PERMALINK + "+"))))
    label = cues.pattern("question").match(text)
    return text[label.end() :] if label else text


def asks(line: Line, cues: Lexicon) -> bool:
    if line.words > _QUESTION_WORDS or line.role == "pre":
        return False
    if line.role == "label" and any(box.tag == "form" for box in line.box.lineage()):
        return False
    is_labelled = cues.pattern("question").match(line.text) and not cues.starts("faq", line.text)
    is_unmarked = line.is_title and line.words > 3 and cues.starts("asking", line.text)
    return bool(is_labelled) or is_unmarked or "?" in question_text(line, cues)[-2:]


def _without_contents(lines: list[Line]) -> list[Line]:
    """A table of contents is links in a row. An accordion's links have answers between them."""
    linked = {line.index for line in lines if line.is_link and not line.level}
    return [
        line
        for line in lines
        if not (line.index in linked and line.text.endswith("?"))
        or linked.isdisjoint((line.index - 1, line.index + 1))
        or (line.index + 1 not in linked and line.role != "li" and stands_out(line))
    ]


def stands_out(line: Line) -> bool:
    return (
        bool(line.level) or line.bold or line.role in ("dt", "summary", "title", "button", "label")
    )


def _is_sibling(line: Line, style: tuple[str, str, bool]) -> bool:
    """Pages that grew by hand mix two ways of marking a question."""
    return line.role in ("summary", "dt") or (
        line.level > 2 and bool(style[0]) and style[0] != "li"
    )


def questions_among(lines: list[Line], cues: Lexicon) -> list[Line]:
    """Those in the style that most questions have. In a title's style, a statement counts too."""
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
    chosen = set(asked) | {
        line
        for line in alike
        if line.box.depth in depths
        and not (cues.contains("faq", line.text) or cues.starts("invitation", line.text))
        and (first < line.index < last or is_boxed or line.role in ("summary", "dt"))
    }
    return sorted(chosen, key=lambda line: line.index)
