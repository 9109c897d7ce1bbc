"""Changes to the tree that a browser's scripts and styles would have made."""

from selectolax.lexbor import LexborHTMLParser, LexborNode

_UNREAD = ["script", "style", "template", "iframe", "object", "canvas", "audio", "video"]
_TAB_LABELS = (
    "[role=tab], [data-toggle=tab], [data-bs-toggle=tab], [data-toggle=pill], .w-tab-link,"
    " .tabbed-labels > label, .et_pb_tabs_controls > li"
)
_TAB_PANELS = "[role=tabpanel], .tab-pane, .w-tab-pane, .tabbed-block, .et_pb_tab"
_MAX_TABS = 300


def repair(tree: LexborHTMLParser, html: str) -> None:
    """Each step is tried only if the source has a word that it needs, which is cheaper."""
    if "email-protection" in html or "data-cfemail" in html:
        _decode_addresses(tree)
    if "<math" in html or "math/tex" in html:
        _keep_one_formula(tree)
    tree.strip_tags(_UNREAD)
    if any(word in html for word in ("tabpanel", "tab-pane", "tabbed-block", "et_pb_tab")):
        _label_tabs(tree)


def _decode_addresses(tree: LexborHTMLParser) -> None:
    """Cloudflare hides an address by XOR with its first byte."""

    def decoded(digits: str) -> str:
        try:
            data = bytes.fromhex(digits)
        except ValueError:
            return ""
        return bytes(byte ^ data[0] for byte in data[1:]).decode(errors="replace")

    for link in tree.css('a[href*="email-protection#"]'):
        link.attrs["href"] = "mailto:" + decoded(link.attrs.sget("href").partition("#")[2])
    for node in reversed(tree.css("[data-cfemail]")):
        node.replace_with(decoded(node.attrs.sget("data-cfemail")))


def _keep_one_formula(tree: LexborHTMLParser) -> None:
    for node in reversed(tree.css('.katex, math, script[type^="math/tex"], .mwe-math-element')):
        source = node if node.tag == "script" else node.css_first('annotation[encoding*="tex"]')
        formula = source.text() if source else node.attributes.get("alttext")
        if formula:
            code = tree.create_node("code")
            code.attrs["data-formula"] = ""
            code.insert_child(formula.strip())
            node.replace_with(code)
        elif written := node.css_first("code[data-formula]"):
            node.replace_with(written.clone())


def _label_tabs(tree: LexborHTMLParser) -> None:
    """Moves each tab's label to the top of its panel."""
    labels = list({node.mem_id: node for node in tree.css(_TAB_LABELS)}.values())
    panels = list({node.mem_id: node for node in tree.css(_TAB_PANELS)}.values())
    if len(labels) > _MAX_TABS:
        return
    waiting: dict[int, list[LexborNode]] = {}
    for panel in panels:
        for holder in _ancestors(panel):
            waiting.setdefault(holder, []).append(panel)
    by_id = {panel.id: panel for panel in panels if panel.id}
    done: set[int] = set()
    moves = []
    for label in labels:
        target = label.attrs.sget("aria-controls") or label.attrs.sget("href").lstrip("#")
        named = [by_id[target]] if target in by_id and by_id[target].mem_id not in done else []
        near = named or next((waiting[key] for key in _ancestors(label) if key in waiting), [])
        free = (panel for panel in near if panel.mem_id not in done)
        if found := min(free, key=_depth, default=None):
            done.add(found.mem_id)
            moves.append((label, found, label.text(separator=" ")))
    for label, panel, text in moves:
        label.attrs["data-kb-moved"] = ""
        if first := panel.first_child:
            title = tree.create_node("summary")
            title.insert_child(text)
            first.insert_before(title)


def _ancestors(node: LexborNode, limit: int = 5) -> list[int]:
    found: list[int] = []
    while len(found) < limit and (parent := node.parent):
        found.append(parent.mem_id)
        node = parent
    return found


def _depth(node: LexborNode) -> int:
    return len(_ancestors(node, 60))
