"""Tells the company's own prices from other sums, such as savings, salaries and statistics."""

import re
from collections import Counter
from collections.abc import Iterator

from kbcrawler.company.finders.price_page import LIST_LENGTH, NOT_A_PRICE, REPEATED, PricePage
from kbcrawler.company.reading.outline import is_testimonial, marked, titled
from kbcrawler.company.reading.price_text import Offer, amounts, unit_of
from kbcrawler.html.layout import Line
from kbcrawler.text.lexicon import Lexicon
from kbcrawler.text.money import currency_of, price_sums
from kbcrawler.text.sentences import is_question
from kbcrawler.text.words import word_count

# Fewer words beside a sum may be just its unit or its kind, such as "per night" or "discount".
_NAMING_WORDS = 4
# A list with six-digit sums of dollars, euros or pounds mostly shows cases won or funds raised.
_FORTUNE_DIGITS = 6
# An appeal's figures and their labels stand within so many lines of each other.
_APPEAL_LINES = 3
_CODE = re.compile(r"[{}=<>`\\]|\w\(|--\w")
_ASIDE = re.compile(r"[(（][^()（）\d]*\d[^()（）]*[)）]")
# An entry such as "Yearly plan: one payment of $900".
_LABELLED = re.compile(r"(?:\S+ ){0,4}\S+: ")
# The class of a calculator's result, which holds for whatever its form starts with.
_CALCULATED = re.compile(r"(?i)calc\w*[-_]+(?:result|total|sum)")


def for_sale(offers: list[Offer], page: PricePage) -> Iterator[Offer]:
    """Yield the offers that some sign shows to be for sale, and none shows to be other sums."""
    # A figure to boast of has its caption below it, and a price has its name above.
    styles = Counter(x.lines[0].style for x in offers if x.lines[-1].index <= x.lines[0].index)
    fortunes = {x.lines[0].style for x in offers if _is_fortune(x.price)}
    selling = _selling_lines(page)
    is_side_page = page.site.is_side_page(page.reading)
    has_plans = sum(offer.is_plan for offer in offers) > 1
    # Among other prices a zero is "free". Where most are zero, they are a form's blanks.
    has_prices = 2 * sum(_is_zero(offer.price) for offer in offers) <= len(offers)
    titles = [line for line in page.reading.content if line.level == 1]
    product_price = next((amounts(x.price) for x in offers if [x.lines[-1]] == titles), None)
    for offer in offers:
        line = offer.lines[0]
        is_listed = styles[line.style] >= LIST_LENGTH and "about" not in page.reading.topics
        is_entry = is_listed and page.is_list
        is_product = bool(offer.is_plan or offer.lines[-1].level == 1 or line.level)
        is_placed = is_listed or is_product or line in selling
        is_evident = page.is_list or (is_placed and line.style not in fortunes)
        may_be_free = has_prices and (is_entry or (offer.is_plan and has_plans))
        if len(offer.lines) == 1 and amounts(offer.price) == product_price:
            page.leave_out(offer.lines, REPEATED)  # as an order form does for each size
        elif _is_zero(offer.price) and not may_be_free:
            continue
        elif _is_other_sum(offer, page, is_entry=is_entry):
            page.leave_out([x for x in offer.lines if not names_itself(x)], NOT_A_PRICE)
        elif is_evident or ((is_placed or not is_side_page) and _is_called_price(offer, page.cues)):
            yield offer


def _is_zero(price: str) -> bool:
    return {number.strip("0.") for number in amounts(price)} == {""}


def _selling_lines(page: PricePage) -> set[Line]:
    """Return the lines of a page, or of its sections, on prices or services."""
    reading, cues = page.reading, page.cues
    if reading.topics & {"pricing", "services"} or page.service:
        return set(reading.lines)
    parts = [x for cue in ("pricing", "services_title") for _, x in titled(reading, cue, cues)]
    parts += [x for topic in ("pricing", "services") for x in marked(reading, topic, cues)]
    return {line for part in parts for line in part}


def _is_called_price(offer: Offer, cues: Lexicon) -> bool:
    text = " ".join(x.text for x in (*offer.headings[-1:], *reversed(offer.lines)))
    return _reads_as_price(text, cues)


def _is_other_sum(offer: Offer, page: PricePage, *, is_entry: bool) -> bool:
    """Tell whether an offer's words make it a saving, a salary, a worked sum or a footnote."""
    cues, line = page.cues, offer.lines[0]
    # In a price list, "Budget" is the name of a plan.
    name = "" if is_entry else offer.name
    # In "£300 (save 15%)" the saving is not the sum.
    price = _ASIDE.sub("", offer.price)
    title = offer.headings[-1].text if offer.headings else ""
    if is_entry and cues.contains("price", title):
        title = ""
    return (
        cues.contains("not_price", cues.without("price_unit", f"{name} {price} {title}"))
        or (cues.contains("deduction", offer.name) and word_count(offer.name) <= _NAMING_WORDS)
        or line.text.endswith(("?", "？", ":"))
        or (offer.name.endswith("=") and not is_entry)
        or _is_elsewhere(line, page)
        or (not (is_entry or offer.is_plan) and _is_figure_of_appeal(offer, page))
    )


def _is_figure_of_appeal(offer: Offer, page: PricePage) -> bool:
    """Tell whether a sum is a goal or a remainder, which stands beside the sum that was raised."""
    index = offer.lines[0].index
    near = page.reading.lines[max(0, index - _APPEAL_LINES) : index + _APPEAL_LINES + 1]
    labels = (x for x in near if x.words <= _NAMING_WORDS and not x.is_link)
    return any(page.cues.contains("fundraising", x.text) for x in labels)


def _is_elsewhere(line: Line, page: PricePage) -> bool:
    """Tell whether a line is in a cart, a calculator, a review, a survey or an unrelated answer."""
    if page.is_not_for_sale or any(_CALCULATED.search(box.names) for box in line.box.lineage()):
        return True
    if _is_unrelated_answer(line, page):
        return True
    if not (heading := page.heading_of(line)):
        return False
    if page.site.is_name_of("reviews", heading.text.split()[-1]):
        return True
    if not page.is_list and all(
        page.cues.contains(x, heading.text) for x in ("statistic", "price")
    ):
        return True
    is_answer = is_question(heading.text) and bool(line.box.cell) and not page.is_list
    return is_answer and not page.cues.contains("price", heading.text)


def _is_unrelated_answer(line: Line, page: PricePage) -> bool:
    """Tell whether a line is in a folded answer to a question that is not about prices."""
    folded = [box for box in line.box.lineage() if box.hidden and box.start]
    question = page.reading.lines[folded[-1].start - 1].text if folded else ""
    return is_question(question) and not page.cues.contains("price", question)


def is_quotable(line: Line, page: PricePage) -> bool:
    """Rule out a form's controls, code, a customer's words and a section on other sums."""
    # A price list may use preformatted text for its line breaks alone.
    is_code = line.role == "pre" and (not page.is_list or bool(_CODE.search(line.text)))
    is_control = is_code or line.role in ("label", "button")
    is_control |= bool(line.links) and page.cues.starts("call_to_action", line.text)
    heading = page.heading_of(line)
    is_other = heading and page.cues.contains("not_price", heading.text)
    return not (is_control or is_other or is_testimonial(line) or _is_elsewhere(line, page))


def gives_price(text: str, line: Line, page: PricePage, *, is_among_prices: bool) -> bool:
    """Tell whether the sum in one of a line's sentences is a price of the company's."""
    site, reading, cues = page.site, page.reading, page.cues
    if cues.contains("not_price", text) or _is_zero(text):
        return False
    if page.is_list:
        return True
    if _is_fortune(text):
        return False
    if is_among_prices or _is_price_heading(page.heading_of(line), cues):
        return True
    # An article names anyone's prices, so there the company must speak of itself.
    speaks_of_itself = cues.contains("we", text) or _LABELLED.match(text)
    if reading.topics == {"about"} and not speaks_of_itself:
        return _has_rate(text, cues)  # a life story has other sums, such as a claim won with costs
    is_own_page = reading.topics or reading.from_owner or page.service
    is_own = is_own_page or site.is_in_menu(reading.page) or speaks_of_itself
    return bool(is_own) and _reads_as_price(text, cues)


def _is_price_heading(heading: Line | None, cues: Lexicon) -> bool:
    return bool(heading and heading.words <= _NAMING_WORDS and cues.contains("price", heading.text))


def _reads_as_price(text: str, cues: Lexicon) -> bool:
    return cues.contains("price", text) or _has_rate(text, cues)


def _has_rate(text: str, cues: Lexicon) -> bool:
    """Tell whether a text has a sum with "from" before it or a unit after it."""
    for found in price_sums(text):
        before, after = text[: found.start()].split()[-3:], text[found.end() :].lstrip()
        is_from = any(cues.equals("badge", " ".join(before[n:])) for n in range(len(before)))
        if is_from or after.startswith("/") or cues.starts("price_unit", after):
            return True
    return False


def _is_fortune(text: str) -> bool:
    """Tell whether a sum is too large to be taken for a price on its place alone."""
    is_large = any(len(number.partition(".")[0]) >= _FORTUNE_DIGITS for number in amounts(text))
    return is_large and currency_of(text) in ("$", "€", "£")


def names_itself(line: Line) -> bool:
    """Tell whether a line has words enough beside its sums to say what they are for."""
    # One line of a paragraph may be a piece of a sentence.
    is_piece = line.text[0].islower() or line.box.end - line.box.start > 1
    is_piece |= line.role == "pre"  # its rows are the rates of what is named above it
    return word_count(unit_of(line.text)) >= _NAMING_WORDS and not is_piece
