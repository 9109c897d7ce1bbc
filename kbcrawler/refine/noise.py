"""Finding the differences between two copies of a page that may be noise.

Noise leaves the page's structure alone: one quotation takes the place of another, the items of a
list move, a counter goes up. Any other difference is a real change. What is found here is only
suspected. Whether it has changed often enough to be believed is for the site's history to say.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import timedelta
from enum import StrEnum
from functools import cache
from itertools import groupby

from kbcrawler.content.blocks import Block
from kbcrawler.content.chrome import lasting
from kbcrawler.content.features import IMAGE, has_fact, is_links
from kbcrawler.content.volatile import may_change, without_numbers
from kbcrawler.refine.edits import similarity
from kbcrawler.text.dates import date_spans, has_day_and_month
from kbcrawler.text.lexicon import ANY_LANGUAGE, languages
from kbcrawler.text.money import has_money

# In words: a shorter text is a name, a label or a value, and not a quotation.
_SHORTEST_QUOTATION = 4
# A text that shares this much of its words with the one before is an edit of it.
_EDITED = 0.7
# In blocks: a picture, a title, a date, an author, a teaser and a link fit with room to spare.
_LARGEST_CARD = 8
# In words: a line with more may be a sentence about a limit, such as a plan's page views.
_LONGEST_COUNTER = 8

_NUMBER = r"\d+(?:[.,' \u00a0\u202f]\d{3})*(?:[.,]\d(?=[kKmM]\b))?[kKmM]?"
_FIGURE = re.compile(rf"(?<![\w.,:/-])({_NUMBER})(?![\w%/-]|[.,:]\d)")
_EYE = "👁"
_QUOTED = re.compile(r"[>*_ ]*[\"“„«「].{10,}[\"”“»」]", re.DOTALL)
# A sentence, and then a name after a dash.
_SIGNED = re.compile(r"[.!?\"”“»」][*_]*[\s>]*(?:[—–~]|\\?-+) ?[^\W\da-z][^\n]{0,60}\Z")
_ATTRIBUTION = re.compile(r"[>*_ \\]*[—–~-]")
_NUMBERED = re.compile(r"\s*\d+[.)] ")
_MARKS = re.compile(r"[\W_]+")


# Whether some texts only name and quote one page that the site had already. With the second
# argument, that page must be a post.
IsTeaser = Callable[[list[str], bool], bool]


class Noise(StrEnum):
    """The kinds of difference that may be noise."""

    VIEW_COUNT = "view count"
    # How long ago something was posted or updated.
    AGE = "age"
    # A number that went up beside a word such as "visitors", which a limit may stand beside too.
    COUNTER = "counter"
    # A number that went up, with nothing to say that it is no fact.
    RISING_NUMBER = "rising number"
    LINK_ORDER = "link order"
    ORDER = "order"
    # Links to some of the site's pages, in place of links to others.
    LINK_CHOICE = "link choice"
    TESTIMONIAL = "testimonial"
    # A quotation that nothing marks as a customer's words. Sites set notices this way too.
    QUOTATION = "quotation"


@dataclass(frozen=True, slots=True)
class Suspect:
    """One difference that may be noise. `place` tells the parts of a page or a site apart."""

    kind: Noise
    place: str
    old: tuple[str, ...]
    new: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class Marked:
    """The texts of the elements that a page's HTML marks by tag or class."""

    testimonials: Sequence[str] = ()
    quotations: Sequence[str] = ()
    counters: Sequence[str] = ()


@dataclass(frozen=True, slots=True)
class Item:
    """A block, or one line of a list or table. A whole quotation is one item, with `parts`."""

    block: Block
    heading: str = ""
    is_counter: bool = False
    quoted: Noise | None = None
    parts: tuple[str, ...] = ()

    @property
    def text(self) -> str:
        """Return the item's Markdown."""
        return self.block.markdown

    @property
    def is_link(self) -> bool:
        """Tell whether the item is mostly a link."""
        return bool(self.block.linked)

    @property
    def shape(self) -> tuple[object, ...]:
        """Return the item's structure without its text, for finding rows of like cards."""
        block = self.block
        kind = "image" if block.markdown.startswith(IMAGE) else block.kind
        return kind, block.level, block.zone, block.slot, self.is_link

    @property
    def place(self) -> str:
        """Return a key for where the item stands in the page's layout."""
        return f"{self.block.zone} {self.block.slot}"


def _says_views(text: str) -> bool:
    return _EYE in text or ANY_LANGUAGE.contains("views", text)


def _is_of_the_moment(text: str) -> bool:
    return ANY_LANGUAGE.contains("of_the_moment", text)


def _dates(text: str) -> list[str]:
    return [text[start:end].lower() for start, end in date_spans(text, need_year=False)]


def letters(text: str) -> str:
    """Return a text's letters and digits in lower case, so that Markdown compares with HTML."""
    return _MARKS.sub("", text.removeprefix(IMAGE).lower())


def states_a_fact(text: str) -> bool:
    """Tell whether a text has a price, a date, a contact or a word such as "today" or "sold"."""
    is_dated = has_day_and_month(text) or _is_of_the_moment(text)
    return bool(is_dated or has_money(text) or has_fact(text))


def page_items(
    blocks: list[Block], marked: Marked, is_reviews_title: Callable[[str], bool]
) -> list[Item]:
    """Split a page into the items that are compared."""
    testimonials, quotations = (
        " ".join(map(letters, texts)) for texts in (marked.testimonials, marked.quotations)
    )
    counters = set(map(letters, marked.counters))
    items: list[Item] = []
    heading = ""
    for block in (line for whole in blocks for line in _lines(whole)):
        text, quoted = block.markdown, None
        plain, before = letters(text), items[-1] if items else None
        if plain and plain in testimonials:
            quoted = Noise.TESTIMONIAL
        elif block.level or block.linked or block.kind == "code":
            pass
        elif _is_set_as_quotation(block) or (plain and plain in quotations):
            # Quotation marks alone may be round a notice, such as “Closed for snow”.
            is_signed = _QUOTED.match(text) and (_SIGNED.search(text) or not states_a_fact(text))
            is_signed = is_signed or is_reviews_title(heading)
            quoted = Noise.TESTIMONIAL if is_signed else Noise.QUOTATION
        elif before and before.block.level and is_reviews_title(heading):
            quoted = Noise.TESTIMONIAL
        elif before and block.kind == "paragraph" and _ATTRIBUTION.match(text):
            quoted = before.quoted
        items.append(Item(block, heading, plain in counters, quoted))
        heading = text if block.level else heading
    return list(_with_whole_quotations(items))


def _is_set_as_quotation(block: Block) -> bool:
    text = block.markdown
    is_signed = block.kind == "paragraph" and _SIGNED.search(text)
    return bool(block.kind == "quote" or _QUOTED.match(text) or is_signed)


def _lines(block: Block) -> Iterator[Block]:
    """Split a list or table into lines. A nested list stays with the item that it is under."""
    linked = int(is_links(block) or 2 * block.linked > len(block.markdown))
    is_divided = block.kind in ("list", "table")
    for text in re.split(r"\n(?=\S)", block.markdown) if is_divided else [block.markdown]:
        yield replace(block, markdown=text, linked=linked)


def _with_whole_quotations(items: list[Item]) -> Iterator[Item]:
    for is_quoted, group in groupby(items, lambda item: item.quoted is not None):
        run = list(group)
        if not is_quoted:
            yield from run
            continue
        parts = tuple(item.text for item in run)
        is_signed = any(item.quoted == Noise.TESTIMONIAL for item in run)
        is_signed |= len(run) > 1 and any(map(_QUOTED.match, parts))
        block = replace(run[0].block, kind="quote", markdown="\n".join(parts), level=0, linked=0)
        kind = Noise.TESTIMONIAL if is_signed else Noise.QUOTATION
        yield Item(block, run[0].heading, quoted=kind, parts=parts)


def find_suspects(
    old: list[Item], new: list[Item], published: str, is_teaser: IsTeaser
) -> list[Suspect] | None:
    """Return how the new copy differs, or None if any difference cannot be noise.

    `published` is the old copy's clean text.
    """
    if len(old) != len(new):
        return None
    suspects, position, has_risen = [], 0, False
    while position < len(old):
        before, after = old[position], new[position]
        end = position + 1
        if before.text != after.text and not _is_unpublished_stamp(before, after, published):
            suspect = _quotation(before, after) or _age(before, after) or _counter(before, after)
            suspect = suspect or _links_in_a_line(before, after)
            # "Part 3" in place of "Part 1" may be a shuffle. Once it is not, stop asking.
            if suspect is None or (suspect.kind == Noise.RISING_NUMBER and not has_risen):
                row, end = _cards(old, new, position, is_teaser)
                has_risen |= row is None
                suspect = row or suspect
            if suspect is None:
                return None
            suspects.append(suspect)
        position = end
    return suspects


def _is_unpublished_stamp(old: Item, new: Item, published: str) -> bool:
    """Tell whether only a clock or a build number differs, in a line that cleaning leaves out."""
    if old.text in published or without_numbers(old.text) != without_numbers(new.text):
        return False
    before, after = (block and block.markdown for block in map(lasting, (old.block, new.block)))
    if before == after:
        return True
    is_fact = has_money(new.text) or has_fact(new.text)
    return old.block.zone == "chrome" and may_change(new.text) and not is_fact


def _quotation(old: Item, new: Item) -> Suspect | None:
    if not (old.quoted and new.quoted):
        return None
    kind = old.quoted if old.quoted == new.quoted else Noise.QUOTATION
    gone = [part for part in old.parts if part not in new.parts]
    come = [part for part in new.parts if part not in old.parts]
    if not gone and not come:
        return Suspect(kind, old.place, _long(old.parts), _long(new.parts))
    before, after = _long(gone), _long(come)
    if not before or not after:
        return None
    if any(similarity(one, other) >= _EDITED for one in before for other in after):
        return None
    labels = [part for part in gone + come if part not in before + after]
    if any(has_money(label) or _is_of_the_moment(label) for label in labels):
        return None
    if kind == Noise.QUOTATION and any(map(states_a_fact, [old.heading, *gone, *come])):
        return None
    return Suspect(kind, old.place, _long(old.parts), _long(new.parts))


def _long(texts: Sequence[str]) -> tuple[str, ...]:
    return tuple(text for text in texts if len(text.strip(">—– ").split()) >= _SHORTEST_QUOTATION)


def _age(old: Item, new: Item) -> Suspect | None:
    """Find a line such as "Posted 3 days ago" in which only the age differs."""
    before, after = (_age_pattern().split(item.text) for item in (old, new))
    rest = " ".join(after)
    if before != after or len(rest.split()) > _LONGEST_COUNTER or old.block.kind == "code":
        return None
    # Beside other words the age is the news, as in "Roasted 2 days ago".
    is_stamp = any(
        ANY_LANGUAGE.contains(name, rest) for name in ("published", "stamp", "last_change")
    )
    if (letters(rest) and not is_stamp) or states_a_fact(rest):
        return None
    return Suspect(Noise.AGE, old.place, (old.text,), (new.text,))


@cache
def _age_pattern() -> re.Pattern[str]:
    """Match an age in minutes to weeks, in every language. A longer one changes seldom enough."""
    from babel.dates import format_timedelta

    phrases = {
        format_timedelta(-timedelta(**{unit: n}), threshold=1, add_direction=True, locale=code)
        for code in languages()
        for unit in ("minutes", "hours", "days", "weeks")
        for n in (1, 2, 5)  # one number for each plural form
        if (unit, n) != ("weeks", 5)  # which Babel writes as a month
    }
    forms = {re.sub(r"\d", r"\\d+", re.escape(phrase)) for phrase in phrases}
    return re.compile("|".join(sorted(forms, key=len, reverse=True)), re.IGNORECASE)


def _counter(old: Item, new: Item) -> Suspect | None:
    """Find numbers that went up in a text that is otherwise the same."""
    before, after = _FIGURE.split(old.text), _FIGURE.split(new.text)
    if before[::2] != after[::2] or old.block.kind == "code":
        return None
    kinds = set()
    for n in range(1, len(before), 2):
        if before[n] == after[n]:
            continue
        low, high = _value(before[n]), _value(after[n])
        left, right = " ".join(after[n - 1].split()[-3:]), " ".join(after[n + 1].split()[:4])
        touching = f"{left[-1:]}{after[n]} {right[:3]}"
        is_date = _dates(old.text) != _dates(new.text)
        if high <= low or is_date or has_money(touching):
            return None
        # In "12 views · 3 seats", the word between the numbers belongs to the first.
        label = _clause(right, 0) + " " + ("" if n > 1 and ":" not in left else _clause(left, -1))
        is_round = low % 5 == high % 5 == 0 and low > 0
        is_short = len(new.text.split()) <= _LONGEST_COUNTER
        says_views = _says_views(label)
        if not says_views and _is_of_the_moment(label):
            kinds.add(Noise.RISING_NUMBER)
        elif (says_views or new.is_counter) and is_short and not is_round:
            kinds.add(Noise.VIEW_COUNT)
        elif new.is_counter or says_views or ANY_LANGUAGE.contains("visits", label):
            kinds.add(Noise.COUNTER)
        else:
            kinds.add(Noise.RISING_NUMBER)
    kind = max(kinds, key=list(Noise).index)
    return Suspect(kind, f"{old.place} {letters(before[0])[:40]}", (old.text,), (new.text,))


def _clause(text: str, index: int) -> str:
    return re.split(r"[|·•,;.()]", text)[index]


def _value(figure: str) -> int:
    scale = {"k": 1000, "m": 1000_000}.get(figure[-1].lower(), 1)
    tenths = 10 if re.search(r"[.,]\d[kKmM]$", figure) else 1
    return int(re.sub(r"\D", "", figure)[:18]) * scale // tenths


def _links_in_a_line(old: Item, new: Item) -> Suspect | None:
    before, after = (sorted(_MARKS.split(item.text)) for item in (old, new))
    if old.is_link and new.is_link and before == after and not states_a_fact(new.text):
        return Suspect(Noise.LINK_ORDER, old.place, (old.text,), (new.text,))
    return None


def _cards(
    old: list[Item], new: list[Item], start: int, is_teaser: IsTeaser
) -> tuple[Suspect | None, int]:
    """Compare the row of like cards, or list items, in which a difference begins at `start`."""
    first = old[start]
    if _NUMBERED.match(first.text):
        return None, start + 1
    is_line = first.block.kind in ("list", "table")
    if not (is_line or first.is_link or first.block.level or first.text.startswith(IMAGE)):
        return None, start + 1
    for size in range(1, 2 if is_line else _LARGEST_CARD + 1):
        starts = _row(old, start, size)
        before, after = ([items[n : n + size] for n in starts] for items in (old, new))
        if len(starts) < 2 or any(_shapes(card) != _shapes(before[0]) for card in after):
            continue
        was, now = ([_card_text(card) for card in cards] for cards in (before, after))
        has_links = any(item.is_link for item in before[0])
        if sorted(was) == sorted(now):
            kind = Noise.LINK_ORDER if has_links else Noise.ORDER
        elif has_links and _is_another_choice(before, after, is_teaser):
            kind = Noise.LINK_CHOICE
        else:
            continue
        return Suspect(kind, first.place, tuple(was), tuple(now)), starts[-1] + size
    return None, start + 1


def _row(items: list[Item], start: int, size: int) -> range:
    """Return where the cards begin that are built like the one of `size` items at `start`."""
    card = items[start : start + size]
    # A heading after a card's link is the title of what follows, such as "Sold" after "For sale".
    if any(item.block.level and not item.is_link for item in card[1:]) and card[0].is_link:
        return range(0)
    shapes, low, high = _shapes(card), start, start
    while low >= size and _shapes(items[low - size : low]) == shapes:
        low -= size
    while len(card) == size and _shapes(items[high : high + size]) == shapes:
        high += size
    return range(low, high, size)


def _shapes(card: list[Item]) -> list[tuple[object, ...]]:
    return [item.shape for item in card]


def _card_text(card: list[Item]) -> str:
    return "\n".join(item.text for item in card if not _is_view_count(item))


def _is_view_count(item: Item) -> bool:
    rest = ANY_LANGUAGE.without("views", _FIGURE.sub("", item.text))
    return item.is_counter or (_says_views(item.text) and not letters(rest))


def _is_another_choice(
    before: list[list[Item]], after: list[list[Item]], is_teaser: IsTeaser
) -> bool:
    """Tell whether the cards that came and went only point to pages that the site still has."""
    heading = before[0][0].heading
    if states_a_fact(heading):
        return False
    # Which cottages are listed under "To let" is a fact. Which articles are suggested is not.
    posts_only = not ANY_LANGUAGE.contains("suggestion", heading)
    was, now = set(map(_card_text, before)), set(map(_card_text, after))
    in_all = set.intersection(*({item.text for item in card} for card in before))
    return all(
        not has_money(text)
        and is_teaser(
            [i.text for i in card if i.text not in in_all and not _is_view_count(i)], posts_only
        )
        for card in before + after
        if (text := _card_text(card)) in was ^ now
    )
