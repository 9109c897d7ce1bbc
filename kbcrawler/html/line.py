"""The running text of the block that is being read."""

import re

from kbcrawler.content.invisible_characters import visible
from kbcrawler.html.markdown import escape_inline, unmarked, write

_SPACES = re.compile(" {2,}")
_ANY_SPACE = re.compile(r"\s+")
_CENTS = re.compile(r"\d\d")
_WHOLE_PRICE = re.compile(r"[$€£] ?\d+$")
_MARKS = {"b": "**", "em": "*", "del": "~~"}
# What began like `List<Item>`, and went on to have attributes.
_TAG_AFTER_ALL = re.compile(r"(?<=\w)<(?=[A-Z][\w-]*+[\s/][^<=]{0,300}+=)")


class Line:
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

    def last_character(self) -> str:
        pieces = self.raw or self.parts
        return pieces[-1][-1:] if pieces else ""

    def add_markdown(self, markdown: str) -> None:
        self._settle()
        self.parts.append(markdown)

    def add_code(self, code: str) -> None:
        self._settle()
        text = visible(_ANY_SPACE.sub(" ", code))
        if "a" in self.open:
            self.linked += len(text)
            self.jumping += len(text) if "jump" in self.open else 0
        self._join_code(text)

    def begin(self, tag: str) -> tuple[int, int]:
        self._settle()
        self.open.add(tag)
        if tag in ("code", "del"):
            self.carried[tag] = len(self.parts)
        return self.number, len(self.parts)

    def text_since(self, start: tuple[int, int]) -> str | None:
        """Takes out what was added since `begin`, unless a block ended meanwhile."""
        self._settle()
        number, position = start
        if number != self.number:
            return None
        text = "".join(self.parts[position:])
        del self.parts[position:]
        return text

    def end(self, tag: str, start: tuple[int, int]) -> None:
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
        elif tag == "sup" and _CENTS.fullmatch(text) and _WHOLE_PRICE.search(self._tail()):
            self.parts.append(f".{text}")
        else:
            self._join_mark(_MARKS.get(tag), _marked(tag, text))

    def _tail(self) -> str:
        return "".join(self.parts[-3:])[-12:]

    def take(self) -> str:
        """The finished text, with a newline for each line break."""
        self._settle()
        for tag, position in reversed(self.carried.items()):
            if text := self.text_since((self.number, position)):
                self._add_marked(tag, text)
            self.carried[tag] = 0
        text = "".join(self.parts)
        if self._has_generic:
            text, self._has_generic = _TAG_AFTER_ALL.sub(r"\\<", text), False
        self.parts.clear()
        self.number += 1
        if "  " in text:
            text = _SPACES.sub(" ", text)
        if "\n" in text:
            text = text.replace(" \n", "\n").replace("\n ", "\n")
        return unmarked(text.strip())

    def _join_code(self, text: str) -> None:
        code = write("code", text.replace("\n", " "))
        before = self.parts[-1] if self.parts else ""
        if code.startswith("`") and before.endswith("\\"):
            code = " " + code
        elif code.startswith("`") and before.endswith("`"):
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
        if not text.isprintable() or not text.isascii():
            text = visible(text)
        if "a" in self.open:
            self.linked += len(text)
            if "jump" in self.open:
                self.jumping += len(text)
        if "code" not in self.open:
            text = escape_inline(text)
            if self.parts and self.parts[-1].endswith(("<", "]")) and not raw[:1].isspace():
                text = self._kept_apart(text)
            elif self.parts and self.parts[-1].endswith("~~") and text[:1] not in ".,;:)":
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


def _marked(tag: str, text: str) -> str:
    if tag in _MARKS and not any(map(str.isalnum, text)):
        return text
    return write(tag, text)
