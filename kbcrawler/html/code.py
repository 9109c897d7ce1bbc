"""Code blocks: their exact text, without gutters and buttons, and their language."""

import re
from itertools import islice

from selectolax.lexbor import LexborNode

from kbcrawler.text.normalize import strip_invisible_in_code

_LANGUAGE = re.compile(
    r"(?:^|\s)(?:language-|lang-|highlight-source-|highlight-|brush:\s*|sourceCode\s+|src-)"
    r"([A-Za-z][\w+#.-]{0,24})"
)
_NAME = re.compile(r"[A-Za-z][\w+#.-]{0,24}")
_NO_LANGUAGE = {"default", "none", "plain", "plaintext", "undefined", "wrapper", "container"}
_NOT_PLAIN = re.compile(
    r"<(?:br|div|p|li|tr|button)\b|class=\"[^\"]*(?:[Ll]ine|ln|gutter|viewc)|user-select"
)
_GUTTER = re.compile(
    r"(?:^|[\s_-])(?:linenos?|lineno|lnt?|gutter|line-?num(?:ber)?s?(?:-rows)?|ln-numbers)(?:\s|$)",
    re.IGNORECASE,
)
_SOURCE_SPACE = re.compile(r"[ \t\r\n]+")
_MAX_GUTTER_NODES = 20
_NOT_CODE = {"ttc", "toolbar", "viewcode-back"}
_LINE_TAGS = {"div", "p", "li", "tr", "pre"}
_LINE_CLASSES = {"line", "token-line", "code-line", "cm-line", "ec-line"}


def is_gutter(node: LexborNode, classes: str) -> bool:
    if not _GUTTER.search(classes):
        return False
    for count, inner in enumerate(node.traverse(include_text=True)):
        if (inner.text_content or "").strip("0123456789 \n\t\xa0.:"):
            return False
        if count > _MAX_GUTTER_NODES:
            break
    return True


def code_text(pre: LexborNode) -> str:
    text = _by_lines(pre) if _NOT_PLAIN.search(pre.inner_html or "") else pre.text()
    if _is_typeset(pre):
        text = "\n".join(line.strip(" ") for line in _by_lines(pre, flowed=True).split("\n"))
    elif _numbers_next_cell(pre, text):
        return ""
    lines = text.replace("\xa0", " ").replace("\r\n", "\n").replace("\r", "\n").rstrip().split("\n")
    first = next((number for number, line in enumerate(lines) if line.strip()), 0)
    return strip_invisible_in_code("\n".join(lines[first:]))


def _is_typeset(code: LexborNode) -> bool:
    """In a paragraph, only `br` ends a line and only a no-break space indents one."""
    in_paragraph = code.tag == "code" and code.parent is not None and code.parent.tag == "p"
    return in_paragraph and code.css_first("br") is not None


def _numbers_next_cell(pre: LexborNode, text: str) -> bool:
    """Line numbers in a table's first column, with no class that says so."""
    cell = pre.parent
    if not text.lstrip().startswith("1") or cell is None or cell.tag != "td":
        return False
    row, numbers = cell.parent, text.split()
    if row is None or numbers != [str(number) for number in range(1, len(numbers) + 1)]:
        return False
    if next(row.iter()).mem_id != cell.mem_id or next(cell.iter()).mem_id != pre.mem_id:
        return False
    one_row = row.parent is not None and len(list(islice(row.parent.iter(), 2))) == 1
    return one_row and len(row.css("pre")) == 2


def code_language(pre: LexborNode) -> str:
    """From the block's own attributes, its `code` element's or its wrappers'."""
    nodes = [pre.css_first("code"), pre]
    for _ in range(3):
        nodes.append(nodes[-1] and nodes[-1].parent)
    for node in nodes:
        if node is None or not node.is_element_node:
            continue
        attributes = node.attributes
        named = attributes.get("data-language") or attributes.get("data-lang") or ""
        if not named and (match := _LANGUAGE.search(attributes.get("class") or "")):
            named = match[1]
        if _NAME.fullmatch(named) and named.lower() not in _NO_LANGUAGE:
            return named.lower()
    return ""


def _by_lines(pre: LexborNode, *, flowed: bool = False) -> str:
    """For highlighters that put each line in an element, with or without a newline after it."""
    parts: list[str] = []
    pending: list[LexborNode | int] = [*pre.iter(include_text=True)]
    pending.reverse()
    just_broke = False
    while pending:
        node = pending.pop()
        if isinstance(node, int):  # the end of a line that began at that position
            if len(parts) == node or not parts[-1].endswith("\n"):
                parts.append("\n")
                just_broke = True
        elif node.is_text_node or node.tag == "br":
            text = node.text_content or "\n"
            if flowed and node.is_text_node:
                text = _SOURCE_SPACE.sub(" ", text)
            if text.isspace() and _is_padding(node):
                continue
            if text := text.removeprefix("\n") if just_broke and node.is_text_node else text:
                parts.append(text)
            just_broke = False
        elif node.is_element_node and node.tag != "button":
            classes = node.attributes.get("class") or ""
            if is_gutter(node, classes) or classes in _NOT_CODE or _is_unselectable_number(node):
                continue
            if node.tag in _LINE_TAGS or not _LINE_CLASSES.isdisjoint(classes.split()):
                pending.append(len(parts))
            pending.extend(list(node.iter(include_text=True))[::-1])
    return "".join(parts)


def _is_unselectable_number(node: LexborNode) -> bool:
    style = node.attrs.sget("style")
    inner = node.first_child if "user-select:none" in style.replace(" ", "") else None
    if inner is None or inner.next is not None:
        return False
    return (inner.text_content or "").strip().isdecimal()


def _is_padding(space: LexborNode) -> bool:
    """Space between a table's rows, or the newline that gives an empty line its height."""
    parent = space.parent
    if parent is None or parent.tag in ("table", "tbody", "tr"):
        return True
    return space.text_content == "\n" and "inline-block" in parent.attrs.sget("style")
