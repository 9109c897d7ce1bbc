"""Tidies a page's blocks: drops second copies, tables of contents, lone controls and menus."""

import re
from collections import Counter
from itertools import groupby, pairwise

from kbcrawler.content.blocks import Block
from kbcrawler.content.chrome import address_lines
from kbcrawler.content.features import (
    COPYRIGHT,
    IMAGE,
    has_fact,
    has_fact_or_target,
    is_links,
    is_menu,
    is_prose,
    is_remark,
    is_statement,
    is_title,
    letters,
    names_the_next,
    says_closed,
)
from kbcrawler.content.opening_hours import gives_a_day, schedule_lines
from kbcrawler.content.volatile import is_stamp
from kbcrawler.html.controls import LABELS, as_label
from kbcrawler.text.lexicon import ANY_LANGUAGE, any_word
from kbcrawler.text.money import has_money

_BREADCRUMB = re.compile(r"[›»>→/]")
# Below the title, a bare slash is more likely a part of a path or of "and/or".
_SPACED_BREADCRUMB = re.compile(r"[›»>→]| /|/ ")
_PAGING = re.compile(
    rf"[-* «‹←]{{0,6}}{any_word('paging')}(?: (?:topic|page|post|article|chapter|section))?:",
    re.IGNORECASE,
)
_NOT_A_LETTER = re.compile(r"[\W\d_]+")
# They change with every visit.
_COUNTER = re.compile(
    rf"(?:\d{{1,6}}|no) {any_word('counter_word')}|{any_word('counter_label')}: \d+"
    r"|.{0,40}\d+ found this helpful",
    re.IGNORECASE,
)
_MACHINE_TIME = re.compile(r"[^`:]{1,150}\d{4}-\d\d-\d\dT[\d:]{8}[+-]\d\d:\d\d")
_LONGEST_COPY = 200
_LONGEST_LABEL = 30
# So many images with one description have it from the theme, and it tells of none of them.
_SHARED_DESCRIPTION = 4
_SUFFIX = re.compile(r"[kKM%]?\+|%")
# Ornaments that have a line to themselves. A dash, a star or a tick may be a value.
_ORNAMENT = re.compile(r'(?:#+ )?[•·"“”„«»❝❞…‹›]+|\.{3}')
# A slider's position. Without the spaces it is a fraction.
_FIRST_SLIDE = re.compile(r"0?1 / \d\d?|01/\d\d")


def mark_edges(main: list[Block]) -> None:
    """Mark paging links, a breadcrumb, and a closing copyright line or time stamp as chrome."""
    for block in main[:2] + main[-3:]:
        if _turns_pages(block) and len(main) > 1:
            block.zone = "chrome"
    for block in main[:2]:  # the author and time that a theme writes for search engines
        if block.kind == "paragraph" and _MACHINE_TIME.fullmatch(block.markdown):
            block.zone, block.linked = "chrome", len(block.markdown)
    separator = _BREADCRUMB
    for block in main[:3]:
        text = block.markdown
        separator = _SPACED_BREADCRUMB if block.level else separator
        if block.kind == "paragraph" and block.linked and len(text) < 200 and not is_prose(block):
            steps = len(separator.findall(text))
            is_trail = steps > 1 or block is main[0] or block.linked * 2 > len(text)
            if steps and is_trail and not _says_more_than_a_trail(text):
                block.zone = "chrome"
    for block in main[:-9:-1][: len(main) - 1]:
        text = block.markdown
        short = block.kind == "paragraph" and len(text) < 200
        if short and (_is_notice(text) or is_stamp(text)):
            block.zone = "chrome"
        elif len(text) > 60 and not is_links(block):
            break


def _turns_pages(block: Block) -> bool:
    """Such as "Next: Pumps, Up: Watering". "Next: open the valve, as Pumps says." is a step."""
    text = block.markdown
    named = block.linked > len(text) * 0.3 and not text.endswith(".")
    return named and _PAGING.match(text) is not None


def _says_more_than_a_trail(text: str) -> bool:
    """Such as "Go to Settings > Billing." or "$20 / user / month"."""
    sentence = text.endswith((".", ":")) and not text.endswith("...")
    return sentence or "`" in text or has_fact_or_target(text) or has_money(text)


def _is_notice(text: str) -> bool:
    """As against a sentence about copyright, which has no year and runs on."""
    found = COPYRIGHT.search(text, 0, 60)
    if found is None:
        return False
    runs_on = text[found.end() : found.end() + 2].islower() and text.count(" ") > 7
    return not runs_on or any(map(str.isdigit, text))


def needed(blocks: list[Block], in_menus: set[int]) -> list[Block]:
    """Drop menus, and keep only so much of the chrome as states or frames a fact."""
    outside = [number for number, block in enumerate(blocks) if block.zone != "main"]
    dropped = set()
    facts = {number for number in outside if _keep_facts(blocks[number])}
    siblings = schedule_lines(blocks) | address_lines(blocks, facts)
    names = {n for n in outside if id(blocks[n]) not in in_menus and names_the_next(blocks, n)}
    names = {n for n in names if blocks[n].zone == "aside" or n + 1 in facts}
    title = next((block.markdown[2:] for block in blocks if block.level == 1), None)
    for number in outside:
        block = blocks[number]
        if number in facts or number in siblings or number in names or block.zone == "form":
            continue
        in_menu = id(block) in in_menus
        if _turns_pages(block) or (in_menu and title and block.markdown.endswith(title)):
            dropped.add(number)
            continue
        stamp = is_stamp(block.markdown)
        if is_statement(block) and not stamp:
            continue
        after = blocks[number + 1] if number + 1 < len(blocks) else None
        over_menu = after is not None and is_menu(after) and number + 1 not in facts
        over_menu &= number + 1 not in names
        if block.zone == "aside":
            wanted = not is_menu(block) and not (over_menu and block.kind == "heading")
            wanted = wanted or (block.kind == "heading" and after is not None and is_prose(after))
        else:
            near = not facts.isdisjoint((number - 1, number + 1, number + 2))
            titles = block.kind == "heading" and after is not None and is_statement(after)
            remarks = not (in_menu or block.linked) and is_remark(
                after if after and block.level else block
            )
            wanted = (near or titles or remarks) and not (block.linked or over_menu)
        if stamp or not wanted or block.markdown.startswith(IMAGE):
            dropped.add(number)
    return [block for number, block in enumerate(blocks) if number not in dropped]


def _keep_facts(block: Block) -> bool:
    """Whether it has a contact fact or a download. A menu is cut down to those."""
    if block.kind == "list" and is_links(block):
        lines = [line.strip() for line in block.markdown.split("\n") if len(line) < 200]
        stated = [line for line in lines if has_fact_or_target(line) or gives_a_day(line, lines)]
        facts = [f"- {line.removeprefix('- ')}" for line in stated]
        if facts:
            block.markdown, block.linked = "\n".join(facts), 0
        return bool(facts)
    return len(block.markdown) < 1000 and (has_fact_or_target(block.markdown) or says_closed(block))


def tidy(blocks: list[Block], jumps: dict[int, Block], in_menus: set[int]) -> list[Block]:
    """Return the blocks without controls, copies, tables of contents and needless chrome.

    `jumps` has the blocks that only link to places on the page, and `in_menus` those in a menu,
    both by `id`.
    """
    blocks = [block for block in _without_contents(blocks, jumps) if not _is_control(block)]
    blocks = _without_echoed_images(_without_lone_signs(blocks))
    blocks = _without_second_titles(_without_copies(_without_idle_labels(blocks)))
    mark_edges([block for block in blocks if block.zone == "main"])
    return needed(blocks, in_menus)


def _without_contents(blocks: list[Block], jumps: dict[int, Block]) -> list[Block]:
    """Drops a list of links that repeats the page's own headings, and the title over it."""
    lists = [b for b in blocks if b.kind == "list" and (id(b) in jumps or _is_menu_in_text(b))]
    dropped = set()
    if lists:
        titles = {_letters(block.markdown) for block in blocks if len(block.markdown) < 300}
        titles.discard("")  # a phone number has no letters, and repeats no heading
        for block in lists:
            found = [_letters(line) in titles for line in block.markdown.split("\n")]
            # Links with a whole address may lead to other pages, so more of them must match.
            if len(found) > 1 and sum(found) >= len(found) * (0.5 if id(block) in jumps else 0.8):
                dropped.add(id(block))
        dropped.update(id(b) for b, after in pairwise(blocks) if id(after) in dropped and _opens(b))
    dropped |= _links_to_headings(blocks)
    for block, after in pairwise(blocks):
        if len(block.markdown) < 30:
            gone = id(after) in dropped or after.kind == "heading" or after.zone != block.zone
            if gone and _is_contents_title(block):
                dropped.add(id(block))
    return [block for block in blocks if id(block) not in dropped]


def _links_to_headings(blocks: list[Block]) -> set[int]:
    """The `id` of each link in a row of them that repeats the page's headings, as tabs do."""
    headings = {block.markdown[block.level + 1 :] for block in blocks if block.level > 1}
    found: set[int] = set()
    for are_links, group in groupby(blocks, lambda b: b.linked > 0 and b.markdown in headings):
        run = list(group)
        found.update(map(id, run if are_links and len(run) > 1 else ()))
    return found


def _without_second_titles(blocks: list[Block]) -> list[Block]:
    """Drops a line or a lesser heading that says what the heading next to it does."""
    dropped = set()
    for one, other in pairwise(blocks):
        if (one.level or other.level) and one.zone == other.zone:
            title, second = sorted((one, other), key=lambda block: block.level or 7)
            is_same = title.markdown.lstrip("# ") == second.markdown.lstrip("# ")
            if is_same and not second.anchor and title.level != second.level:
                dropped.add(id(second))
    return [block for block in blocks if id(block) not in dropped]


def _is_menu_in_text(block: Block) -> bool:
    return block.zone == "main" and is_menu(block)


def _opens(block: Block) -> bool:
    """Whether it may be the label over a table of contents."""
    is_label = len(block.markdown) < _LONGEST_LABEL and not has_fact(block.markdown)
    return is_label and (_is_bold(block) or block.zone == "aside")


def _is_contents_title(block: Block) -> bool:
    return as_label(block.markdown.lstrip("#*0123456789. ")) in ANY_LANGUAGE.word_set(
        "contents_title"
    )


def _letters(text: str) -> str:
    return _NOT_A_LETTER.sub("", text.lower())


def _is_control(block: Block) -> bool:
    text = block.markdown
    if _ORNAMENT.fullmatch(text):
        return True
    if len(text) > 70 or block.kind not in ("paragraph", "list"):
        return False
    if _COUNTER.fullmatch(text) or _FIRST_SLIDE.fullmatch(text):
        return True
    labels = [as_label(line) for line in text.split("\n")]
    if labels == [""]:
        return block.linked > 0 or text in ("/", "\\|", "|", "▸", "←")
    known = all(label in LABELS for label in labels)
    return known and (block.linked > 0 or " " in labels[0] or text in ("Copy", "Copied!"))


def _without_lone_signs(blocks: list[Block]) -> list[Block]:
    """A plus sign belongs to the figure before it, or is the handle of an accordion."""
    kept: list[Block] = []
    for block in blocks:
        if kept and _SUFFIX.fullmatch(block.markdown) and kept[-1].markdown[-1].isdigit():
            kept[-1].markdown += block.markdown
        elif block.markdown != "+" or not kept or not is_title(kept[-1]):
            kept.append(block)
    return kept


def _without_echoed_images(blocks: list[Block]) -> list[Block]:
    """Drops a description that only repeats a caption or a title, or that many images share."""
    images = Counter(block.markdown for block in blocks if block.markdown.startswith(IMAGE))
    if not images:
        return blocks
    said = {letters(b.markdown) for b in blocks if len(b.markdown) < 300 and b.zone == "main"}
    idle = {
        text
        for text, copies in images.items()
        if letters(text.removeprefix(IMAGE)) in said or copies >= _SHARED_DESCRIPTION
    }
    return [block for block in blocks if block.markdown not in idle]


def _without_idle_labels(blocks: list[Block]) -> list[Block]:
    """A row of captions whose pictures were left out."""
    kept: list[Block] = []
    for labels, group in groupby(blocks, lambda block: block.markdown.endswith(":**")):
        run = list(group)
        kept += run[:1] if labels and len(run) > 3 and all(map(_is_bold, run)) else run
    return kept


def _is_bold(block: Block) -> bool:
    return block.markdown.startswith("**") and block.markdown.count("**") == 2


def _without_copies(blocks: list[Block]) -> list[Block]:
    """Drops blocks that repeat the ones just before them, and a long run that comes again whole.

    Anything less may be meant: two options have one description, and two plans one feature.
    """
    texts = [f"{block.zone}{block.markdown}" for block in blocks]
    latest: dict[str, int] = {}
    kept = []
    number = 0
    while number < len(blocks):
        before = latest.get(texts[number])
        length = 0
        if before is not None:
            limit = min(number - before, len(blocks) - number, _LONGEST_COPY)
            while length < limit and texts[before + length] == texts[number + length]:
                length += 1
            if _is_copy(blocks, number, length, adjacent=before + length == number):
                latest.update((texts[at], at) for at in range(number, number + length))
                number += length
                continue
        latest[texts[number]] = number
        kept.append(blocks[number])
        number += 1
    return kept


def _is_copy(blocks: list[Block], start: int, length: int, adjacent: bool) -> bool:
    first = blocks[start]
    if first.markdown.startswith(IMAGE) and length == 1:
        return True
    run = blocks[start : start + length]
    size = sum(len(block.markdown) for block in run)
    if any(block.kind == "code" for block in run):
        return False
    if adjacent:  # a row of values, such as "Yes" and "Yes", is no copy
        return size > 24 or any(block.kind == "heading" for block in run)
    after = blocks[start + length] if start + length < len(blocks) else None
    whole_section = first.kind == "heading" and (after is None or 0 < after.level <= first.level)
    return whole_section and first.level <= 2 and length > 1 and size > 120
