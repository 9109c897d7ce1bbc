"""Puts each tab's label at the top of its panel."""

from collections.abc import Iterator
from itertools import islice

from selectolax.lexbor import LexborHTMLParser, LexborNode

from kbcrawler.html.controls import MOVED, short_text
from kbcrawler.html.revealing import ancestors

_LABELS = (
    "[role=tab], [data-toggle=tab], [data-bs-toggle=tab], [data-toggle=pill], .w-tab-link,"
    " .tabbed-labels > label, .et_pb_tabs_controls > li"
)
_PANELS = "[role=tabpanel], .tab-pane, .w-tab-pane, .tabbed-block, .et_pb_tab"
_PANEL_WORDS = ("tabpanel", "tab-pane", "tabbed-block", "et_pb_tab")
# Pairing takes time for each label and panel together, so a page with more is left as it is.
_MAX_TABS = 1000
# How many elements up a label and its panel may have their common ancestor.
_NEAR = 5
_MAX_DEPTH = 60
_MAX_LABEL_NODES = 30


def label_tabs(tree: LexborHTMLParser, html: str) -> None:
    """Move each tab's label into its panel. `html` is searched first, which is cheaper."""
    if any(word in html for word in _PANEL_WORDS):
        _move(tree, list(_marked_tabs(tree)))
    if "<pre" in html and ("<label" in html or "tabs" in html or "Tab" in html):
        _move(tree, list(_code_tabs(tree)))


def _move(tree: LexborHTMLParser, tabs: list[tuple[LexborNode, LexborNode | None]]) -> None:
    texts = [short_text(label, _MAX_LABEL_NODES) or "" for label, _ in tabs]
    for (label, panel), text in zip(tabs, texts, strict=True):
        label.attrs[MOVED] = ""
        if panel and (first := panel if panel.tag == "pre" else panel.first_child):
            title = tree.create_node("summary")
            title.insert_child(text)
            first.insert_before(title)


def _marked_tabs(tree: LexborHTMLParser) -> Iterator[tuple[LexborNode, LexborNode | None]]:
    """Pair labels and panels that a role or class marks: by id, or else in their order."""
    labels = list({node.mem_id: node for node in tree.css(_LABELS)}.values())
    panels = list({node.mem_id: node for node in tree.css(_PANELS)}.values())
    if len(labels) > _MAX_TABS or len(panels) > _MAX_TABS:
        return
    targets = [n.attrs.sget("aria-controls") or n.attrs.sget("href").lstrip("#") for n in labels]
    by_id = {panel.id: panel for panel in panels if panel.id}
    nearby: dict[int, list[LexborNode]] = {}
    for panel in panels:
        for holder in islice(ancestors(panel), _NEAR):
            nearby.setdefault(holder.mem_id, []).append(panel)
    depths = {panel.mem_id: len(list(islice(ancestors(panel), _MAX_DEPTH))) for panel in panels}
    # A panel that one label names is no other's, though the other's own panel may be missing.
    claimed = {by_id[x].mem_id for x in by_id if targets.count(x) == 1}
    done: set[int] = set()
    for label, target in zip(labels, targets, strict=True):
        if target in by_id and targets.count(target) > 2:  # they filter one panel
            yield label, None
        elif short_text(label, _MAX_LABEL_NODES) is not None:
            found = by_id.get(target)
            if found is None or found.mem_id in done:
                holders = (holder.mem_id for holder in islice(ancestors(label), _NEAR))
                near = next((nearby[key] for key in holders if key in nearby), [])
                free = (x for x in near if x.mem_id not in done and x.mem_id not in claimed)
                found = min(free, key=lambda panel: depths[panel.mem_id], default=None)
            if found:
                done.add(found.mem_id)
                yield label, found


def _code_tabs(tree: LexborHTMLParser) -> Iterator[tuple[LexborNode, LexborNode]]:
    """Pair a bar of labels with the same number of code blocks after it."""
    selector = "input[type=radio] + label, [class*=tab i] > button, [class*=tabs i] > li"
    bars = {bar.mem_id: bar for label in tree.css(selector) if (bar := label.parent)}
    for bar in islice(bars.values(), _MAX_TABS):
        labels = [child for child in _elements(bar.first_child) if child.tag != "input"]
        if any(x.tag != labels[0].tag or MOVED in x.attrs or not short_text(x) for x in labels):
            continue
        panels = list(islice(_elements(bar.next), len(labels) + 1))
        if len(panels) == 1 and len(labels) > 1:
            panels = list(_elements(panels[0].first_child))
        is_tab = len(labels) > 1 or labels[0].tag == "label"
        if is_tab and len(panels) == len(labels) and all(x.css_first("pre") for x in panels):
            yield from zip(labels, panels, strict=True)


def _elements(node: LexborNode | None) -> Iterator[LexborNode]:
    """Yield the elements among a node and its later siblings."""
    while node is not None:
        if node.is_element_node:
            yield node
        node = node.next
