"""Where on a page a question and its answer begin and end."""

import re
from collections.abc import Iterator

from kbcrawler.content.blocks import Block
from kbcrawler.text.lexicon import any_word
from kbcrawler.text.sentences import is_question

_LABELLED = re.compile(rf"\**{any_word('question_label')}\**:")
_LONGEST_QUESTION = 300


def answered_questions(blocks: list[Block], is_faq: bool) -> Iterator[tuple[int, int]]:
    """Ranges of `blocks`, in which a block may stand several times in a row.

    A range starts at the headings right above its question, since no chunk can end on those.
    """
    asks = [
        _is_question(block) or (is_faq and block.kind == "heading" and block.level > 1)
        for block in blocks
    ]
    for index, block in enumerate(blocks):
        if not asks[index] or (index and blocks[index - 1] is block):
            continue
        start = index
        while start and blocks[start - 1].kind == "heading":
            start -= 1
        if block.kind == "heading":
            yield start, _end_of_section(blocks, asks, index, is_faq)
        else:
            yield start, _end_of_reply(blocks, asks, index, is_faq)


def _end_of_section(blocks: list[Block], asks: list[bool], index: int, is_faq: bool) -> int:
    """Subsections belong to the answer, unless an article only has a question for its name."""
    level = blocks[index].level
    first_subsection = None
    for end in range(index + 1, len(blocks)):
        block = blocks[end]
        if block.kind != "heading":
            continue
        if block.level <= level:
            # One question after another is a list of questions, whatever the page's kind.
            return end if asks[end] or is_faq else first_subsection or end
        if _is_question(block):
            return first_subsection or end
        first_subsection = first_subsection or end
    return len(blocks) if is_faq and level > 1 else first_subsection or len(blocks)


def _end_of_reply(blocks: list[Block], asks: list[bool], index: int, is_faq: bool) -> int:
    """Up to the next question or heading. A lone question in prose takes only the next block."""
    end = index + 1
    while end < len(blocks) and not asks[end] and blocks[end].kind != "heading":
        end += 1
    is_listed = end < len(blocks) and blocks[end].kind != "heading"
    if is_faq or is_listed or blocks[index].markdown.startswith("**"):
        return end
    return min(end, index + 2)


def _is_question(block: Block) -> bool:
    if block.kind not in ("heading", "paragraph"):
        return False
    line = block.markdown[: _LONGEST_QUESTION + 1].partition("\n")[0]
    return len(line) <= _LONGEST_QUESTION and (is_question(line) or bool(_LABELLED.match(line)))
