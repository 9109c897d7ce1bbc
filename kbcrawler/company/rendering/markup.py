"""Escapes text, and writes the kinds of line that several sections have."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby
from urllib.parse import quote

from kbcrawler.company.facts import CODE_MARK, Fact, Kind, Origin
from kbcrawler.company.shape import (
    FROM_OWNER,
    LABELS,
    UNCONFIRMED,
)
from kbcrawler.text.lexicon import Lexicon
from kbcrawler.text.normalize import tidy, tidy_lines
from kbcrawler.text.words import word_count

_INLINE_MARKUP = re.compile(
    r"[\\`*|~]|<(?=[A-Za-z/!?])|(?<!\w)_+|(?<!_)_++(?!\w)|\](?=[(:\[])|&(?=#?\w+;)"
)
_BLOCK_MARKUP = re.compile(r"^(?:[#>=]|[-+](?=[ -]|$))")
_LINE_MARK = re.compile(rf"^(?:- (?=\S)|{CODE_MARK})")
_OWNER_HEADING = re.compile(r"^\s*#{1,2}(?=\s|$)")
_OWNER_STRUCTURE = re.compile(r"^\s*(?=```|~~~|<|(?:[-=_*]\s*)+$)")


@dataclass(frozen=True, slots=True)
class Row:
    """One line of the document. A stock line says nothing about the company."""

    text: str = ""
    facts: tuple[Fact, ...] = ()
    stock: bool = False


BLANK = Row()


def inline(text: str) -> str:
    """Escape text for the middle of a line."""
    return _INLINE_MARKUP.sub(lambda found: "".join(f"\\{c}" for c in found[0]), tidy(text))


def line(text: str) -> str:
    """Escape text for the start of a line."""
    return _BLOCK_MARKUP.sub(r"\\\g<0>", inline(text))


def heading(level: int, text: str, *facts: Fact) -> Row:
    """Return a heading that states these facts."""
    return Row(f"{'#' * level} {inline(text).rstrip('# ')}", facts)


def link(url: str) -> str:
    """Return a URL as an autolink. Anything else stays text."""
    if not url.startswith(("http://", "https://")):
        return inline(url)
    return f"<{quote(tidy(url), safe='%/:?#@!$&()+,;=~')}>"


def marks(fact: Fact) -> str:
    """Return the marks of a statement that is uncertain, or that is the owner's."""
    return f" {UNCONFIRMED}" * fact.unconfirmed + f" {FROM_OWNER}" * (fact.origin is Origin.OWNER)


def is_quoted(fact: Fact, cues: Lexicon, text: str) -> bool:
    """Tell whether text is in the site's voice: praise, “we” and “you”, or a call to act."""
    if fact.origin is Origin.OWNER:
        return False
    speaks = cues.contains("first_person", text) or (
        word_count(text) > 5 and cues.starts("call_to_action", text)
    )
    return cues.contains("praise", text) or (speaks and fact.origin is Origin.SITE)


def voiced(fact: Fact, cues: Lexicon, text: str | None = None) -> str:
    """Return a fact's value, or `text`, in quotation marks if it is in the site's voice."""
    text = fact.value if text is None else text
    if is_quoted(fact, cues, text):
        return quotation(text, cues)
    return line(text)


def quotation(text: str, cues: Lexicon) -> str:
    """Put text in the language's quotation marks."""
    is_enclosed = text[0] in '"“«„' and text[-1] in '"”»“'
    return cues.phrase("quotation", text=inline(text[1:-1] if is_enclosed else text))


def _code(lines: list[str]) -> list[str]:
    """The fence's indent keeps every line of code off the margin, where structure is read."""
    fence = "`" * max([3, *(len(run) + 1 for text in lines for run in re.findall("`+", text))])
    return [f" {text}".rstrip() for text in (fence, *lines, fence)]


def _blocks(text: str) -> Iterator[list[str]]:
    for mark, group in groupby(text.splitlines(), lambda part: _LINE_MARK.findall(part)):
        parts = list(group)
        if mark == [CODE_MARK]:
            yield _code([tidy_lines(part[1:]) for part in parts])
        elif mark:
            yield [f"- {line(part[2:])}" for part in parts]
        else:
            yield from ([line(part)] for part in parts if tidy(part))


def paragraphs(text: str, fact: Fact, prefix: str = "") -> list[Row]:
    """Write text of several lines. Those that start with `- ` are a list, and with a tab, code."""
    blocks = list(_blocks(text))
    if not blocks:
        return []
    if prefix and blocks[0][0].startswith(("- ", " ")):
        blocks.insert(0, [prefix.rstrip()])
    else:
        blocks[0][0] = prefix + blocks[0][0]
    if marks(fact) and blocks[-1][0].startswith(" "):
        blocks.append([marks(fact).strip()])
    else:
        blocks[-1][-1] += marks(fact)
    return spaced([Row(part, (fact,)) for part in block] for block in blocks)


def owner_markdown(fact: Fact) -> list[Row]:
    """Write the owner's own Markdown so that it stays inside its section."""
    rows = []
    for text in fact.value.splitlines():
        indent = " " * (len(text) - len(text.lstrip(" ")))
        text = _OWNER_STRUCTURE.sub("\\\\", _OWNER_HEADING.sub("###", indent + tidy(text)))
        rows.append(Row(text, (fact,)) if text.strip() else BLANK)
    return [*rows, BLANK, Row(FROM_OWNER, (fact,))]


def spaced(blocks: Iterable[list[Row]]) -> list[Row]:
    """Join blocks with a blank line between them."""
    return [row for block in blocks if block for row in (BLANK, *block)][1:]


@dataclass(frozen=True)
class Sheet:
    """All that the document is written from.

    `is_understood` says that the site's language has a file, and `is_brief` that it says little.
    """

    company: str
    source: str
    facts: list[Fact]
    cues: Lexicon
    is_understood: bool = True
    is_brief: bool = True

    @cached_property
    def _by_kind(self) -> dict[str, list[Fact]]:
        return grouped(self.facts, lambda fact: fact.kind)

    def of(self, *kinds: Kind) -> list[Fact]:
        """List the facts of these kinds."""
        return [fact for kind in kinds for fact in self._by_kind.get(kind, ())]

    def sure(self, *kinds: Kind) -> list[Fact]:
        """List the facts of these kinds that may be repeated with no mark of doubt."""
        return [fact for fact in self.of(*kinds) if not fact.unconfirmed]


def grouped(facts: Iterable[Fact], key: Callable[[Fact], str]) -> dict[str, list[Fact]]:
    """Group facts by a key, in the order in which the keys first occur."""
    groups: dict[str, list[Fact]] = defaultdict(list)
    for fact in facts:
        groups[key(fact)].append(fact)
    return groups


def said(sheet: Sheet, fact: Fact) -> str:
    """Return a fact's value with its marks."""
    return voiced(fact, sheet.cues) + marks(fact)


def labelled(kind: Kind, text: str, *facts: Fact) -> Row:
    """Return a line that starts with a kind's bold label."""
    return Row(f"**{LABELS[kind]}:** {text}".rstrip(), facts)


def item_name(fact: Fact) -> str:
    """Return a fact's subject in bold before a colon, less the site's own bullet and colon."""
    return f"**{inline(fact.subject.strip(' :：・•·') or fact.subject)}:** "


def bullet(sheet: Sheet, fact: Fact) -> Row:
    """Return `- **subject:** value`, or whichever of the two the fact has."""
    if fact.subject and fact.value:
        return Row(f"- {item_name(fact)}{said(sheet, fact)}", (fact,))
    return Row(f"- {line(fact.subject) or voiced(fact, sheet.cues)}{marks(fact)}", (fact,))


def listed(sheet: Sheet, facts: list[Fact]) -> str:
    """Join the facts' names with the language's comma."""
    names = [inline(fact.subject) for fact in facts]
    comma = sheet.cues.phrase("comma")
    return ("; " if any(comma.strip() in name for name in names) else comma).join(names)
