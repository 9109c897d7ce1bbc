"""A page without its site's template."""

from itertools import groupby

from kbcrawler.content.model import Block, CleanPage, ExtractedPage
from kbcrawler.content.signs import COPYRIGHT, has_fact, is_dated, is_links
from kbcrawler.content.template import Template


def clean_page(page: ExtractedPage, template: Template) -> CleanPage:
    if page.kind == "not-found":
        return CleanPage(empty="it only says that the page was not found")
    keepers = template.keepers
    body = [block for block in page.blocks if block.zone != "chrome"]
    runs = [(shared, list(run)) for shared, run in groupby(body, lambda b: b.key in keepers)]
    blocks: list[Block] = []
    for number, (shared, run) in enumerate(runs):
        inside = 0 < number < len(runs) - 1
        if not shared or (inside and sum(block.tokens for block in run) < 25):
            blocks += run
        else:
            blocks += [b for b in run if keepers[b.key] == page.url and _informs(b)]
    blocks += [
        block
        for block in page.blocks
        if block.zone == "chrome"
        and keepers.get(block.key, page.url) == page.url
        and has_fact(block.markdown)
        and not COPYRIGHT.search(block.markdown)
    ]
    return CleanPage(blocks) if blocks else CleanPage(empty="it has no text of its own")


def _informs(block: Block) -> bool:
    return not (is_links(block) or is_dated(block.markdown) or COPYRIGHT.search(block.markdown))
