"""Reads prices within single lines of text: the sums, their units, and a name beside them."""

import re
from dataclasses import dataclass, field
from functools import cache
from itertools import pairwise

from kbcrawler.company.reading.outline import is_action, unbulleted
from kbcrawler.company.reading.page import Reading
from kbcrawler.company.reading.records import TITLE_WORDS
from kbcrawler.content.media_types import HTML
from kbcrawler.html.layout import Line
from kbcrawler.text.lexicon import Lexicon
from kbcrawler.text.money import currency_pattern, local_money, money_pattern, price_sums
from kbcrawler.text.normalize import CAPITAL, fold, numbers
from kbcrawler.text.sentences import ends_sentence, is_question
from kbcrawler.text.words import is_stop_word, word_count

# More words than this before a sum describe a thing, and do not name it.
NAME_WORDS = 8
# As in "for four weeks".
_PHRASE_WORDS = 4
# More words than this from a sum onwards are a sentence.
_PRICE_WORDS = 10
# In "until 13:15 $20" the sign is that of the second number.
_SIGN_OF_NEXT = re.compile(r"[\d.,]+ [$£]\d")
# The sign of a surcharge or an estimate. In "Pro+ $20" it is part of the name.
_SIGN_BEFORE = re.compile(r"[+~]$|(?<=[ )])[+~] $")
# What stands between a name and its price.
LEADER = " .…:：|_·–—-→/"
# So many lines that end in a number are a menu with no currency sign.
_MENU_LINES = 5
# A number that stands alone, and does not end a range such as "9 - 17" or a unit such as "m 2".
_ALONE = r"(?<![^ .…|])(?<!\d[. ])(?<!\d [-–] )(?<!\b[mм] )"
_DECIMAL_AT_END = re.compile(_ALONE + r"\d{1,3}[.,]\d\d?(?=;|$)")
_DECIMAL = re.compile(_ALONE + r"\d{1,3}[.,]\d\d(?= [A-Z][a-z])")
# "18 / 90" are the prices of two sizes.
_NUMBER_AT_END = re.compile(_ALONE + r"(?:[1-9]\d{0,2} / )?[1-9]\d{0,2}(?:[.,]\d\d?)?(?=;|$)")
_AFTER_DOTS = re.compile(r"(?:(?<=[.…]{3})|(?<=[.…]{3} ))[1-9]\d{0,2}(?:[.,]\d\d?)?$")
_AFTER_LABEL = re.compile(r"(?<=: )\d+[.,]\d\d(?![\d%]| %)")
_BETWEEN_ITEMS = re.compile(
    rf"(?: [/|•·]|[;,]|^) (?={CAPITAL})| [|•·] (?=\d+ \w)| (?={CAPITAL}[^:]+: $)|[／、]"
)
# Three digits that would read as thousands after the figure that ends a name.
_THOUSANDS = re.compile(r"(?<=[^\W\d] \d) \d{3}")
# The dash of "44,-" is a part of the sum.
_TRAILING = re.compile(r"(?:[ ;]|(?<!\d[.,])[–—-])+$")
# After a long word a dot ends a sentence, and not an abbreviation.
FULL_STOP = re.compile(r"[^\W\d]{5}\. :?$")


@dataclass(eq=False)
class Offer:
    """A name and its price, as they stand on a page.

    `lines` are those that it was read from: the price's first, and the name's last. `headings` are
    the titles and tabs that it stands under, the outermost first. A plan has a button.
    """

    name: str
    price: str
    lines: list[Line]
    conditions: str = ""
    features: list[Line] = field(default_factory=list)
    headings: list[Line] = field(default_factory=list)
    is_plan: bool = False


class PriceText:
    """Tells a page's prices, units and names apart.

    `lines` are those that may have offers. `bare` matches the prices of a menu with no currency,
    and `local` those in a currency that only this page shows. `headline` is a home page's only
    main heading, which names neither an offer nor a list.
    """

    def __init__(self, reading: Reading, cues: Lexicon) -> None:
        self.cues = cues
        own = (x for x in reading.lines if x.box.zone == "main")
        self.lines = [x for x in own if x.role not in ("label", "pre")]
        main = [x for x in reading.lines if x.level == 1 and "home" in reading.topics]
        self.headline = main if len({x.box for x in main}) == 1 else []
        is_menu = "pricing" in reading.topics or _has_price_column(self.lines)
        # A site of one page has its menu under a heading.
        has_menu = any(cues.equals("pricing", x.text) for x in self.lines if x.level)
        may_be_bare = is_menu or has_menu or cues.contains("pricing", reading.title)
        self.bare = _bare_prices(self.lines, cues, is_menu=is_menu) if may_be_bare else None
        if not self.bare and reading.page.media_type == HTML and _has_leaders(self.lines):
            self.bare = _AFTER_DOTS
        has_list = is_menu or any(cues.contains("pricing", x.text) for x in self.lines if x.level)
        is_local = has_list and not any(price_sums(x.text) for x in self.lines)
        self.local = local_money((x.text for x in self.lines), cues) if is_local else None
        self.sums = cache(self._find_sums)

    def money(self, text: str) -> list[re.Match[str]]:
        """Find the sums that have a currency."""
        return list(self.local.finditer(text)) if self.local else price_sums(text)

    def _find_sums(self, text: str) -> list[re.Match[str]]:
        if found := self.money(text):
            return found
        if self.bare and (found := list(self.bare.finditer(text))):
            return [x for x in _DECIMAL.finditer(text) if x.end() < found[0].start()] + found
        labelled = _AFTER_LABEL.search(text) if ":" in text else None
        is_price = labelled and self.cues.equals("charges", text[: labelled.start()])
        return [labelled] if labelled and is_price else []

    def split(self, text: str) -> tuple[str, str]:
        """Split a text into what stands before its price, and the price with "from" and unit."""
        found = self.sums(text)
        if not found:
            return text, ""
        before, price = text[: found[0].start()], text[found[0].start() :]
        rest = self.cues.without("duration", self.cues.without("badge", before))
        if not any(map(str.isalpha, rest)):
            return "", text
        if sign := _SIGN_BEFORE.search(before):
            return before[: sign.start()], sign[0] + price
        if before[-1] in "(（" and price[-1] in ")）":
            return f"{before[:-1]}:", price[:-1]
        words = before.split()
        for n in range(max(1, len(words) - 3), len(words)):
            if self.cues.equals("badge", " ".join(words[n:])) and words[n][0].isalpha():
                return " ".join(words[:n]), " ".join([*words[n:], price])
        return before, price

    def is_tag(self, line: Line) -> bool:
        """Tell whether a line is a price tag: a price and its unit, which names nothing."""
        before, price = self.split(without_button(line))
        # The dot of "4 500 - 5 500 Rs." ends no sentence.
        is_sentence = line.words > 5 and ends_sentence(line.text)
        is_sentence = is_sentence and sum(map(str.isalpha, unit_of(line.text).split())) > 2
        if not price or is_sentence or line.words > 14:
            return False
        if before:  # a label such as "Fee:" or "All for"
            return word_count(before) <= 2 and not self._is_name(before.rstrip(LEADER))
        return not self._name_after(price)

    def is_unit(self, line: Line) -> bool:
        """Tell whether a line only completes a price, as "/ month" does."""
        text, cues = line.text, self.cues
        # "Day care" and "Class pass" start as a unit does.
        is_name = not (text[0].islower() or cues.starts("per_word", text))
        is_name = is_name and any(map(str.isalpha, cues.without("price_unit", text)))
        is_rate = text.startswith("/") or (cues.starts("price_unit", text) and not is_name)
        return is_rate and line.words <= NAME_WORDS and not line.level and not self.sums(line.text)

    def completes_tag(self, line: Line) -> bool:
        """Tell whether a line below a price is its unit, its copy, or a phrase that ends it."""
        word = line.text.partition(" ")[0]
        is_phrase = word.islower() and is_stop_word(word, self.cues)
        is_phrase &= 1 < line.words <= _PHRASE_WORDS
        is_phrase &= not (line.role == "li" or line.level or self.sums(line.text))
        return is_phrase or self.is_unit(line) or self.is_tag(line)

    def may_name(self, line: Line) -> bool:
        """Tell whether a line could be the name of what a price tag is for."""
        if line.words > TITLE_WORDS or self.sums(line.text) or self.is_unit(line):
            return False
        if not line.is_title and line.words > 5 and self.cues.contains("we", line.text):
            return False
        is_slogan = line in self.headline or (line.level == 1 and ends_sentence(line.text))
        if is_slogan or line.text[0] in "(（" or line.text.endswith((",", "→", "➤")):
            return False
        is_heading = line.is_title and not line.text.endswith(".")
        return self._is_name(line.text) and (is_heading or not is_action(line, self.cues))

    def offers_in(self, line: Line) -> list[Offer]:
        """Return the offers of a line such as "Mowing: £20", or "Mowing £20 / Hedges £8"."""
        text = without_button(line)
        # In "<b>Chair type 1</b> 700 €" the markup shows where the sum starts.
        name = line.lead or line.first_part
        if _THOUSANDS.match(text, len(name)):
            text = f"{name}:{text[len(name) :]}"
        starts, ends = [0], []
        for one, following in pairwise(self.sums(text)):
            if gap := _BETWEEN_ITEMS.search(text[one.end() : following.start()]):
                ends.append(one.end() + gap.start())
                starts.append(one.end() + gap.end())
        parts = [self._pair(text[a:b], line) for a, b in zip(starts, [*ends, None], strict=True)]
        return list(filter(None, parts if all(parts) else [self._pair(text, line)]))

    def has_one_price(self, text: str) -> bool:
        """Tell whether a text has one sum, or several with only units between them."""
        gaps = (text[a.end() : b.start()] for a, b in pairwise(self.sums(text)))
        rests = (self.cues.without("price_unit", self.cues.without("badge", x)) for x in gaps)
        return all(is_stop_word(word) for rest in rests for word in rest.split())

    def _pair(self, text: str, line: Line) -> Offer | None:
        """Read a name and its price. A sentence with a sum in it is not one."""
        name, price = self.split(text.strip())
        if not name and (after := self._name_after(price)):
            name, price = after + ":" * (not ends_sentence(after)), price.removesuffix(after)
        sums = self.sums(price)
        tail = price[sums[-1].end() :] if sums else ""
        if word_count(price) > _PRICE_WORDS or word_count(name) > TITLE_WORDS:
            return None
        if self._is_cut(name, price, is_whole_line=text == line.text):
            return None
        # Without a colon, a dash or a row of dots, only the line's shape makes it an entry.
        if name.rstrip() == name.rstrip(LEADER):
            # A title may be long, but its sentence does not go on after the sum.
            goes_on = "。" in tail and tail != "。"
            is_clause = goes_on if line.is_title else self._is_clause(text, name, tail)
            # In "Mondays $5 Fish Supper", what is priced follows its sum.
            is_lead = word_count(self._name_after(price)) > 1
            if is_clause or is_lead or not self.has_one_price(price):
                return None
        name = unbulleted(name.replace("=>", ":").rstrip(LEADER))
        return Offer(name, _TRAILING.sub("", price), [line]) if self._is_name(name) else None

    def _is_cut(self, name: str, price: str, *, is_whole_line: bool) -> bool:
        """Tell whether a text was split inside brackets, a sum or a sentence."""
        if name.count("(") != name.count(")"):
            return True
        if word_count(name) > 2 and self.cues.contains("first_person", name):
            return True
        if name.endswith(("$", "£")) or _SIGN_OF_NEXT.match(price):
            return True
        # The sum opens a new sentence, so the words before it are not its name.
        return bool(FULL_STOP.search(name)) and (not is_whole_line or word_count(name) > 4)

    def _is_clause(self, text: str, name: str, tail: str) -> bool:
        """Tell a sentence from an entry, by its end and by its `tail`, which follows the sum."""
        is_unit = not tail[:1].isalpha() or self.cues.starts("price_unit", tail)
        is_long = word_count(tail) > (_PHRASE_WORDS if is_unit else 1)
        return is_long or word_count(name) > 2 * NAME_WORDS or ends_sentence(text) or "。" in text

    def _name_after(self, price: str) -> str:
        """Return the name in "£20 – Roof check"."""
        sums = self.sums(price)
        after = price[sums[-1].end() :] if sums else ""
        name = after.lstrip(" –—-:")
        is_unit = self.cues.starts("price_unit", name) or currency_pattern().match(name)
        return name if name[:1].isupper() and after[0] == " " and not is_unit else ""

    def _is_name(self, text: str) -> bool:
        """Rule out a question, a label such as "Price", and a sentence that the sum ends."""
        last = text.rpartition(" ")[2]
        is_link_word = last.islower() and len(last) <= 3 and is_stop_word(last, self.cues)
        is_whole = not is_link_word and not self.cues.equals("charges_verb", last)
        is_label = any(self.cues.equals(cue, text) for cue in ("badge", "charges", "ended"))
        return is_whole and not is_label and not is_question(text) and any(map(str.isalpha, text))


def amounts(text: str) -> set[str]:
    """Return the numbers of a text's sums, or all its numbers if it has no currency."""
    return numbers(" ; ".join(found[0] for found in price_sums(text)) or text)


def unit_of(price: str) -> str:
    """Return what a price says beside its sums, such as "per month"."""
    return fold(money_pattern().sub(" ", price))


def without_button(line: Line) -> str:
    """Return a line's text less a link that follows its price, such as "Book now"."""
    label = line.links[-1].text if line.links else ""
    rest = line.text.removesuffix(label).rstrip()
    return rest if price_sums(rest) and not price_sums(label) else line.text


def _has_price_column(lines: list[Line]) -> bool:
    """Tell whether many bare numbers each have an element that its class calls a price."""
    tags = (x for x in lines if "price" in x.box.names and _NUMBER_AT_END.fullmatch(x.text))
    is_column = sum(1 for _ in tags) >= _MENU_LINES
    return is_column and not any(currency_pattern().search(x.text) for x in lines)


def _has_leaders(lines: list[Line]) -> bool:
    """Tell whether rows of dots lead to prices. In a table of contents the numbers only rise."""
    found = [float(y[0].replace(",", ".")) for x in lines if (y := _AFTER_DOTS.search(x.text))]
    return len(found) > 2 and (found != sorted(found) or any(price_sums(x.text) for x in lines))


def _bare_prices(lines: list[Line], cues: Lexicon, *, is_menu: bool) -> re.Pattern[str] | None:
    """Return the pattern of the lines' prices, if they are a list that prints no currency."""
    pattern = _NUMBER_AT_END if is_menu else _DECIMAL_AT_END
    found = [(x, match[0]) for x in lines if (match := pattern.search(x.text))]
    amounts = [amount for x, amount in found if not cues.contains("day", x.text)]
    if len(amounts) < _MENU_LINES:
        return None
    counting = sum(a.isdigit() and b == str(int(a) + 1) for a, b in pairwise(amounts))
    signed = sum(bool(price_sums(line.text)) for line in lines)
    return pattern if 2 * counting < len(amounts) and 3 * signed < len(amounts) else None
