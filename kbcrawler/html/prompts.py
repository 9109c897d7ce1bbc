"""Forms, newsletter prompts and cookie banners, and what they say that is worth keeping."""

from itertools import pairwise

from kbcrawler.content.blocks import Block, to_markdown
from kbcrawler.content.control_labels import asks_to_subscribe, instructs, names_a_control
from kbcrawler.content.features import has_fact, is_links, is_prose, speaks_of_consent
from kbcrawler.html.region import Region, own_text
from kbcrawler.text.money import has_money


def is_prompt(region: Region) -> bool:
    if region.kind not in ("consent", "signup", "dialog", "form"):
        return False
    size = own_text(region.blocks)
    if region.kind == "consent":
        if region.in_content:
            return region.controls > 0 and size < 600
        linked = size < 600 and any(block.linked for block in region.blocks)
        return region.controls > 0 or (linked and speaks_of_consent(to_markdown(region.blocks)))
    if region.kind in ("signup", "dialog"):
        return region.fields > 0 and size < 500
    return region.fields > 0 or (region.controls > 0 and size < 200)


def sift_prompt(region: Region) -> list[Block]:
    """The blocks to drop. A form may also hold a section's text, a price or an address.

    Its other statements, such as "We reply within a day.", are kept once for the site.
    """
    blocks = region.blocks
    if region.kind == "consent":
        return blocks
    if region.kind == "form" and region.fields > 2 and any(map(is_prose, blocks[: region.intro])):
        blocks = blocks[region.intro :]
    blocks = [block for block in blocks if not _outlives_a_form(block)]
    if region.kind == "dialog" or (region.fields < 3 and asks_to_subscribe(to_markdown(blocks))):
        return blocks
    kept = {id(block) for block in blocks if _states(block)}
    if region.is_order or not region.fields:
        kept |= {id(block) for block in blocks if _is_a_state(block, region)}
    kept |= {id(title) for title, text in pairwise(blocks) if title.level and id(text) in kept}
    for block in blocks:
        if id(block) in kept and block.zone != "chrome":
            block.zone = "form"
    return [block for block in blocks if id(block) not in kept]


def _outlives_a_form(block: Block) -> bool:
    text = block.markdown
    long = len(text) > 300 or block.kind in ("table", "code") or block.level == 1
    return long or has_fact(text) or has_money(text)


def _is_a_state(block: Block, form: Region) -> bool:
    """Such as "Out of stock". One word above the first field is that field's label."""
    text = block.markdown.strip("*")
    if block.kind != "paragraph" or block.linked or text.endswith(("?", ":", " ", "…", "...")):
        return False
    is_label = " " not in text and form.intro > 0 and block is form.blocks[form.intro - 1]
    return form.kind == "form" and not (is_label or instructs(text) or names_a_control(text))


def _states(block: Block) -> bool:
    text = block.markdown
    if block.kind == "list" and not block.linked:
        phrases = all(line.count(" ") > 2 for line in text.split("\n"))
        return phrases and "?" not in text and "*" not in text and not instructs(text)
    if block.kind != "paragraph" or is_links(block) or text.endswith(("?", ":", " *", "…", "...")):
        return False
    ends = text.rstrip("*").endswith(".")
    sentence = text.count(" ") >= (2 if ends else 7) and (ends or not block.linked)
    return sentence and not instructs(text)
