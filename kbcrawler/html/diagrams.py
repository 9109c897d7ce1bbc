"""Reads a diagram that is drawn as SVG: its arrows where the markup names them, and its labels."""

import re
from collections.abc import Iterator

from selectolax.lexbor import LexborNode

from kbcrawler.html.parsing import outermost
from kbcrawler.text.normalize import tidy

# One label is a logo or a badge. Hundreds are a map or a chart, which their list does not tell.
_MIN_LABELS = 2
_MAX_LABELS = 1000
_LABELS = "text, foreignObject"
_NODES = "g.node, g.participant"
_EDGES = "g.edge, g.message, .edgePaths > path, .edgePaths > g.edgePath"
# Mermaid's ids, such as `flowchart-A-0` for a node and `L_A_B_0` for an edge.
_NODE_ID = re.compile(r"(?:flowchart|classId|state)-(.{1,200})-\d+$")
_EDGE_ID = re.compile(r"(?:^|-)(?:L|id)[-_](.{1,200}?)(?:[-_]\d+)?$")
# Graphviz's titles, such as `a->b`, and Mermaid's `e:A>B`.
_EDGE_TITLE = re.compile(r"(?:[em]:)?(.{1,200}?)(?:->|--|>)(.{1,200})")


def read_diagram(svg: LexborNode) -> tuple[list[str], list[str]]:
    """Return a drawing's loose labels, and a line for each arrow. A picture has neither."""
    labels = outermost(svg.css(_LABELS)) if svg.css_first(_LABELS) else []
    if not _MIN_LABELS <= len(labels) <= _MAX_LABELS or svg.attrs.get("aria-hidden") == "true":
        return [], []
    nodes = {_node_key(node): _text(node) for node in svg.css(_NODES)[:_MAX_LABELS]}
    arrows = list(_arrows(svg, nodes)) or list(_messages(svg))
    told = {text for arrow in arrows for text in arrow[1:]}
    told |= {part for text in told for part in text.split("; ")}
    others = [text for text in map(_label, labels) if text and text not in told]
    if "aria-roledescription" not in svg.attrs:  # the figures on a chart's axes say nothing alone
        others = [text for text in others if any(map(str.isalpha, text))]
    captions = [tidy(child.text()) for child in svg.iter() if child.tag in ("title", "desc")]
    lines = [
        f"{start} {sign} {end}: {label}".removesuffix(": ") for sign, start, end, label in arrows
    ]
    if not lines and len(set(others)) < _MIN_LABELS:
        return [], []
    return list(dict.fromkeys(filter(None, captions + others))), lines


def _arrows(svg: LexborNode, nodes: dict[str, str]) -> Iterator[tuple[str, str, str, str]]:
    """Yield each edge's sign, the texts of its two ends, and its own label."""
    edges = svg.css(_EDGES)[:_MAX_LABELS]
    labels = svg.css(".edgeLabels > g.edgeLabel")
    by_id = {label.attrs.get("data-id"): label for label in labels}
    for number, edge in enumerate(edges):
        start, end = _ends(edge, nodes)
        if nodes.get(start) and nodes.get(end):
            in_order = labels[number] if len(labels) == len(edges) else edge
            label = by_id.get(edge.attrs.get("data-id") or "", in_order)
            yield _sign(edge), nodes[start], nodes[end], _text(label)


def _messages(svg: LexborNode) -> Iterator[tuple[str, str, str, str]]:
    """Yield the messages of a sequence diagram that shows their ends only by where they lie."""
    actors = {_position(x, "x"): _label(x) for x in svg.css("text.actor")}
    texts, lines = svg.css("text.messageText"), svg.css("line[class^=messageLine]")
    if actors and len(texts) == len(lines):
        for text, line in zip(texts, lines, strict=True):
            ends = (_position(line, "x1"), _position(line, "x2"))
            start, end = (actors[min((abs(x - at), x) for x in actors)[1]] for at in ends)
            yield "→", start, end, _label(text)


def _position(node: LexborNode, name: str) -> int:
    whole = re.match(r"-?[0-9]{1,9}", node.attrs.sget(name))
    return int(whole[0]) if whole else 0


def _sign(edge: LexborNode) -> str:
    """Return an arrow if the edge has one head, at its end. A class's may be at either."""
    heads = len({x.mem_id for x in edge.css("[marker-end], .marker, .arrowhead, polygon")})
    is_plain = not edge.css_first("[marker-start], .relation")
    return "→" if heads == 1 and is_plain else "—"


def _node_key(node: LexborNode) -> str:
    title, named = node.css_first("title"), _NODE_ID.search(node.id or "")
    return node.attrs.get("data-id") or (named[1] if named else title.text() if title else "")


def _ends(edge: LexborNode, nodes: dict[str, str]) -> tuple[str, str]:
    title = edge.css_first("title")
    if named := _EDGE_TITLE.fullmatch(title.text() if title else edge.attrs.sget("data-ast")):
        return named[1], named[2]
    named = _EDGE_ID.search(edge.attrs.get("data-id") or edge.id or "")
    both = named[1] if named else ""
    splits = ((both[:at], both[at + 1 :]) for at, sign in enumerate(both) if sign in "-_")
    return next((ends for ends in splits if all(end in nodes for end in ends)), ("", ""))


def _text(group: LexborNode) -> str:
    return "; ".join(dict.fromkeys(filter(None, map(_label, outermost(group.css(_LABELS))))))


def _label(node: LexborNode) -> str:
    return tidy(node.text(separator=" "))
