"""Picks the statements and contact facts that are kept, once, of a site's header and footer."""

import re
from dataclasses import replace

from kbcrawler.content.blocks import Block, to_markdown
from kbcrawler.content.control_labels import names_a_control
from kbcrawler.content.features import (
    COPYRIGHT,
    contacts,
    has_fact,
    has_fact_or_target,
    has_place_or_hours,
    is_links,
    is_prose,
    is_remark,
    is_statement,
    is_title,
    mentions_consent,
    says_closed,
)
from kbcrawler.content.opening_hours import find_schedules, has_times
from kbcrawler.content.volatile import is_stamp, is_volatile, may_change
from kbcrawler.text.lexicon import any_word, lexicon_for
from kbcrawler.text.tokens import block_tokens

_PIECES = re.compile(r"\n|(?<=\w\w\w[.!])(?<!str\.) (?=[^a-z])| [|·•—–] (?!\d\d?[:.]\d\d\b)")
_NOTICE = re.compile(
    r"(?:copyright|©|\(c\)|^@)(?:[ ©]{0,3}\d{4}(?: ?[-–] ?\d{4})?)?|\b\d{4}(?=,? ©)"
    rf"|{any_word('rights_reserved')}",
    re.IGNORECASE,
)
# In blocks and in characters: a building, a district, a town and a country, each on its own line.
_ADDRESS_LINES = 4
_ADDRESS_LINE = 40


def lasting(block: Block) -> Block | None:
    """Return the block without its copyright notice and time stamps, or None if that is all."""
    text = block.markdown
    if block.kind == "code" or len(text) > 400:
        return block
    gives_hours = has_times(text)
    changes = is_stamp if block.zone == "main" or gives_hours else is_volatile
    if not COPYRIGHT.search(text) and not changes(text):
        return block
    facts = []
    may_remark = block.zone != "main" and not block.linked and COPYRIGHT.search(text)
    for piece in _PIECES.split(text):
        rest = _NOTICE.sub("", piece).strip(" ,.-*")
        beside = may_remark and not COPYRIGHT.search(piece)
        remarks = beside and rest.count(" ") > 1 and is_remark(Block("paragraph", rest))
        is_a_day = gives_hours and rest and not (COPYRIGHT.search(piece) or is_stamp(piece))
        if (remarks or is_a_day or has_fact(rest)) and not is_volatile(rest):
            facts.append(rest)
    if not facts:
        return None
    markdown = ". ".join(facts).lstrip("#>`~<|= ")
    return replace(block, kind="paragraph", markdown=markdown, tokens=block_tokens(markdown))


def chrome_facts(
    chrome: list[Block], content: list[Block], language: str | None, of_the_site: set[int]
) -> list[Block]:
    """Return the chrome's statements, then the contact facts that `content` lacks.

    A short remark is kept only if its key is `of_the_site`: on one page it is some control's state.
    """
    said = to_markdown(content)
    blocks, hours = _distinct([block for block in map(lasting, chrome) if block is not None], said)
    facts = [n for n, block in enumerate(blocks) if n not in hours and _is_fact(block)]
    new = _new_facts(blocks, facts, said) if facts else set()
    near = {place for number in new for place in (number - 1, number + 1)}.difference(facts)
    framed = new | {n for n in near if 0 <= n < len(blocks) and _frames(blocks, n, new)}
    framed |= hours | address_lines(blocks, new).difference(facts)
    lines = [blocks[number] for number in sorted(framed)]
    notes: list[Block] = []
    taken = framed.union(facts)
    for number, block in enumerate(blocks):
        remarks = block.key in of_the_site and is_remark(block) and block.markdown not in said
        if number not in taken and (remarks or _is_note(block)):
            titled = number > 0 and blocks[number - 1].kind == "heading"
            notes += blocks[number - titled : number + 1]
    if not hours and not any(has_fact(block.markdown) for block in lines):
        notes, lines = notes + lines, []
    level = 1 if sum(block.level == 1 for block in content) > 1 else 2
    about = under_heading("about_heading", language, level, notes)
    return about + under_heading("contact_heading", language, level, lines)


def address_lines(blocks: list[Block], facts: set[int]) -> set[int]:
    """Return the positions of the short lines, such as a town, that go on from a street."""
    lines = set()
    for fact in facts:
        street = blocks[fact]
        if not has_place_or_hours(street.markdown):
            continue
        for number, block in enumerate(blocks[fact + 1 : fact + 1 + _ADDRESS_LINES], fact + 1):
            text = block.markdown
            is_sibling = (block.kind, block.slot, block.zone) == (
                "paragraph",
                street.slot,
                street.zone,
            )
            if not is_sibling or block.linked or len(text) > _ADDRESS_LINE or is_title(block):
                break
            if names_a_control(text) or may_change(text) or COPYRIGHT.search(text):
                break
            lines.add(number)
    return lines


def _distinct(blocks: list[Block], content: str) -> tuple[list[Block], set[int]]:
    """Each text once, and the positions of the opening hours among them.

    A schedule counts as one text, since several of its days may have the same hours.
    """
    schedules = {schedule.lines.start: schedule.lines for schedule in find_schedules(blocks)}
    distinct: list[Block] = []
    hours: set[int] = set()
    seen = set()
    end = 0
    for number, block in enumerate(blocks):
        if number in schedules:
            start, end = max(number, end), schedules[number].stop
            text = to_markdown(blocks[start:end])
            if text not in seen and text not in content:
                hours.update(range(len(distinct), len(distinct) + end - start))
                distinct += map(_as_line, blocks[start:end])
            seen.update([text, *(line.markdown for line in blocks[start:end])])
        elif number >= end and block.markdown not in seen:
            seen.add(block.markdown)
            distinct.append(block)
    return distinct, hours


def _as_line(block: Block) -> Block:
    """A heading among the hours would take the address below it into its section."""
    if not block.level:
        return block
    markdown = f"**{block.markdown[block.level + 1 :]}**"
    return replace(
        block, kind="paragraph", markdown=markdown, level=0, tokens=block_tokens(markdown)
    )


def _is_note(block: Block) -> bool:
    """Links to pages that have questions for titles are not prose."""
    pointer = is_links(block) and not block.markdown.endswith((".", "!"))
    return is_statement(block) and not pointer and not mentions_consent(block)


def under_heading(
    phrase: str, language: str | None, level: int, blocks: list[Block]
) -> list[Block]:
    """Put a heading over the blocks, which would otherwise be filed under the last section."""
    if not blocks:
        return []
    markdown = f"{'#' * level} {lexicon_for(language).phrase(phrase)}"
    return [Block("heading", markdown, level, tokens=block_tokens(markdown)), *blocks]


def _is_fact(block: Block) -> bool:
    text = block.markdown
    if len(text) > 150 and is_prose(block):
        return False
    return has_fact_or_target(text) or says_closed(block)


def _new_facts(blocks: list[Block], facts: list[int], content: str) -> set[int]:
    """The header's phone number is not repeated where the footer or the content has it."""
    known = contacts(content)
    new = set()
    for number in sorted(facts, key=lambda number: -len(blocks[number].markdown)):
        text = blocks[number].markdown
        found = contacts(text)
        if text not in content and (found - known or not found or has_place_or_hours(text)):
            new.add(number)
            known |= found
    return new


def _frames(blocks: list[Block], number: int, facts: set[int]) -> bool:
    """A label or a name above a fact, or the rest of an address or of the hours below one."""
    text = blocks[number].markdown
    if len(text) > 60 or blocks[number].kind == "heading" or is_statement(blocks[number]):
        return False
    if number + 1 in facts and not (blocks[number].kind == "list" and blocks[number - 1].level):
        return text.count(" ") < 4 or not text.endswith((".", "!"))
    return has_place_or_hours(blocks[number - 1].markdown) and not text.endswith((":", "**"))
