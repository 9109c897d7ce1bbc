"""Replaces each formula in a page with one line of code: its TeX, or its MathML written out."""

import re
import unicodedata
from collections.abc import Iterator
from itertools import islice, zip_longest

from selectolax.lexbor import LexborHTMLParser, LexborNode

from kbcrawler.content.features import words
from kbcrawler.html.parsing import outermost

_FORMULAS = '.katex, .mwe-math-element, mjx-container, math, script[type^="math/tex"]'
# Deeper elements give their plain text, which keeps the recursion bounded.
_MAX_DEPTH = 60
_TOKENS = words("mi mn mo ms mtext")
_UNSHOWN = words("annotation annotation-xml mphantom")
# The signs that stand before an element's second and third child.
_SIGNS = {"msup": "^", "mover": "^", "msub": "_", "munder": "_", "mfrac": "/"}
_SIGNS |= {"msubsup": "_^", "munderover": "_^"}
# MathJax's HTML has the parts from top to bottom. These are their places in MathML's order.
_DRAWN_ORDER = {"mroot": (1, 0), "mover": (1, 0), "msubsup": (0, 2, 1), "munderover": (1, 2, 0)}
_ELEMENTS = _TOKENS | _SIGNS.keys() | words("mrow msqrt mroot mtable mtr mtd mstyle texatom")
_KATEX_STACKS = words("mfrac msupsub op-limits sqrt mtable accent")
_GLYPH = re.compile(r"(?:mjx-c|^)([0-9A-F]{2,5})\b")
_ATOM = re.compile(r"[\d.]+|.|\([^()]*\)")
_FUNCTION = re.compile("[a-z]{3}")  # such as sin, log or lim
_FRACTION = re.compile(r"(?:[\w.]++|\(.*\))/(?:[\w.]++|\(.*\))")
_LETTER_OR_DIGIT = re.compile(r"[^\W_]")
_INVISIBLE_OPERATORS = {0x2061: " ", 0x2062: "", 0x2063: ",", 0x2064: "+"}
_ACCENTS = dict(
    zip("^ˆ~˜¯‾→˙¨", "\u0302\u0302\u0303\u0303\u0304\u0304\u20d7\u0307\u0308", strict=True)
)


def replace_formulas(tree: LexborHTMLParser, html: str) -> None:
    """Keep one copy of each formula. Renderers ship up to three: MathML, TeX and a drawing."""
    if not any(word in html for word in ("<math", "math/tex", "<mjx-container", "katex-html")):
        return
    for node in outermost(tree.css(_FORMULAS)):
        if formula := _formula(node):
            code = tree.create_node("code")
            code.insert_child(" ".join(formula.split()))
            node.replace_with(code)


def _formula(node: LexborNode) -> str:
    source = node if node.tag == "script" else node.css_first('annotation[encoding*="tex" i]')
    if source:
        return source.text()
    math = node.css_first("math") or node.css_first("mjx-math, [data-mml-node=math]")
    if math:
        return math.attrs.get("alttext") or _written(math, 0)
    return _katex(node, 0) if node.css_first(".katex-html") else ""


def _katex(node: LexborNode, depth: int) -> str:
    """Write out KaTeX's drawing, if a page has no other copy. It stacks parts bottom first."""
    if not node.is_element_node or depth > _MAX_DEPTH:
        return node.text().replace("\u200b", "")
    kinds = _KATEX_STACKS.intersection(node.attrs.sget("class").replace("katex-", "").split())
    children = list(node.iter(include_text=True))
    if not kinds:
        return _in_a_row([_katex(child, depth + 1) for child in children])
    stacks = [
        stack
        for child in children
        if child.is_element_node and (stack := child.css_first(".vlist"))
    ]
    columns = [[text for row in x.iter() if (text := _katex(row, depth + 1))] for x in stacks]
    rows = columns[-1] if columns else []
    has_lower = any("vlist-t2" in (child.attributes.get("class") or "") for child in node.iter())
    if "msupsub" in kinds or "op-limits" in kinds:
        base = rows.pop(has_lower) if "op-limits" in kinds and len(rows) > has_lower else ""
        return base + "".join(map(str.__add__, "_^" if has_lower else "^", map(_grouped, rows)))
    if "sqrt" in kinds:
        return _combined("mroot", rows + columns[0]) if columns[1:] else _combined("msqrt", rows)
    if "mtable" in kinds:
        return "; ".join(", ".join(row) for row in zip_longest(*columns, fillvalue=""))
    if "accent" in kinds:
        return _combined("mover", rows)
    has_bar = stacks and any(row.css_first(".frac-line") for row in islice(stacks[0].iter(), 1, 2))
    return _combined("mfrac" if has_bar else "mtr", rows[::-1])


def _name(node: LexborNode) -> str:
    """Return the MathML name of an element, which may be part of MathJax's SVG or HTML."""
    return (node.attrs.get("data-mml-node") or node.tag or "").lower().removeprefix("mjx-")


def _children(node: LexborNode) -> Iterator[LexborNode]:
    """Yield an element's MathML children, looking through the boxes that MathJax adds."""
    pending = list(node.iter(include_text=True))[::-1]
    while pending:
        child = pending.pop()
        if not child.is_element_node:
            if child.is_text_node and not child.is_empty_text_node:
                yield child
        elif "data-mml-node" in child.attrs:
            yield child
        elif child.tag == "g" or (child.tag or "").startswith("mjx-"):
            # MathJax draws the lower half of a `munderover` as an `munder`.
            is_half = child.tag == "mjx-munder" and node.tag == "mjx-munderover"
            if _name(child) in _ELEMENTS and not (is_half and child.prev is None):
                yield child
            else:
                pending += list(child.iter())[::-1]
        elif child.tag != "rect":
            yield child


def _written(node: LexborNode, depth: int) -> str:
    if node.is_text_node:
        return node.text_content or ""
    name = _name(node)
    if name in _UNSHOWN:
        return ""
    if name in _TOKENS or depth > _MAX_DEPTH:
        return _token(node, name)
    parts = [_written(child, depth + 1) for child in _children(node)]
    if name in ("msqrt", "mroot"):
        parts = [part for part in parts if part not in ("√", "")]
    is_drawn = (node.tag or "").startswith("mjx-") or (node.tag == "g" and name == "msubsup")
    if is_drawn and len(_DRAWN_ORDER.get(name, ())) == len(parts) > 0:
        parts = [parts[place] for place in _DRAWN_ORDER[name]]
    if name == "mfrac" and _has_no_bar(node):
        return ", ".join(parts)
    if name == "mfenced":
        inner = node.attrs.sget("separators", ",")[:1].join(parts)
        return f"{node.attrs.sget('open', '(')}{inner}{node.attrs.sget('close', ')')}"
    return _combined(name, parts)


def _combined(name: str, parts: list[str]) -> str:
    if name == "mover" and len(parts) == 2 and len(parts[0]) == 1 and parts[1] in _ACCENTS:
        return parts[0] + _ACCENTS[parts[1]]
    if name in _SIGNS and len(parts) == len(_SIGNS[name]) + 1:
        scripts = zip(_SIGNS[name], parts[1:], strict=True)
        base = parts[0].strip()
        base = base if _FUNCTION.fullmatch(base) else _grouped(base)
        return base + "".join(sign + _grouped(part) for sign, part in scripts)
    if name == "msqrt":
        return f"sqrt({_in_a_row(parts)})"
    if name == "mroot" and len(parts) == 2:
        return f"{_grouped(parts[0])}^(1/{_grouped(parts[1])})"
    if name in ("mtable", "mtr"):
        return ("; " if name == "mtable" else ", ").join(parts)
    return _in_a_row(parts)


def _in_a_row(parts: list[str]) -> str:
    """Join parts, with a space where a power or a denominator would take in what follows it."""
    row: list[str] = []
    for part in filter(None, parts):
        if row and (part[0].isalnum() or part[0] == "(") and _FRACTION.fullmatch(row[-1][:200]):
            row[-1] = f"({row[-1]})"
        if row and _LETTER_OR_DIGIT.match(part) and _LETTER_OR_DIGIT.match(row[-1][-1]):
            is_simple = len(part) == 1 and (len(row[-1]) == 1 or row[-1].isdigit())
            row += [] if is_simple else [" "]
        row.append(part)
    return "".join(row)


def _grouped(part: str) -> str:
    part = part.strip()
    return part if not part or _ATOM.fullmatch(part) else f"({part})"


def _has_no_bar(fraction: LexborNode) -> bool:
    """Tell whether a fraction is only two stacked terms, as in a binomial coefficient."""
    if fraction.tag == "g":
        return all(child.tag != "rect" for child in fraction.iter())
    if fraction.tag == "mjx-mfrac":
        return any("atop" in child.attrs for child in fraction.iter())
    return re.fullmatch(r"0+(?:\.0+)?[a-z]*", fraction.attrs.sget("linethickness")) is not None


def _token(node: LexborNode, name: str) -> str:
    """Return the text of a name, a number or an operator. MathJax gives only code points."""
    text = node.text()
    if not text:
        names = (
            x.attrs.get("data-c") or x.attrs.sget("class") for x in node.css("[data-c], mjx-c")
        )
        text = "".join(chr(int(found[1], 16)) for x in names if (found := _GLYPH.search(x)))
        text = unicodedata.normalize("NFKC", text.encode(errors="ignore").decode())
    text = text.translate(_INVISIBLE_OPERATORS)
    return f" {text} " if name == "mtext" else text.strip() or text[:1]
