"""Reads a statement and its quotes as plain text with sentences, clauses and values."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from functools import cached_property
from itertools import pairwise, zip_longest
from typing import NamedTuple
from urllib.parse import unquote

from kbcrawler.text.addresses import find_postal_addresses
from kbcrawler.text.contacts import EMAIL
from kbcrawler.text.language_detection import detect_language
from kbcrawler.text.lexicon import ENGLISH, any_word, base_language, lexicon_for
from kbcrawler.text.markdown import CELL_BORDER, LINK_TARGET, LIST_MARKER, STRUCK, plain_text
from kbcrawler.text.money import find_money
from kbcrawler.text.normalize import UNSPACED, UNSPACED_RUN, fold, strip_accents
from kbcrawler.text.sentences import ends_sentence, sentence_starts
from kbcrawler.text.values import Quantity, Value, find_values
from kbcrawler.text.words import negations, stems

# Words are compared by so many letters, which inflection leaves alone.
_STEM = 5
# "Closed" stands where the hours would, so it is compared as a time of day.
CLOSED = Quantity("clock", -1)

# A letter of a script that puts spaces between words.
LETTER = rf"[^\W\d_{UNSPACED}]"
_TOP_LEVEL = r"(?:[a-z]{2,}|[A-Z]{2,3}\b|[а-я]{2,3}\b)"
_ADDRESS = re.compile(
    rf"""[a-zA-Z]+://[^\s<>{UNSPACED}]+                                         # a link
    | (?<![\w.-])(?:{LETTER}|[\d-])+(?:\.[\w-]+)*\.{_TOP_LEVEL}(?:/[!-~]*)?     # a bare domain
    | (?<![^\s(])[@$][A-Za-z][\w.]+                                             # a handle
    | (?<![A-Za-z\d])(?=[A-Za-z]+\d|\d+[A-Za-z]{{2,}}\d)[A-Za-z\d]{{6,}}        # an account's code
    """,
    re.VERBOSE,
)
# A word or a comma. A word is a run of katakana or kanji in Japanese, and a character in Chinese.
TOKEN = re.compile(
    rf"[\u30a0-\u30ff]+|[\u4e00-\u9fff]+(?=[\u3040-\u30ff])|[{UNSPACED}]|[^\W_{UNSPACED}]+|[,;:、]"
)
_LINE_START = re.compile(rf"^[\s>]*(?:#+|{LIST_MARKER}) ")
_BETWEEN = re.compile(
    rf" ?(?:[-–—~〜]|{'|'.join(map(any_word, ('range_word', 'conjunction', 'clause_joiner')))}) ?"
)
# A table's empty header and rule, and then three or more cells of words above a row with figures.
_UNMARKED_HEADER = re.compile(r"(?m)^\|[| ]+\n(\|[-|: ]+\n)(\|(?:[^|\d\n]*\|){3,}\n)(?=\|.*\d)")
_RUN_IN_WORD = re.compile(r"(?<=[a-z]{3})[A-Z][a-z]{4,}")
_THE_COMPANY = re.compile(rf"{any_word('the_company')}\b")


@dataclass(frozen=True)
class Quote:
    """Whole sentences or table rows of a site, in Markdown. `heading` says what they are about."""

    text: str
    heading: str = ""
    language: str | None = None


@dataclass(frozen=True)
class Text:
    """Plain text. Up to `start` it only gives the context."""

    text: str
    language: str
    start: int = 0

    @property
    def context(self) -> str:
        """The names and headings that stand before it."""
        return self.text[: self.start]

    @cached_property
    def values(self) -> list[Value]:
        """The values, in order. In "2 to 3 days" the first has the unit of the second."""
        found = find_values(self.text, self.language)
        for place, (low, high) in enumerate(pairwise(found)):
            is_duration = high.meaning.dimension in ("minutes", "months")
            count = next((x.amount for x in high.also if x.dimension == "number"), 0)
            is_range = _BETWEEN.fullmatch(self.text, low.end, high.start)
            if is_range and is_duration and count and low.meaning.dimension == "number":
                amount = Decimal(high.meaning.amount) * low.meaning.amount / count
                meaning = Quantity(high.meaning.dimension, amount)
                found[place] = replace(low, meaning=meaning, also=(low.meaning, *low.also))
        return found

    @cached_property
    def figures(self) -> list[Value]:
        """The values that are surely meant as such, and each "closed" in a text about weekdays."""
        found = [value for value in self.values if not value.is_implied]
        if any(value.meaning.dimension == "weekdays" for value in self.values):
            found += [Value(*x.span(), CLOSED) for x in whole_words("closed", self)]
        return sorted(found, key=lambda value: value.start)

    @cached_property
    def days(self) -> set[int]:
        """The weekdays that it names, alone or in a range. Monday is 0."""
        named = [int(x.meaning.amount) for x in self.values if x.meaning.dimension == "weekdays"]
        return {day for day in range(7) for bits in named if bits >> day & 1}

    @property
    def has_unnamed_days(self) -> bool:
        """Whether it has a word for several days, such as "weekend" or "daily"."""
        lexicon = lexicon_for(self.language)
        return any(lexicon.contains(name, self.text) for name in ("weekdays", "weekend_days"))

    def written(self, value: Value) -> str:
        """Return a value as the text spells it."""
        return self.text[value.start : value.end]

    def replacing(self, changes: dict[Value, str]) -> str:
        """Return the text with other words in the place of some values."""
        text = self.text
        for value in sorted(changes, key=lambda value: -value.start):
            text = text[: value.start] + changes[value] + text[value.end :]
        return text

    def parts(self, *, clauses: bool) -> list["Part"]:
        """Split it into sentences or clauses."""
        cuts = {*sentence_starts(self.text), self.start, len(self.text)}
        if clauses:
            ends = {x.end for x in self.figures}
            # "Between 3 and 5 days" is one clause.
            cuts.update(
                x.end()
                for x in clause_end(self.language).finditer(self.text)
                if not (x.start() in ends and x[0].strip().isalpha() and self._is_figure(x.end()))
            )
        # A price on a line of its own belongs to the words before it.
        spans = pairwise(sorted(cut for cut in cuts if cut >= self.start))
        starts = {self.start, *(a for a, b in spans if self._words(a, b))}
        return [
            Part(self.text[a:b], self._words(a, b), [x for x in self.figures if a <= x.start < b])
            for a, b in pairwise([*sorted(starts), len(self.text)])
        ]

    def kind(self, value: Value) -> str:
        """Return what a value measures. A price is never mistaken for a count."""
        is_money = any(a <= value.start < b for a, b in self.sums)
        return "money" if is_money else value.meaning.dimension

    @cached_property
    def sums(self) -> list[tuple[int, int]]:
        """The span of each sum of money."""
        return [money.span() for money in find_money(self.text)]

    def _is_figure(self, place: int) -> bool:
        return any(x.start == place for x in self.figures)

    def _words(self, start: int, end: int) -> set[str]:
        """Return the stems of a span. A weekday is named by its number, however it is written."""
        text, days = self.text[start:end], set()
        for x in (*self.values, *self.figures):
            if start <= x.start < end and (x.meaning == CLOSED or x.meaning[0] == "weekdays"):
                text = text.replace(self.written(x), " ")
                days |= {str(day.amount) for day in x.also or [x.meaning] if day != CLOSED}
        return content_stems(text, self.language) | days


class Part(NamedTuple):
    """A sentence or a clause, with the stems and the figures that it holds."""

    text: str
    words: set[str]
    figures: list[Value]

    @property
    def is_hours(self) -> bool:
        """Whether it holds weekdays and times, and no other word."""
        return bool(self.figures) and "".join(self.words).isdecimal()


def clause_end(language: str) -> re.Pattern[str]:
    """Return the pattern of the punctuation and the joining words that end a clause."""
    joiner = "|".join(map(lexicon_for(language).regex, ("conjunction", "clause_joiner")))
    return re.compile(rf"[;、]|[,(](?!\d)| [/•·—] | (?:{joiner}) ")


def whole_words(name: str, text: Text) -> Iterator[re.Match[str]]:
    """Find the entries of a word list where they stand in the text as whole words."""
    pattern = rf"(?<!{LETTER}){lexicon_for(text.language).regex(name)}(?!{LETTER})"
    return re.finditer(pattern, text.text)


def read_premise(quotes: Sequence[Quote], statement: str, company: str) -> Text:
    """Join the quotes into one text, after the company's name and the headings as its context."""
    # The site says "we" where a statement may name the company.
    is_named = not stems(company).isdisjoint(stems(statement)) or fold(company) in fold(statement)
    name = company * is_named
    # Or it begins "The company". A single word may be "we" itself, or name a part of the business.
    if not name and (found := _THE_COMPANY.match(statement)) and " " in found[0]:
        name = found[0]
    names = [name, *(x for quote in quotes for x in quote.heading.split(" > "))]

    def with_target(link: re.Match[str]) -> str:
        target = unquote(link["target"]).removeprefix("mailto:").removeprefix("tel:")
        is_stated = target in statement or any(
            x in target for x in find_links_and_handles(statement)
        )
        return f"{link[0]} ({target})" if target and is_stated else link[0]

    language = base_language(quotes[0].language) or detect_language(quotes[0].text) or ENGLISH
    texts = dict.fromkeys(_prose(LINK_TARGET.sub(with_target, x.text), language) for x in quotes)
    body = Text(" ".join(texts), language)
    # A row of weekdays and times does not say that the business is open then.
    if any(part.is_hours for part in body.parts(clauses=False)):
        names.append(lexicon_for(language).phrase("label_hours"))
    # Nor does an address say whose it is. The model reads this hint in any language.
    if any(find_postal_addresses(body.text)):
        names.append("About us")
    context = unicodedata.normalize("NFKC", ", ".join(filter(None, dict.fromkeys(names))))
    context += ": " * bool(context)
    return Text(context + body.text, language, len(context))


def _prose(markdown: str, language: str) -> str:
    """Write Markdown as sentences. A table's row gets the names of its columns."""
    markdown = _UNMARKED_HEADER.sub(r"\2\1", STRUCK.sub("", markdown))
    lines = [line.strip() for line in markdown.splitlines()]
    written, columns = [], []
    for line, following in zip_longest(lines, lines[1:], fillvalue=""):
        text = plain_text(_LINE_START.sub("", line))
        if not fold(text):
            continue
        if line.startswith("|"):
            cells = [plain_text(cell) for cell in CELL_BORDER.split(line.strip("|"))]
            if following.startswith("|") and not following.strip("|-: "):
                columns = cells
                continue
            named = zip_longest(columns, cells, fillvalue="")
            text = ", ".join(f"{name}: {cell}" if name else cell for name, cell in named if cell)
            text = text.replace(":, ", ": ")
        else:
            columns = []
        text = _with_days_parted(unicodedata.normalize("NFKC", text), language)
        if text := spell_out_days(Text(text, language)):
            written.append(text)
    joined = _with_labels_joined(written, language)
    return " ".join(x if ends_sentence(x) or x[-1] in ":," else f"{x}." for x in joined)


def _with_days_parted(line: str, language: str) -> str:
    """Part a weekday from the label that it has run into, as in "HoursMonday"."""
    for word in reversed(list(_RUN_IN_WORD.finditer(line))):
        if Text(word[0], language).days:
            line = f"{line[: word.start()]}: {line[word.start() :]}"
    return line


def _with_labels_joined(lines: list[str], language: str) -> list[str]:
    """Join each price that has a line of its own to the name above it.

    As a sentence of its own, the model gives it as readily to the name below.
    """
    is_price = [_is_bare_price(Text(line, language)) for line in lines]
    # Then the prices may stand above their names.
    if not lines or is_price[0]:
        return lines
    joined = lines[:1]
    for line, is_bare in zip(lines[1:], is_price[1:], strict=True):
        if is_bare and not ends_sentence(joined[-1]) and not any(find_money(joined[-1])):
            joined[-1] = f"{joined[-1].rstrip(':,')}: {line}"
        else:
            joined.append(line)
    return joined


def _is_bare_price(line: Text) -> bool:
    """Tell whether a line is a price, with at most "from" before it and a unit after it."""
    if not line.sums:
        return False
    before, after = line.text[: line.sums[0][0]], line.text[line.sums[-1][1] :]
    lexicon = lexicon_for(line.language)
    is_first = not fold(before) or lexicon.equals("lower_bound", before)
    is_unit = after.lstrip().startswith("/") or lexicon.starts("price_unit", after)
    return is_first and (is_unit or not fold(after))


def spell_out_days(line: Text) -> str:
    """Write a line of opening hours with a sentence for each day, and the day's name in full."""
    from babel import Locale, localedata

    days = [value for value in line.values if value.meaning.dimension == "weekdays"]
    if not days or days[0].start or not line.figures or not localedata.exists(line.language):
        return line.text
    names = Locale.parse(line.language).days["format"]["wide"]
    changes = {}
    for day in days:
        name = line.written(day) if day.also else names[int(day.meaning.amount).bit_length() - 1]
        ends_row = any(
            x.end <= day.start and not fold(line.text[x.end : day.start]) for x in line.figures
        )
        changes[day] = f"\n{name[0].upper()}{name[1:]}" if ends_row else name
    return re.sub(r"[\s.,;]*\n", ". ", line.replacing(changes))


def find_links_and_handles(text: str) -> set[str]:
    """Find the links, domains, handles and account codes of a text."""
    found = (x.rstrip(".,;:!?)]\"'/") for x in _ADDRESS.findall(EMAIL.sub(" ", text)))
    return {re.sub(r"^(?:https?://)?(?:www\.)?", "", address) for address in found}


def denied_words(premise: Text) -> set[str]:
    """Return the stems that the quotes have only after a negation in the same clause."""
    denied: set[str] = set()
    affirmed = content_stems(premise.context, premise.language)
    for part in premise.parts(clauses=True):
        words = fold(part.text).split()
        spans = negations(part.text, lexicon_for(premise.language))
        cut = min(spans)[0] if spans else len(words)
        affirmed |= content_stems(words[:cut], premise.language)
        denied |= content_stems(words[cut:], premise.language)
    return denied - affirmed


def stem(token: str) -> str:
    """Return the first letters of a word, in lower case and without accents."""
    return strip_accents(token.casefold())[:_STEM]


def content_stems(text: str | list[str], language: str) -> set[str]:
    """Return the stems of the words that say what a text is about. "Costs" does not."""
    lexicon = lexicon_for(language)
    return {
        stem(word)
        for word in (TOKEN.findall(text) if isinstance(text, str) else text)
        if word.isalpha() and (len(word) > 2 or UNSPACED_RUN.match(word))
        if word.casefold() not in lexicon.word_set("stop_word")
        if not lexicon.equals("charges", word)
    }
