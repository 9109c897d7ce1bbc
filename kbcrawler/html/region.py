"""An element that may be furniture, and the blocks that came of it."""

from dataclasses import dataclass

from kbcrawler.content.blocks import Block
from kbcrawler.content.features import is_menu


@dataclass(slots=True)
class Region:
    kind: str
    blocks: list[Block]
    controls: int
    fields: int
    in_content: bool
    shape: int
    # The blocks before its first field.
    intro: int
    # The element's id.
    name: str
    # Whether it is the form that puts a product in the basket.
    is_order: bool = False
    is_prompt: bool = False


def own_text(blocks: list[Block]) -> int:
    return sum([len(b.markdown) for b in blocks if not (b.linked and is_menu(b))])
