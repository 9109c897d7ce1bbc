"""What stands round a page's content, and how much of it is worth handing on to cleaning."""

import re

from kbcrawler.content.blocks import Block
from kbcrawler.content.chrome import address_lines
from kbcrawler.content.features import (
    COPYRIGHT,
    IMAGE,
    has_fact_or_target,
    is_links,
    is_menu,
    is_prose,
    is_remark,
    is_statement,
    says_closed,
)
from kbcrawler.content.opening_hours import gives_a_day, schedule_lines
from kbcrawler.content.volatile import is_stamp
from kbcrawler.text.lexicon import any_word
from kbcrawler.text.money import has_money

_BREADCRUMB = re.compile(r"[›»>→/]")
# Below the title, a bare slash is more likely a part of a path or of "and/or".
_SPACED_BREADCRUMB = re.compile(r"[›»>→]| /|/ ")
_PAGING = re.compile(
    rf"[-* «‹←]{{0,6}}{any_word('paging')}(?: (?:topic|page|post|article|chapter|section))?:",
    re.IGNORECASE,
)


def mark_edges(main: list[Block]) -> None:
    """Links to the next page, a breadcrumb, and a copyright line or time stamp at the end."""
    for block in main[:2] + main[-3:]:
        if _turns_pages(block) and len(main) > 1:
            block.zone = "chrome"
    separator = _BREADCRUMB
    for block in main[:3]:
        text = block.markdown
        separator = _SPACED_BREADCRUMB if block.level else separator
        if block.kind == "paragraph" and block.linked and len(text) < 200 and not is_prose(block):
            steps = len(separator.findall(text))
            if steps and (steps > 1 or block is main[0]) and not _says_more_than_a_trail(text):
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
    """Without menus, and with only so much of the chrome as states or frames a fact."""
    outside = [number for number, block in enumerate(blocks) if block.zone != "main"]
    dropped = set()
    facts = {number for number in outside if _keep_facts(blocks[number])}
    siblings = schedule_lines(blocks) | address_lines(blocks, facts)
    title = next((block.markdown[2:] for block in blocks if block.level == 1), None)
    for number in outside:
        block = blocks[number]
        if number in facts or number in siblings or block.zone == "form":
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
