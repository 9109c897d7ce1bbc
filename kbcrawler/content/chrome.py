"""What is worth keeping, once, of a site's header and footer."""

import re
from dataclasses import replace

from kbcrawler.content.model import Block, to_markdown
from kbcrawler.content.passing import is_passing, is_stamp
from kbcrawler.content.signs import (
    COPYRIGHT,
    contacts,
    has_fact,
    has_fact_or_target,
    has_place_or_hours,
    is_links,
    is_prose,
    is_remark,
    is_statement,
    mentions_consent,
    says_closed,
)
from kbcrawler.content.tokens import block_tokens

# Without a heading, what is kept would be filed under the page's last section.
_HEADINGS = {
    "en": ("Contact", "About this site"),
    "ru": ("Контакты", "О сайте"),
    "uk": ("Контакти", "Про сайт"),
    "de": ("Kontakt", "Über diese Website"),
    "fr": ("Contact", "À propos de ce site"),
    "es": ("Contacto", "Sobre este sitio"),
    "it": ("Contatti", "Su questo sito"),
}
_PIECES = re.compile(r"\n|(?<=\w\w\w[.!])(?<!str\.) (?=[^a-z])| [|·•—–] (?!\d\d?[:.]\d\d\b)")
_NOTICE = re.compile(
    r"(?:copyright|©|\(c\)|^@)(?:[ ©]{0,3}\d{4}(?: ?[-–] ?\d{4})?)?|\b\d{4}(?=,? ©)"
    r"|all rights reserved|все права защищены|alle rechte vorbehalten",
    re.IGNORECASE,
)
_ONLY_TIMES = re.compile(r"(?:[\d\W]|[ap]\.?m|uhr|to|bis|до|с)+", re.IGNORECASE)


def lasting(block: Block) -> Block | None:
    """The block without its copyright notice and time stamps, if anything is left."""
    text = block.markdown
    if block.kind == "code" or len(text) > 400:
        return block
    changes = is_stamp if block.zone == "main" else is_passing
    if not COPYRIGHT.search(text) and not changes(text):
        return block
    facts = []
    may_remark = block.zone != "main" and not block.linked and COPYRIGHT.search(text)
    for piece in _PIECES.split(text):
        rest = _NOTICE.sub("", piece).strip(" ,.-*")
        beside = may_remark and not COPYRIGHT.search(piece)
        remarks = beside and rest.count(" ") > 1 and is_remark(Block("paragraph", rest))
        if (remarks or has_fact(rest)) and not is_passing(rest):
            facts.append(rest)
    if not facts:
        return None
    markdown = ". ".join(facts).lstrip("#>`~<|= ")
    return replace(block, kind="paragraph", markdown=markdown, tokens=block_tokens(markdown))


def chrome_facts(
    chrome: list[Block], content: list[Block], language: str | None, of_the_site: set[int]
) -> list[Block]:
    """Its statements, then the contact facts that `content` lacks.

    A short remark is kept only if its key is `of_the_site`: on one page it is some control's state.
    """
    blocks = _distinct([block for block in map(lasting, chrome) if block is not None])
    facts = [number for number, block in enumerate(blocks) if _is_fact(block)]
    said = to_markdown(content)
    new = _new_facts(blocks, facts, said) if facts else set()
    near = {place for number in new for place in (number - 1, number + 1)}.difference(facts)
    framed = new | {n for n in near if 0 <= n < len(blocks) and _frames(blocks, n, new)}
    lines = [blocks[number] for number in sorted(framed)]
    notes: list[Block] = []
    taken = framed.union(facts)
    for number, block in enumerate(blocks):
        remarks = block.key in of_the_site and is_remark(block) and block.markdown not in said
        if number not in taken and (remarks or _is_note(block)):
            titled = number > 0 and blocks[number - 1].kind == "heading"
            notes += blocks[number - titled : number + 1]
    contact, about = _HEADINGS.get(language or "", _HEADINGS["en"])
    if not any(has_fact(block.markdown) for block in lines):
        notes, lines = notes + lines, []
    level = 1 if sum(block.level == 1 for block in content) > 1 else 2
    return _under(about, level, notes) + _under(contact, level, lines)


def _distinct(blocks: list[Block]) -> list[Block]:
    """Each text once, but for the hours that several days have."""
    found: dict[tuple[str, str], Block] = {}
    above = ""
    for block in blocks:
        text = block.markdown
        found.setdefault((above if _is_hours_of_a_day(block) else "", text), block)
        above = text
    return list(found.values())


def _is_hours_of_a_day(block: Block) -> bool:
    text = block.markdown
    if len(text) > 40:
        return False
    if _ONLY_TIMES.fullmatch(text):
        return has_place_or_hours(text)
    return says_closed(block) and text.count(" ") < 2


def _is_note(block: Block) -> bool:
    """Links to pages that have questions for titles are not prose."""
    pointer = is_links(block) and not block.markdown.endswith((".", "!"))
    return is_statement(block) and not pointer and not mentions_consent(block)


def _under(title: str, level: int, blocks: list[Block]) -> list[Block]:
    if not blocks:
        return []
    markdown = f"{'#' * level} {title}"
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
        unsaid = text not in content or _is_hours_of_a_day(blocks[number])
        if unsaid and (found - known or not found or has_place_or_hours(text)):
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
