"""Collects running text into blocks, and blocks into lists, quotes and cells."""

import re

from kbcrawler.content.blocks import Block
from kbcrawler.content.features import IMAGE, is_links
from kbcrawler.html.markdown import escape_inline, escape_line_starts, list_item, unmarked, write
from kbcrawler.text.contacts import find_emails, is_email
from kbcrawler.text.lexicon import ANY_LANGUAGE
from kbcrawler.text.normalize import CURRENCY_SIGNS, strip_invisible

# Lists, quotes and tables nested deeper than this are read as plain blocks.
MAX_NESTING = 24
_LONGEST_HEADING = 200
# Stands for the icon before a feature that a plan lacks.
CROSS = "✗"
TASK_BOXES = ("[ ] ", "[x] ")
HTTP_METHOD = "(?i:get|post|put|patch|delete|del|head|options)"

_METHOD = re.compile(HTTP_METHOD)
_SPACES = re.compile(" {2,}")
_ANY_SPACE = re.compile(r"\s+")
_CENTS = re.compile(r"\d\d")
_WHOLE_PRICE = re.compile(rf"[{CURRENCY_SIGNS}] ?\d+(?:,\d{{3}})*\**$")
_CURRENCY = re.compile(f"[{CURRENCY_SIGNS}]")
_STARTS_WITH_TIME = re.compile(r"\d\d?[:.h]\d\d")
_ENDS_IN_TIME = re.compile(r"\d(?::\d\d|(?::\d\d)? ?[AP]M)$")
# A word, a remark in brackets or a sum with its cents, and then a phone, a time or a house number.
_ENDS_BEFORE_FIGURE = re.compile(
    rf"(?:[a-zà-ÿа-я]{{3}}|[가-힣]|\w\W?\)|[{CURRENCY_SIGNS}]\d+[.,]\d\d)$"
)
_FIGURES = re.compile(rf"\d+(?:[-:.,]\d| ?(?:[^\W\d]{{2}}|[{CURRENCY_SIGNS}]))")
_ENDS_IN_PHONE = re.compile(r"(?:\d{4}|[ -]\d\d)$")
_PRICE_TWICE = re.compile(r"\D?(\d[\d.,]{1,12})\D?\|\D?\1\D*")
_STARTS_A_WORD = re.compile(r"[\d+]|\w{4}")
_LONGEST_EMAIL = 100
# In words.
_LONGEST_NAME = 4
_MARKS = {"b": "**", "em": "*", "del": "~~"}
# What began like `List<Item>`, and went on to have attributes.
_TAG_AFTER_ALL = re.compile(r"(?<=\w)<(?=[A-Z][\w-]*+[\s/][^<=]{0,300}+=)")


class RunningText:
    """Collects the text of one paragraph and writes it as inline Markdown."""

    def __init__(self) -> None:
        self.raw: list[str] = []  # the page's text since the last markup
        self.parts: list[str] = []  # Markdown
        self.open: set[str] = set()
        # Where code or struck-out text began. Both go on into the next block.
        self.carried: dict[str, int] = {}
        self.linked = 0
        self.jumping = 0  # of the linked characters, those that lead to a place on this page
        self.navigates = False  # it has a link to the next page, or to another language
        self.number = 0
        self._has_generic = False
        self._last_text = ""  # the line's latest text node

    def add_text(self, text: str) -> None:
        """Add a text node. Two in a row have an element's edge between them."""
        before, self._last_text = self._last_text, text
        if before and "code" not in self.open:
            if "sup" in self.open and _CENTS.fullmatch(text) and _WHOLE_PRICE.search(self._tail()):
                text = f".{text}"  # a raised 99 after $19 is not $1999
            elif text[0] not in " \n,.)" and are_set_apart(before, text):
                self.set_apart()
            elif _FIGURES.match(text) and _ENDS_BEFORE_FIGURE.search(before[-8:]):
                self.raw.append(" ")
        self.raw.append(text)

    def set_apart(self) -> None:
        """Mark a place where the styles start a new line. The Markdown gets a space."""
        self.raw.append(" ")

    def last_character(self) -> str:
        """Return the last character of the text so far, if there is any."""
        pieces = self.raw or self.parts
        return pieces[-1][-1:] if pieces else ""

    def ends_in_figure(self) -> bool:
        """Tell whether the text so far ends in a digit or a currency sign."""
        last = "".join(self.parts[-2:] + self.raw[-3:]).rstrip(" \t\n*")[-1:]
        return last.isdigit() or _CURRENCY.match(last) is not None

    def add_markdown(self, markdown: str) -> None:
        """Add Markdown, which is not escaped."""
        self._settle()
        self._last_text = ""
        self.parts.append(markdown)

    def add_code(self, code: str) -> None:
        """Add a whole code span."""
        self._settle()
        self._last_text = ""
        is_plain = code.isascii() and code.isprintable() and "  " not in code
        text = code if is_plain else strip_invisible(_ANY_SPACE.sub(" ", code))
        if "a" in self.open:
            self.linked += len(text)
            self.jumping += len(text) if "jump" in self.open else 0
        self._join_code(text)

    def begin(self, tag: str) -> tuple[int, int]:
        """Open an inline element, and return its position for `end` or `text_since`."""
        self._settle()
        self.open.add(tag)
        if tag in ("code", "del"):
            self.carried[tag] = len(self.parts)
        return self.number, len(self.parts)

    def text_since(self, start: tuple[int, int]) -> str | None:
        """Take out what was added since `begin`, unless a block ended meanwhile."""
        self._settle()
        number, position = start
        if number != self.number:
            return None
        text = "".join(self.parts[position:])
        del self.parts[position:]
        return text

    def end(self, tag: str, start: tuple[int, int]) -> None:
        """Close an inline element, and put its marks round the text since `start`."""
        if tag in self.carried:
            start = self.number, self.carried.pop(tag)
        text = self.text_since(start)
        self.open.discard(tag)
        if text:
            self._add_marked(tag, text)

    def _add_marked(self, tag: str, text: str) -> None:
        if tag == "code":
            self._join_code(text)
        elif "\n" in text:
            self.parts.append("\n".join(_marked(tag, line) for line in text.split("\n")))
        else:
            self._join_mark(_MARKS.get(tag), _marked(tag, text))

    def _tail(self) -> str:
        return "".join(self.parts[-3:])[-12:]

    def take(self) -> str:
        """Take out the finished text, with a newline for each line break."""
        self._settle()
        for tag, position in reversed(self.carried.items()) if self.carried else ():
            if text := self.text_since((self.number, position)):
                self._add_marked(tag, text)
            self.carried[tag] = 0
        text = "".join(self.parts)
        if self._has_generic:
            text, self._has_generic = _TAG_AFTER_ALL.sub(r"\\<", text), False
        self.parts.clear()
        self._last_text = ""
        self.number += 1
        if "  " in text:
            text = _SPACES.sub(" ", text)
        if "\n" in text:
            text = text.replace(" \n", "\n").replace("\n ", "\n")
        return unmarked(text.strip())

    def _join_code(self, text: str) -> None:
        is_plain = text and text == text.strip() and "`" not in text and "\n" not in text
        code = f"`{text}`" if is_plain else write("code", text.replace("\n", " "))
        before = self.parts[-1] if self.parts else ""
        if before[-1:] == "\\" and code.startswith("`"):
            code = " " + code
        elif before[-1:] == "`" and code.startswith("`"):
            simple = before.count("`") == code.count("`") == 2 and len(before) < 200
            joins = simple and "\\`" not in before
            code = self.parts.pop()[:-1] + code[1:] if joins else " " + code
        if code or text:
            self.parts.append(code or " ")

    def _join_mark(self, mark: str | None, text: str) -> None:
        """Editors split one bold phrase over several elements, and `**a****b**` is not bold."""
        before = self.parts[-1] if self.parts else ""
        if (
            mark
            and text.startswith(mark)
            and before.endswith(mark)
            and mark[0] not in (text[len(mark) :][:1], before[: -len(mark)][-1:])
        ):
            self.parts[-1] = before[: -len(mark)]
            text = text[len(mark) :]
        if text:
            self.parts.append(text)

    def _settle(self) -> None:
        if not self.raw:
            return
        raw = "".join(self.raw)
        self.raw.clear()
        text = " ".join(raw.split())
        if not text.isascii() or not text.isprintable():
            text = strip_invisible(text)
        if "a" in self.open:
            self.linked += len(text)
            if "jump" in self.open:
                self.jumping += len(text)
        if "code" not in self.open:
            text = escape_inline(text)
            if self.parts and (last := self.parts[-1][-1:]) in ("<", "]", "~"):
                if last != "~" and not raw[:1].isspace():
                    text = self._kept_apart(text)
                elif self.parts[-1].endswith("~~") and text[:1] not in ".,;:)":
                    text = " " + text  # the price that follows an old one
        if raw[:1].isspace():
            text = " " + text
        if raw[-1:].isspace() and text != " ":
            text += " "
        if text:
            self.parts.append(text)

    def _kept_apart(self, text: str) -> str:
        """Texts on both sides of an element's edge must not add up to a tag or a link."""
        before = self.parts[-1]
        if before[-1] == "]":
            return f"\\{text}" if text.startswith("(") else text
        generic = before[-2:-1].isalnum() and text[:1].isupper()
        self._has_generic |= generic
        if not generic and (text[:1].isalpha() or text.startswith(("/", "!", "?"))):
            # An entity would put letters into an identifier, but no backslash can undo it.
            after_backslash = "".join(self.parts[-2:]).endswith("\\<")
            self.parts[-1] = before[:-1] + ("&lt;" if after_backslash else "\\<")
        return text


def are_set_apart(before: str, after: str) -> bool:
    """Tell whether two texts with no space between them can only be two lines on the screen."""
    last, first = before[-1], after[0]
    if last.isspace():
        return False
    if first == "/":
        return _METHOD.fullmatch(before) is not None  # an endpoint's method and path
    if last.islower() and first.isupper():
        # "Jane Doe" and "CEO" are two lines, but a sentence may have "Lark" and "OS" as one word.
        is_name = 0 < before.strip().count(" ") < _LONGEST_NAME and not before.lstrip()[0].islower()
        if is_name or " " in after.strip():
            return True
    elif (last in ".!?)" and first.isupper()) or (last.islower() and _CURRENCY.match(first)):
        return " " in before or " " in after
    if first.isupper() and _ENDS_IN_TIME.search(before[-8:]):
        return after[:2] not in ("AM", "PM") and not ANY_LANGUAGE.starts("clock_word", after)
    if _STARTS_WITH_TIME.match(after) and _ENDS_IN_TIME.search(before[-8:]):
        return True  # the two shifts of a day
    if "@" in after and any(not email.start() for email in find_emails(after[:_LONGEST_EMAIL])):
        label = before[-_LONGEST_EMAIL:].rpartition(" ")[2]
        return bool(_ENDS_IN_PHONE.search(before[-8:])) or ANY_LANGUAGE.equals("email_label", label)
    if "@" in before and (first.isupper() or _STARTS_A_WORD.match(after)):
        return is_email(before[-_LONGEST_EMAIL:].rpartition(" ")[2])
    # One copy of the price is for screen readers.
    is_priced = len(before) < 16 and _CURRENCY.search(before + after[:16])
    return bool(is_priced and _PRICE_TWICE.fullmatch(f"{before}|{after}"))


def _marked(tag: str, text: str) -> str:
    if tag in _MARKS and not any(map(str.isalnum, text)):
        return text
    return write(tag, text)


class Builder:
    """Holds the blocks so far: those of the innermost open container, and those round it."""

    def __init__(self, line: RunningText) -> None:
        self.line = line
        self.blocks: list[Block] = []
        self.outer: list[list[Block]] = []
        self.anchor = ""
        self.slot = 0
        self.titles = 0  # how many headings and labels are open
        # By id, the blocks that only link to places on this page.
        self.jumps: dict[int, Block] = {}
        self.alts: list[str] = []

    def flush(self) -> None:
        """End the running paragraph. Two line breaks in a row end one too."""
        line = self.line
        if not line.raw and not line.parts and not self.alts:
            line.number += 1
            return
        text = line.take()
        linked, jumping = line.linked, line.jumping
        navigates = line.navigates and len(text) < 300
        line.linked = line.jumping = 0
        line.navigates = False
        for part in text.split("\n\n"):
            if part := part.strip():
                self.anchor = self.anchor if self.titles else ""
                share = linked * len(part) // len(text)
                block = Block("paragraph", escape_line_starts(part), linked=share, slot=self.slot)
                self.blocks.append(block)
                if navigates and not part.endswith(".") and not self.outer:
                    block.zone, block.linked = "chrome", len(part)
                if jumping and jumping == linked and is_links(block):
                    self.jumps[id(block)] = block
        # An image's description follows the sentence that the image stood in.
        for alt in self.alts:
            self.blocks.append(Block("paragraph", f"{IMAGE}{escape_inline(alt)})", slot=self.slot))
        self.alts.clear()

    def add(self, block: Block) -> None:
        """Add a finished block after the running paragraph."""
        self.flush()
        block.slot = self.slot
        self.blocks.append(block)

    def push(self) -> None:
        """Open a container, such as a list item or a cell."""
        self.flush()
        self.outer.append(self.blocks)
        self.blocks = []

    def pop(self) -> list[Block]:
        """Close the innermost container, and return its blocks."""
        self.flush()
        inner, self.blocks = self.blocks, self.outer.pop()
        return inner

    def add_title(self, inner: list[Block], level: int, anchor: str) -> None:
        """Add a heading, or at level 0 a bold line. Prose that is styled as one stays prose."""
        self.anchor = "" if inner else anchor
        if not inner:
            return
        text = " ".join(block.markdown for block in inner).replace("\n", " ")
        if any(block.kind != "paragraph" for block in inner) or _is_prose(text, level):
            self.blocks.extend(inner)
            return
        linked = sum(block.linked for block in inner)
        if level:
            text = text[:-1] + r"\#" if text.endswith(" #") else text
            markdown = write(f"h{level}", text).strip()
            self.add(Block("heading", markdown, level, anchor, linked=linked))
        elif any(map(str.isalnum, text)):
            self.add(Block("paragraph", write("b", text), anchor=anchor, linked=linked))

    def add_quote(self, inner: list[Block]) -> None:
        """Add blocks as a quotation."""
        if not inner or any(block.kind in ("code", "table", "heading") for block in inner):
            self.blocks.extend(inner)  # the element only indents
            return
        markdown = write("blockquote", "\n\n".join(block.markdown for block in inner)).strip()
        self.add(Block("quote", markdown, linked=sum(block.linked for block in inner)))

    def add_list(self, items: list[tuple[str, list[Block]]]) -> None:
        """Add a list. Items with headings are cards or sections, and stay separate blocks."""
        run: list[tuple[str, list[Block]]] = []
        for marker, inner in items:
            if any(block.kind == "heading" for block in inner):
                self._add_items(run)
                run = []
                self.blocks.extend(_numbered(marker, inner))
            elif inner:
                run.append((marker, inner))
        self._add_items(run)

    def _add_items(self, items: list[tuple[str, list[Block]]]) -> None:
        if not items:
            return
        lines = (list_item(marker, _item_text(inner)) for marker, inner in items)
        parts = [block for _, inner in items for block in inner]
        block = Block("list", "\n".join(lines), linked=sum(part.linked for part in parts))
        self.add(block)
        if all(id(part) in self.jumps for part in parts):
            self.jumps[id(block)] = block


def _is_prose(text: str, level: int) -> bool:
    if not level:
        return len(text) > 2 * _LONGEST_HEADING
    return len(text) > _LONGEST_HEADING or (level > 1 and len(text) > 100 and text[-1] in ".!")


def _item_text(inner: list[Block]) -> str:
    parts = [inner[0].markdown]
    for block in inner[1:]:
        tight = block.kind == "list" and block.markdown.startswith(("- ", "1. "))
        follows_icon = parts in ([CROSS], ["[ ]"], ["[x]"]) and block.kind == "paragraph"
        parts += [" " if follows_icon else "\n" if tight else "\n\n", block.markdown]
    return "".join(parts)


def _numbered(marker: str, inner: list[Block]) -> list[Block]:
    first = inner[0]
    title = first.markdown[first.level + 1 :]
    if marker != "-" and first.kind == "heading" and not title[:1].isdigit():
        first.markdown = f"{'#' * first.level} {marker} {title}"
    return inner
