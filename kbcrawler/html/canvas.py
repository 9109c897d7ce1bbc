"""Reading order for page builders that place each text by coordinates, in the order it was made."""

from dataclasses import dataclass

from selectolax.lexbor import LexborHTMLParser, LexborNode

_GRID_WIDTH = 1200
_MAX_TEXTS = 200
# In pixels: how far apart the texts of one card, or of one row, may be.
_SAME_COLUMN = 70
_NEXT_IN_CARD = 90
_SAME_ROW = 30


@dataclass(slots=True)
class _Text:
    node: LexborNode
    top: float
    left: float
    width: float
    bottom: float


def restore_reading_order(tree: LexborHTMLParser) -> None:
    canvases: dict[int, list[LexborNode]] = {}
    for node in tree.css("[data-elem-type=text][data-field-top-value]"):
        if parent := node.parent:
            canvases.setdefault(parent.mem_id, []).append(node)
    for nodes in canvases.values():
        texts = [text for node in nodes[:_MAX_TEXTS] if (text := _placed(node))]
        if len(texts) == len(nodes) and (canvas := nodes[0].parent):
            for text in _in_order(texts):
                canvas.insert_child(text.node, move=True)


def _placed(node: LexborNode) -> _Text | None:
    def value(name: str) -> str:
        return node.attrs.sget(f"data-field-{name}-value")

    if value("axisy") not in ("", "top") or "%" in value("topunits") + value("leftunits"):
        return None
    try:
        top, left, width = (float(value(name)) for name in ("top", "left", "width"))
    except ValueError:
        return None
    left += {"center": 0.5, "right": 1}.get(value("axisx"), 0) * (_GRID_WIDTH - width)
    # The height is not given: a character is about 9 pixels wide, and a line 24 high.
    lines = len(" ".join(node.text().split())) * 9 // max(width, 9) + 1
    return _Text(node, top, left, width, top + lines * 24)


def _in_order(texts: list[_Text]) -> list[_Text]:
    """Cards row by row, and each card's texts from top to bottom."""
    cards: list[list[_Text]] = []
    for text in sorted(texts, key=lambda text: (text.top, text.left)):
        above = [card for card in cards if _continues(card[-1], text)]
        if above:
            max(above, key=lambda card: card[-1].top).append(text)
        else:
            cards.append([text])
    rows: list[list[list[_Text]]] = []
    for card in cards:
        if not rows or card[0].top - rows[-1][0][0].top > _SAME_ROW:
            rows.append([])
        rows[-1].append(card)
    return [text for row in rows for card in sorted(row, key=lambda c: c[0].left) for text in card]


def _continues(upper: _Text, lower: _Text) -> bool:
    centres = upper.left + upper.width / 2 - lower.left - lower.width / 2
    aligned = min(abs(upper.left - lower.left), abs(centres)) < _SAME_COLUMN
    return aligned and lower.top - upper.bottom < _NEXT_IN_CARD
