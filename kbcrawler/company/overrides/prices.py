"""One item's price, corrected wherever a sum belongs to that item and nowhere else."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import takewhile

from kbcrawler.company.overrides.base import BaseOverride, loose_pattern, mentions
from kbcrawler.company.reading import price_text
from kbcrawler.refine.page_text import Edit, PageText, TextLine, without_lines
from kbcrawler.refine.phrases import Span
from kbcrawler.text.lexicon import ANY_LANGUAGE, any_word
from kbcrawler.text.money import BARE_AMOUNT, currency_pattern, money_pattern, price_sums
from kbcrawler.text.normalize import fold, has_phrase, numbers
from kbcrawler.text.sentences import sentences
from kbcrawler.text.words import word_count

# How many lines may stand between an item's name and its price, as on a plan's card.
_CARD_LINES = 30
# The most words that a line has besides its sum and still is only a price, as "per user a month".
_UNIT_WORDS = 5
# Under the item's name on another page, a sum within this factor may be its price gone stale.
_STALE_FACTOR = 1.5
_SPOKEN_SUM = re.compile(r"(?i)[\d.,]+ (?:\w+ ){0,2}(?:dollars|euros|pounds|rupees|francs)")
_OTHER_CURRENCY = re.compile(r"\d[\d., ]*([^\d\s.,]{1,4})")
_CLAUSE_END = re.compile(
    rf"[,;] | [|•·] | (?:{any_word('conjunction')}|{any_word('clause_joiner')}) "
)
_LONE_SIGN = re.compile(
    rf"(?m)^({currency_pattern().pattern})\n(?=\d)|(?<=\d)\n(?={currency_pattern().pattern}$(?!\n\d))"
)


class Price(BaseOverride, frozen=True):
    """Replaces the price of the item called `name`, or removes it if `new` is empty.

    `old` are the prices that the site gives it, and `pages` where. `others` name the site's other
    items. `group` is set if only that heading tells this item from another of the same name.
    """

    name: str
    new: str
    old: tuple[str, ...] = ()
    pages: tuple[str, ...] = ()
    others: tuple[str, ...] = ()
    group: str = ""

    def apply(self, page: PageText, reports: list[str]) -> PageText:
        """Replace this item's price on a page, or remove the item if the new price is empty."""
        if self.skips(page) or not self._may_be_on(page):
            return page
        locator = _PriceLocator(self, page)
        spans = list(locator.own_sums())
        if self.new:
            return page.edited([*map(locator.replacement, spans), *locator.spoken_copies(spans)])
        edits, dropped = [], set()
        for span in spans:
            index = page.line_at(span[0])
            start, end = locator.sentence(span)
            if end - start < len(page.lines[index].text.strip()):
                edits.append((start, min(end + 1, page.end_of(index)), ""))
            else:
                dropped.update(locator.entry(span))
        edits += [(page.starts[at], page.end_of(at), "") for at in dropped if edits]
        return page.edited(edits) if edits else without_lines(page, dropped)

    def _may_be_on(self, page: PageText) -> bool:
        return mentions(page, self.name) or mentions(page, f"{self.name}s")

    def unexplained(self, page: PageText) -> Iterator[tuple[str, str]]:
        """Yield each sentence whose sum may be this item's, as it is and as it would be."""
        if not self._may_be_on(page):
            return
        locator, text = _PriceLocator(self, page), page.text
        for span in locator.sums:
            if locator.is_unexplained(span):
                start, end = locator.sentence(span)
                index = page.line_at(start)
                if locator.is_price_tag(index) and index:
                    # A bare sum would match every other item's too.
                    start = page.starts[index - 1]
                low, high, new = locator.replacement(span)
                old, new = text[start : max(end, high)], text[start:low] + new + text[high:end]
                yield " ".join(old.split()), " ".join(new.split())


def _amounts(text: str) -> set[str]:
    """Return the numbers of a text's sums, whose sign may have a line of its own."""
    return price_text.amounts(text.replace("\n", " "))


@dataclass
class _PriceLocator:
    """Works out which item each sum on a page belongs to."""

    price: Price
    page: PageText

    def __post_init__(self) -> None:
        self.lines = self.page.lines
        self.name = fold(self.price.name)
        self.old_amounts = {amount for old in self.price.old for amount in _amounts(old)}
        self._signs = {x for old in self.price.old for x in currency_pattern().findall(old)}
        # The owner's price shows how the site writes a currency that is not known.
        unit = _OTHER_CURRENCY.fullmatch(self.price.new) if not price_sums(self.price.new) else None
        amount = r"(?<![\d.,])\d+(?:[., ]\d{2,3})*"
        self._money = (
            re.compile(rf"{amount} ?{re.escape(unit[1])}(?!\w)")
            if unit and not self.price.old
            else money_pattern()
        )

    @cached_property
    def _others(self) -> list[str]:
        text = fold(self.page.text)
        names = set(map(fold, self.price.others)) - {self.name, ""}
        return sorted((name for name in names if has_phrase(text, name)), key=len, reverse=True)

    @cached_property
    def sums(self) -> list[Span]:
        """Return each sum, also one whose sign has a line of its own or is in a table's header."""
        text = _LONE_SIGN.sub(lambda found: found[0].replace("\n", " "), self.page.text)
        found = price_sums(text) if self._money is money_pattern() else self._money.finditer(text)
        spans = [match.span() for match in found]
        for index, line in enumerate(self.lines):
            is_bare = line.kind == "table" and line.column and BARE_AMOUNT.fullmatch(line.text)
            if is_bare and not price_sums(line.text) and numbers(line.text) <= self.old_amounts:
                header = " ".join(cell.text for cell in self._column_above(index))
                if currency_pattern().search(header) or ANY_LANGUAGE.contains("price", header):
                    spans.append((self.page.starts[index], self.page.end_of(index)))
        return sorted(x for x in spans if self.lines[self.page.line_at(x[0])].kind != "code")

    @cached_property
    def _priced_lines(self) -> set[int]:
        return {index for span in self.sums for index in self.page.lines_of(*span)}

    def _names(self, text: str) -> set[bool]:
        """Return True if the text names this item, and False if it names another."""
        folded, found = f" {fold(text)} ", set()
        # The longest name wins: "Couple Plus" is not "Couple".
        for name in sorted([*self._others, self.name], key=len, reverse=True):
            for form in (f" {name} ", f" {name}s "):
                if form in folded:
                    found.add(name == self.name)
                    folded = folded.replace(form, " | ")
        return found

    def _is_name(self, text: str) -> bool:
        return fold(text) == self.name

    def own_sums(self) -> Iterator[Span]:
        """Yield the sums on the page that are surely this item's price."""
        for span in self.sums:
            amounts = _amounts(self.page.text[slice(*span)])
            signs = set(currency_pattern().findall(self.page.text[slice(*span)]))
            is_same_money = not signs or not self._signs or _are_alike(signs, self._signs)
            is_old = bool(amounts & self.old_amounts)
            if not is_same_money:
                continue
            # With no known price to go by, only a sum right beside the name is the item's.
            is_own = self._owner(span) if is_old else not self.price.old and self._is_labelled(span)
            if is_own and self._is_in_group(span):
                yield span

    def _may_be_stale(self, amounts: set[str]) -> bool:
        """Tell whether a sum that is not the known price may be another page's version of it."""
        if self.page.url in self.price.pages or self.page.kind == "post":
            return False
        try:
            pairs = [(float(x), float(old)) for x in amounts for old in self.old_amounts]
        except ValueError:
            return False
        return any(old / _STALE_FACTOR <= x <= old * _STALE_FACTOR for x, old in pairs)

    def _is_labelled(self, span: Span) -> bool:
        """Tell whether the sum is the only one that stands right by the item's exact name."""
        index = self.page.line_at(span[0])
        row = self.page.row_at(index)
        if self.lines[index].kind == "table":
            is_only = len(self._priced_lines.intersection(row)) == 1
            return is_only and self._is_name(self.lines[row[0]].text)
        if self._is_name(self.page.text[self.page.starts[index] : span[0]]):
            return True
        title = self._title(index) if self.is_price_tag(index) else None
        is_first = title is not None and self._priced_lines.isdisjoint(range(title, index))
        return is_first and title is not None and self._is_name(self.lines[title].text)

    def _is_in_group(self, span: Span) -> bool:
        if not self.price.group:
            return True
        index, level = self.page.line_at(span[0]), 7
        above = [self.lines[index].text]
        for line in reversed(self.lines[:index]):
            if 0 < line.level < level:
                above.append(line.text)
                level = line.level
        return has_phrase(fold(" ".join(above)), fold(self.price.group.rpartition(" — ")[2]))

    def _column_above(self, index: int) -> Iterator[TextLine]:
        cell = self.lines[index]
        table = takewhile(lambda line: line.block == cell.block, reversed(self.lines[:index]))
        return (line for line in table if line.column == cell.column)

    def _header(self, index: int) -> str:
        return next((cell.text for cell in self._column_above(index) if not cell.row), "")

    def is_price_tag(self, index: int) -> bool:
        """Tell whether a line is a price with at most its unit, and names nothing."""
        text = self.lines[index].text
        before, *after = self._money.split(text)
        label = ANY_LANGUAGE.without("price", ANY_LANGUAGE.without("badge", before))
        is_short = word_count(" ".join(after)) <= _UNIT_WORDS and not text.endswith(".")
        return not any(map(str.isalpha, currency_pattern().sub("", label))) and is_short

    def sentence(self, span: Span) -> Span:
        """Return the sentence round a sum, within its line."""
        index = self.page.line_at(span[0])
        start = self.page.starts[index]
        for text in sentences(self.lines[index].text):
            if start + len(text) > span[0]:
                return start, start + len(text)
            start += len(text) + 1
        return span

    def _owner(self, span: Span) -> bool | None:
        """Return True if the sum is this item's, False if another's, and None if it is unclear."""
        text, index = self.page.text, self.page.line_at(span[0])
        start, end = self.sentence(span)
        if names := self._names(text[start:end]):
            return self._owner_in_sentence(span, start, end, names)
        line = self.lines[index]
        if line.kind == "table":
            row = " | ".join(self.lines[at].text for at in self.page.row_at(index))
            if names := self._names(row) or self._names(self._header(index)):
                return names == {True} and self._is_price_cell(index, row)
        earlier = text[self.page.starts[index] : start]
        if names := self._names(earlier):
            return names == {True} if not price_sums(earlier) else None
        title = self._title(index)
        if title is None:
            return None
        if self._names(self.lines[title].text) != {True}:
            return False
        if self._is_longer_name(self.lines[title].text):
            return None
        # A fee further down the card may be the same sum by chance.
        is_first = self._priced_lines.isdisjoint(range(title + 1, index)) and not price_sums(
            earlier
        )
        is_other_item = line.kind in ("table", "list") or ": " in text[start : span[0]]
        is_known = self.page.url in self.price.pages and not self._has_price_tag(title)
        # On the item's own page, "Only $90 for two" repeats its price. "A deposit of $90" may not.
        lead = text[start : span[0]]
        is_bare = fold(lead) and not ANY_LANGUAGE.without("charges_verb", lead)
        is_short = word_count(text[span[1] : end]) <= _UNIT_WORDS
        is_repeated = is_bare and is_short and not is_other_item and self._is_own_page(title)
        is_own = is_repeated or (is_first and (is_known or not is_other_item))
        return bool(self.is_price_tag(index) or is_own) or None

    def _is_own_page(self, title: int | None) -> bool:
        """Tell whether a line is the page's main heading, and is the item's name."""
        line = None if title is None else self.lines[title]
        return line is not None and line.level == 1 and self._is_name(line.text)

    def _is_longer_name(self, title: str) -> bool:
        """Tell "Couple Plus", which may be another item, from "Couple plan" or "Couple Prices"."""
        extra = [word for word in title.split() if not has_phrase(self.name, fold(word))]
        proper = [word for word in extra if word[0].isupper() or word[0].isdigit()]
        is_general = all(
            ANY_LANGUAGE.contains("price", x) or ANY_LANGUAGE.contains("pricing", x) for x in proper
        )
        return not is_general and not title.endswith("?")

    def _has_price_tag(self, title: int) -> bool:
        near = range(title + 1, min(len(self.lines), title + _CARD_LINES))
        own = (at for at in near if at in self._priced_lines and self._title(at) == title)
        return any(map(self.is_price_tag, own))

    def _is_price_cell(self, index: int, row: str) -> bool:
        """Tell the price from another cell of the item's row or column that has the same sum."""
        cell = self.lines[index]
        if any(len(price_sums(old)) > 1 for old in self.price.old):
            return True
        is_row = bool(self._names(row))
        twins = [
            at
            for at in sorted(self._priced_lines)
            if self.lines[at].block == cell.block
            and (self.lines[at].row == cell.row if is_row else self.lines[at].column == cell.column)
            and _amounts(self.lines[at].text) == _amounts(cell.text)
        ]
        return twins[:1] == [index]

    def _is_common_word(self, sentence: str) -> bool:
        """Tell "a couple of clients saved $90" from a sentence about what Couple costs."""
        name = self.price.name
        is_lowered = word_count(name) == 1 and name != name.lower() and name.lower() in sentence
        states_price = any(
            ANY_LANGUAGE.contains(x, sentence) for x in ("price", "pricing", "charges")
        )
        return is_lowered and not states_price and word_count(sentence) > _UNIT_WORDS + 1

    def _owner_in_sentence(self, span: Span, start: int, end: int, names: set[bool]) -> bool | None:
        text = self.page.text
        before, after = text[start : span[0]], text[span[1] : end]
        has_earlier, has_later = bool(price_sums(before)), bool(price_sums(after))
        if names == {True} and self._is_common_word(text[start:end]):
            return None
        if not has_earlier and not has_later:
            return None if len(names) > 1 else True in names
        # With several sums, each belongs to the name in its own clause.
        lead, tail = money_pattern().split(before)[-1], money_pattern().split(after)[0]
        lead = _CLAUSE_END.split(lead, maxsplit=1)[-1] if has_earlier else lead
        tail = _CLAUSE_END.split(tail)[0]
        own = self._names(lead) or self._names(tail)
        is_one_price = names == {True} and any(len(price_sums(old)) > 1 for old in self.price.old)
        return True in own if len(own) == 1 else is_one_price or None

    @cached_property
    def _is_price_first(self) -> bool:
        """Tell whether this page's cards give the price above the name."""
        levels = {line.level for line in self.lines if line.level and self._is_name(line.text)}
        names = [
            at
            for at, line in enumerate(self.lines)
            if self._is_name(line.text) or (fold(line.text) in self._others and line.level != 1)
        ]
        # The first card's name may be one that is not known as an item's.
        alike = (at for at, line in enumerate(self.lines) if line.level in levels)
        names = sorted({*names, *(at for at in alike if at - 1 in self._priced_lines)})
        tags = {at for at in self._priced_lines if self.is_price_tag(at)}
        if not names or not tags:
            return False
        # Between two cards a price is as near to one name as to the next, so the ends decide.
        below = range(names[-1] + 1, names[-1] + _CARD_LINES)
        last_has_own = any(self._name_above(at) == names[-1] for at in below if at in tags)
        return not tags.isdisjoint(range(names[0] - 2, names[0])) and not last_has_own

    def _title(self, index: int) -> int | None:
        """Return the line that names the card or section in which a line stands."""
        if self._is_price_first and self.is_price_tag(index):
            below = range(index + 1, min(len(self.lines), index + 3))
            return next((at for at in below if self._names(self.lines[at].text)), None)
        return self._name_above(index)

    def _name_above(self, index: int) -> int | None:
        passed_sum = False
        for at in range(index - 1, max(-1, index - _CARD_LINES), -1):
            line = self.lines[at]
            if at in self._priced_lines:
                passed_sum |= at < index - 1 or not self.is_price_tag(at)
                continue
            folded = fold(line.text)
            is_exact = folded == self.name or folded in self._others
            if line.level and (is_exact or not self._is_subtitle(at)):
                # After one sum, a short line in between is the name of a further item.
                return None if passed_sum and self._has_own_label(index) else at
            is_question = line.text.endswith("?")
            is_bold = line.is_bold and line.markdown.endswith("**")
            if is_exact or ((is_bold or is_question) and self._names(line.text)):
                return None if passed_sum else at
            if is_question:
                return at
        return None

    def _has_own_label(self, index: int) -> bool:
        above = self.lines[index - 1]
        return (
            not above.level and index - 1 not in self._priced_lines and not self._names(above.text)
        )

    def _is_subtitle(self, at: int) -> bool:
        """Tell whether a heading is part of a card: "Price", or a slogan right under the name."""
        line, above = self.lines[at], self.lines[at - 1]
        is_under_name = at > 0 and 0 < above.level < line.level and self._is_name(above.text)
        is_label = ANY_LANGUAGE.equals("price", line.text) or ANY_LANGUAGE.equals(
            "badge", line.text
        )
        is_slogan = is_under_name and self.page.url in self.price.pages
        return not self._names(line.text) and (is_label or is_slogan)

    def is_unexplained(self, span: Span) -> bool:
        """Tell whether a sum may be this item's old price, but is too unsure to be replaced."""
        amounts = _amounts(self.page.text[slice(*span)])
        if amounts <= _amounts(self.price.new):
            return False
        if not amounts & self.old_amounts:
            # It may as well be another offer of the same name, such as a rate for groups.
            return self._may_be_stale(amounts) and self._is_labelled(span)
        if not self._is_in_group(span):
            return False
        start, end = self.sentence(span)
        is_named = True in self._names(self.page.text[start:end])
        is_named |= self._is_own_page(self._title(self.page.line_at(span[0])))
        return self._owner(span) is None and (is_named or self.page.url in self.price.pages)

    def replacement(self, span: Span) -> Edit:
        """Return the edit for a sum. A bare new sum keeps the site's unit, such as "/month"."""
        new, text = self.price.new, self.page.text
        new_sums = [found[0] for found in price_sums(new)]
        for old in self.price.old:
            old_sums = [found[0] for found in price_sums(old)]
            if len(old_sums) > 1 and len(old_sums) == len(new_sums):
                for was, now in zip(old_sums, new_sums, strict=True):
                    if _amounts(was) == _amounts(text[slice(*span)]):
                        return *span, now
            if len(old_sums) > 1 or new_sums != [new]:
                low = max(0, span[0] - 2 * len(old))
                for found in loose_pattern(old).finditer(text, low, span[1] + 2 * len(old)):
                    if found.start() <= span[0] < found.end():
                        return min(found.start(), span[0]), max(found.end(), span[1]), new
        return *span, new

    def spoken_copies(self, spans: list[Span]) -> Iterator[Edit]:
        """Yield edits that delete a sum's copy for screen readers, such as "500 Indian rupees"."""
        for span in spans:
            index = self.page.line_at(span[0]) - 1
            if index >= 0 and index not in self._priced_lines and self.is_price_tag(index + 1):
                text = self.lines[index].text
                is_copy = numbers(text) == _amounts(self.page.text[slice(*span)])
                if is_copy and _SPOKEN_SUM.fullmatch(text) and not self._names(text):
                    yield self.page.starts[index], self.page.end_of(index), ""

    def entry(self, span: Span) -> list[int]:
        """Return the lines that go when the item does: its row or line, or its name and price."""
        held = self.page.lines_of(*span)
        index = held[0]
        if self.lines[index].kind == "table":
            row = self.page.row_at(index)
            is_row = self._names(" | ".join(self.lines[at].text for at in row))
            return list(row) if is_row else [index]
        lines = list(self.page.lines_of(*self.replacement(span)[:2]))
        title = None if self._names(self.lines[index].text) else self._title(index)
        if title is None or not self._is_name(self.lines[title].text):
            return lines
        level = self.lines[title].level
        end = lines[-1] + 1
        if level and title < index:
            later = range(end, min(len(self.lines), title + _CARD_LINES))
            borders = (at for at in later if self.lines[at].level or at in self._priced_lines)
            border = next(borders, None)
            # Only the next item's heading shows that all up to it was this item's card.
            end = border if border and self._names(self.lines[border].text) else end
        return list(range(min(title, index), max(end, title + 1)))


def _are_alike(signs: set[str], others: set[str]) -> bool:
    """Tell whether two currencies may be one. Only two different symbols surely are not."""
    return bool(signs & others) or any(len(sign) > 1 for sign in signs | others)
