"""Telling a notice (a firewall's, a maintenance page, "members only") from a rewritten page.

The evidence is what a page has lost: its text, the site's template and its own name. Wording
decides only where that cannot: "members only" and "this offer has ended" have the same shape.
"""

import hashlib
import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import TypeVar
from urllib.parse import unquote, urlsplit

from kbcrawler.content.blocks import Block, ExtractedPage, to_markdown
from kbcrawler.content.features import has_fact
from kbcrawler.text.lexicon import ANY_LANGUAGE
from kbcrawler.text.money import find_money, has_money

# A block on this share of the pages belongs to the site's template.
_TEMPLATE_SHARE = 0.4
# In characters. A notice is a sentence or two, or at most a screen in several languages.
BRIEF = 300
LONGEST_NOTICE = 1500

_WORD = re.compile(r"[^\W\d_]+")
# What differs between two showings of one notice: a request id, an address, a date or a time.
_REQUEST_ID = re.compile(
    r"(?<![\w.:-])(?=(?:[a-z_.:-]{0,40}\d){4})[\w.:-]{5,}\w|\d\d?:\d\d|\b[0-9a-f]{8,}\b"
)

T = TypeVar("T")


def common(pages: list[set[T]]) -> set[T]:
    """Return the parts that many of the pages have."""
    counts = Counter(part for page in pages for part in page)
    return {part for part, n in counts.items() if n >= max(2, len(pages) * _TEMPLATE_SHARE)}


def common_blocks(pages: Iterable[ExtractedPage]) -> set[int]:
    """Return the keys of the blocks that many of the pages have."""
    return common([{block.key for block in page.blocks} for page in pages])


@dataclass(frozen=True)
class SiteTemplate:
    """The keys of the blocks that were common in the published version, and those that are now."""

    old: set[int]
    new: set[int]

    def holds(self, block: Block) -> bool:
        """Tell whether a block is template. Plain text that is newly common may be a notice."""
        return block.zone == "chrome" or block.key in self.old or self.is_new_menu(block)

    def is_new_menu(self, block: Block) -> bool:
        """Tell whether a block is part of the navigation of a redesigned site."""
        is_navigation = block.zone != "main" or 2 * block.linked > len(block.markdown)
        return is_navigation and block.linked > 0 and block.key in self.new

    def own_blocks(self, page: ExtractedPage) -> list[Block]:
        """Return what a page says apart from the template and its first heading."""
        blocks = [block for block in page.blocks if not self.holds(block)]
        heading = next((block for block in blocks if block.kind == "heading"), None)
        return [block for block in blocks if block is not heading] or blocks

    def name(self, page: ExtractedPage) -> str:
        """Return a page's first heading of its own, or else its title."""
        headings = (b for b in page.blocks if b.kind == "heading" and not self.holds(b))
        return next((block.markdown.lstrip("# ") for block in headings), page.title)

    def signature(self, page: ExtractedPage, blocks: list[Block] | None = None) -> str:
        """Hash a page's own text, so that two showings of one notice agree. Empty for no text."""
        text = to_markdown(self.own_blocks(page) if blocks is None else blocks).replace("\\", "")
        if not any(map(self.holds, page.blocks)):
            text = _without_address(text, page.url)
        prices = [text[max(0, p.start() - 8) : p.end() + 8] for p in find_money(text)]
        words = re.findall(r"\w+", _REQUEST_ID.sub(" ", text.lower()))
        return hashlib.sha256(repr((words, prices)).encode()).hexdigest()[:16] if words else ""


@dataclass
class Change:
    """A published page, and what its address gives now.

    `has_layout` says whether it still has the site's menu and styles, which are not among its
    blocks. It is None if the site has none.
    """

    old: ExtractedPage
    new: ExtractedPage
    template: SiteTemplate
    has_layout: bool | None = None

    @cached_property
    def _old_text(self) -> str:
        main = [block for block in self.old.blocks if block.zone != "chrome"]
        return to_markdown(self.template.own_blocks(self.old) or main or self.old.blocks)

    @cached_property
    def _new_text(self) -> str:
        return to_markdown(self.template.own_blocks(self.new))

    @property
    def size(self) -> int:
        """Count the characters of the page's own text as it is now."""
        return len(self._new_text)

    @property
    def lost_text(self) -> bool:
        """Tell whether most of the old wording is gone. A changed number loses nothing."""
        before = _word_pairs(self._old_text)
        return 2 * len(before & _word_pairs(to_markdown(self.new.blocks))) < len(before)

    @property
    def is_emptied(self) -> bool:
        """Tell whether nothing is left but the template and the heading that the page had."""
        known = {block.key for block in self.old.blocks if block.kind == "heading"}
        return all(block.key in known for block in self.template.own_blocks(self.new))

    @property
    def lost_template(self) -> bool:
        """Tell whether the page had the site's template, and now has neither that nor a new one."""
        if self.has_layout or any(map(self.template.is_new_menu, self.new.blocks)):
            return False
        had = {b.key: len(b.markdown) for b in self.old.blocks if self.template.holds(b)}
        kept = sum(had.get(key, 0) for key in {block.key for block in self.new.blocks})
        return 3 * kept < sum(had.values()) if had else self.has_layout is False

    @property
    def signatures(self) -> set[str]:
        """Hash the new text, and also its new part: a paywall may leave the first paragraph."""
        known = {block.key for block in self.old.blocks}
        added = [block for block in self.template.own_blocks(self.new) if block.key not in known]
        return {self.template.signature(self.new), self.template.signature(self.new, added)} - {""}

    def is_rewritten(self) -> bool:
        """Tell whether the new text is content on the old subject, even if other pages share it."""
        if self.lost_template or not self._keeps_name():
            return False
        if self._says_offer_is_over():
            return True
        if has_money(self._old_text) and has_money(self._new_text):
            return 3 * self.size >= len(self._old_text)
        return self.size > 2 * BRIEF and not self._has_shrunk()

    def is_notice(self) -> bool:
        """Tell whether a page that lost its text is a notice, with no other page to compare."""
        if self.size <= BRIEF and self._has_shrunk() and self._has_words_of_a_notice():
            return True
        if self.lost_template:
            prose = sum(
                len(b.markdown) for b in self.template.own_blocks(self.new) if _is_writing(b)
            )
            if self._keeps_name():
                return self._has_shrunk() and prose <= BRIEF
            # A price list or a long text in a layout of its own is a landing page.
            prices = len(find_money(self._new_text))
            is_price_list = prices > 1 or (prices == 1 and self.size > BRIEF)
            return prose <= LONGEST_NOTICE and not is_price_list
        if self.size > BRIEF or not self._has_shrunk() or self._keeps_name(self._new_text):
            return False
        return not has_money(self._new_text) and not has_fact(self._new_text)

    def _says_offer_is_over(self) -> bool:
        """Tell whether the new text is like "Discontinued", which several pages may say at once."""
        text = self._new_text
        is_over = ANY_LANGUAGE.contains("ended", text) or (
            has_money(self._old_text) and ANY_LANGUAGE.equals("stock_status", text)
        )
        return is_over and self.size <= BRIEF and not self._has_words_of_a_notice()

    def _has_words_of_a_notice(self) -> bool:
        known = {block.key for block in self.old.blocks}
        return any(
            ANY_LANGUAGE.contains("notice", block.markdown)
            for block in self.new.blocks
            if block.key not in known and not self.template.holds(block)
        )

    def _has_shrunk(self) -> bool:
        return 2 * self.size < len(self._old_text)

    def _keeps_name(self, also_in: str = "") -> bool:
        name = set(_WORD.findall(self.template.name(self.old).lower()))
        text = f"{self.template.name(self.new)} {_without_address(also_in, self.new.url)}"
        return 2 * len(name.intersection(_WORD.findall(text.lower()))) >= len(name) > 0


def _is_writing(block: Block) -> bool:
    """Tell whether a block is prose. A stack trace is code, a table, or dense with symbols."""
    text = block.markdown
    letters = sum(character.isalpha() or character.isspace() for character in text)
    return block.kind not in ("code", "table") and letters > 0.85 * len(text)


def _word_pairs(text: str) -> set[tuple[str, str]]:
    lines = (_WORD.findall(line) for line in text.lower().splitlines())
    return {pair for words in lines for pair in (pairwise(words * 2 if len(words) == 1 else words))}


def _without_address(text: str, url: str) -> str:
    """Remove the page's own address from a text, since a notice may repeat it."""
    path = urlsplit(url).path
    spellings = [url, *([path, unquote(path)] if path.strip("/") else [])]
    return re.sub("|".join(map(re.escape, spellings)), " ", text)
