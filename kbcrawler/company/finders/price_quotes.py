"""Quotes what a site says about prices, where no name can be paired with a sum."""

from collections.abc import Callable, Iterator
from itertools import pairwise, takewhile

from kbcrawler.company.facts import Fact, Kind
from kbcrawler.company.reading.outline import is_action, is_statement, is_testimonial, unbulleted
from kbcrawler.company.reading.page import Reading
from kbcrawler.company.reading.price_headings import is_heading, is_label
from kbcrawler.company.reading.records import TITLE_WORDS
from kbcrawler.company.reading.site import Site
from kbcrawler.html.layout import Line
from kbcrawler.text.lexicon import Lexicon
from kbcrawler.text.money import currency_of, price_sums
from kbcrawler.text.normalize import numbers
from kbcrawler.text.sentences import ends_sentence, is_question, sentences
from kbcrawler.text.words import word_count

# A quotation reaches back this many lines for the title of what is priced.
CONTEXT_LINES = 8
_MAX_NOTES = 20
_SHORTEST_NOTE, _NOTE_WORDS = 4, 60
# A paragraph up to this long is quoted whole.
_PARAGRAPH_WORDS = 40
# All quotations of price lists share this many words.
_QUOTED_WORDS = 700
# A list with six-digit sums of dollars, euros or pounds mostly shows cases won or funds raised.
_FORTUNE_DIGITS = 6


def amounts(text: str) -> set[str]:
    """Return the numbers of a text's sums, or all its numbers if it has no currency."""
    return numbers(" ; ".join(found[0] for found in price_sums(text)) or text)


def reads_as_price(text: str, cues: Lexicon) -> bool:
    """Tell whether a text has a word such as "costs", or a sum with "from" or a unit."""
    for found in price_sums(text):
        before, after = text[: found.start()].split()[-3:], text[found.end() :].lstrip()
        is_from = any(cues.equals("badge", " ".join(before[n:])) for n in range(len(before)))
        if is_from or after.startswith("/") or cues.starts("price_unit", after):
            return True
    return cues.contains("price", text)


def is_fortune(text: str) -> bool:
    """Tell whether a sum is too large to be taken for a price on its place alone."""
    is_large = any(len(number.partition(".")[0]) >= _FORTUNE_DIGITS for number in amounts(text))
    return is_large and currency_of(text) in ("$", "€", "£")


def opens_example(line: Line, cues: Lexicon) -> bool:
    """Tell whether a line introduces a worked example."""
    is_lead = line.text.endswith((":", "：")) and cues.contains("example", line.text)
    return not line.level and (is_lead or cues.equals("example", line.text))


def is_fragment(line: Line) -> bool:
    """Tell whether a line is no sentence, and so needs the lines around it."""
    is_short = line.words < _SHORTEST_NOTE or line.text[0].islower() or line.text[0] in "(（"
    is_prose = ends_sentence(line.text) or len(sentences(line.text)) > 1
    return line.words <= TITLE_WORDS and (is_short or not is_prose)


def statements(line: Line, cues: Lexicon, is_price: Callable[[str], bool]) -> list[str]:
    """Return what to quote of a line that gives a price or its terms: all of it, or sentences."""
    parts = sentences(line.text)
    priced = [x for x in parts if price_sums(x) and not is_question(x) and is_price(x)]
    # A short paragraph may name the thing in one sentence, and its condition in another.
    is_short = line.words <= _PARAGRAPH_WORDS and not cues.contains("not_price", line.text)
    if priced and (is_fragment(line) or (is_short and _is_whole(line.text))):
        return [line.text]
    found: list[str] = []
    last = None
    for before, text in pairwise(["", *parts]):
        is_term = not (price_sums(text) or line.is_title) and _gives_terms(text, cues)
        if not (_is_whole(text) and (text in priced or (is_term and is_price("")))):
            continue
        if before == last:
            found[-1] += f" {text}"
        else:
            # What "it" costs is named in the sentence before.
            refers = text in priced and cues.contains("pronoun", text) and not price_sums(before)
            found.append(f"{before} {text}".strip() if refers else text)
        last = text
    return found


def _is_whole(text: str) -> bool:
    """Tell whether a text is a statement with its own beginning and end, and not too long."""
    is_part = text[0].islower() or text[0] == "(" or text.endswith(":")
    return not (is_part or is_question(text)) and _SHORTEST_NOTE <= word_count(text) <= _NOTE_WORDS


def _gives_terms(text: str, cues: Lexicon) -> bool:
    return cues.contains("price_terms", text) and cues.contains("price", text)


def note(text: str, group: str, reading: Reading, site: Site) -> Fact:
    """Make a fact of a statement."""
    value, rank = unbulleted(text.lstrip("*¹ ")).rstrip(";"), site.rank(reading, "pricing")
    return Fact(Kind.PRICING_NOTE, value, group=group, evidence=reading.cite(text), rank=rank)


def passages(loose: set[Line], alone: set[Line], reading: Reading, site: Site) -> list[list[Line]]:
    """Return the runs of lines to quote: each loose line, from the title that it stands under.

    The lines that can stand `alone` get no lines from above but one that leads up to them.
    """
    left_out = site.sources.left_out_lines(reading.url)

    def belongs(other: Line, line: Line) -> bool:
        is_apart = (other.box.zone, other.box.hidden) != (line.box.zone, line.box.hidden)
        return not (is_apart or other.text in left_out or other.words > _NOTE_WORDS / 2)

    rests = (x for line in loose - alone for x in _rest_of_card(line, reading) if belongs(x, line))
    runs: list[list[Line]] = []
    for line in sorted({*loose, *rests}, key=lambda line: line.index):
        run = [line]
        for above in reversed(reading.lines[max(0, line.index - CONTEXT_LINES) : line.index]):
            if runs and above is runs[-1][-1]:
                run = [*runs.pop(), *run]
                break
            # Above a card's heading may stand that of its list.
            is_whole = is_heading(run[0]) and above.level <= 1
            is_whole |= line in alone and not is_label(above, site.cues)
            if is_whole or not belongs(above, line):
                break
            run.insert(0, above)
        runs.append(_from_opening(run, loose, site.cues))
    return [[x for x in run if x in loose or not is_action(x, site.cues)] for run in runs]


def _rest_of_card(line: Line, reading: Reading) -> list[Line]:
    """Return the lines after a sum in its card, which may say what it is for."""
    card = next((box for box in line.box.lineage() if box.end - box.start > 1), line.box)
    is_card = card.end - card.start <= 2 * CONTEXT_LINES and price_sums(line.text)
    rest = reading.lines[line.index + 1 : card.end] if is_card else []
    return list(takewhile(lambda x: not price_sums(x.text) and not is_heading(x), rest))


def _from_opening(run: list[Line], loose: set[Line], cues: Lexicon) -> list[Line]:
    """Drop the sums and remarks at a run's top, which belong to an item that is cut off."""
    opens = (x.is_title or x in loose or opens_example(x, cues) for x in run)
    start = next((n for n, is_opening in enumerate(opens) if is_opening), 0)
    if run[start] in loose and not run[start].is_title:
        # With no title in reach, the line above may be all that says what the sum is for.
        start -= len(list(takewhile(lambda x: not price_sums(x.text), run[:start][-1:])))
    return run[start:]


def fitting(quotes: list[Fact]) -> list[Fact]:
    """Return as many quotations as there is room for. Those with a sum are chosen first."""
    chosen: set[Fact] = set()
    words, notes = _QUOTED_WORDS, _MAX_NOTES
    for quote in sorted(quotes, key=lambda quote: not price_sums(quote.value)):
        if quote.kind is Kind.PRICING_NOTE and notes:
            notes -= 1
            chosen.add(quote)
        elif quote.kind is Kind.PRICE_LIST and word_count(quote.value) <= words:
            words -= word_count(quote.value)
            chosen.add(quote)
    return [quote for quote in quotes if quote in chosen]


def is_quotable(line: Line, cues: Lexicon) -> bool:
    """Rule out a form's controls, a row of buttons, code and a customer's words."""
    is_control = line.role in ("label", "button", "pre")
    is_control |= bool(line.links) and cues.starts("call_to_action", line.text)
    return not (is_control or is_testimonial(line))


def ways_to_a_quote(site: Site) -> Iterator[Fact]:
    """Yield the sentences that offer to name a price on request."""
    for reading in site.about("home", "services", "about"):
        for line in reading.content:
            if is_statement(line, site.cues) and site.cues.contains("quote_offer", line.text):
                for text in sentences(line.text):
                    if site.cues.contains("quote_offer", text) and 5 <= word_count(text) <= 40:
                        yield Fact(Kind.PRICING_NOTE, text, evidence=reading.cite(text))
