"""Reads the prices in a table. A row names what is priced, and a column's header says how."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby

from kbcrawler.company.reading.outline import is_action
from kbcrawler.company.reading.price_text import NAME_WORDS, Offer, PriceText, without_button
from kbcrawler.html.layout import Box, Line
from kbcrawler.text.money import BARE_AMOUNT, currency_pattern, price_sums
from kbcrawler.text.normalize import digits
from kbcrawler.text.sentences import ends_sentence
from kbcrawler.text.words import word_count

_REMARK_MARKS = "(（※"
# So few words on a cell's second line may be the end of its name.
_WRAPPED_WORDS = 2
# A header that only names its column, such as "Type of room", has no figure and no remark.
_QUALIFIED = re.compile(r"[\d(（]")


@dataclass
class _Cell:
    column: int
    lines: list[Line]

    @property
    def text(self) -> str:
        return " ".join(map(without_button, self.lines))


def table_of(line: Line) -> Box | None:
    """Return the table that has a line in one of its cells or as its caption."""
    boxes = line.box.lineage() if line.box.cell or line.box.tag == "caption" else ()
    return next((box for box in boxes if box.tag == "table"), None)


def read_table(lines: list[Line], text: PriceText) -> list[Offer]:
    """Return the offers in a table's rows. Their headings are its caption and its subtitles."""
    cues = text.cues
    caption = [line for line in lines if line.box.tag == "caption"][:1]
    subtitle: list[Line] = []
    headers: dict[int, _Cell] = {}
    price_columns: set[int] = set()
    offers: list[Offer] = []
    last_row: list[Offer] = []
    named: list[_Cell] = []
    for row in _rows([line for line in lines if line.box.cell]):
        above, last_row = last_row, []
        if len(above) == len(row) == 1 and row[0].text[0] in _REMARK_MARKS:
            # A row such as "(plus parts)" is a condition of the price above it.
            above[0].conditions = "; ".join(filter(None, (above[0].conditions, row[0].text)))
            above[0].lines[-1:-1] = row[0].lines
            continue
        priced = [cell for cell in row if _is_price(cell, headers.get(cell.column), text)]
        if priced[1:] and not priced[0].column and text.split(priced[0].text)[0]:
            if text.is_tag(priced[0].lines[-1]) or priced[0].lines[2:]:
                continue  # each cell is a card with a name and a price of its own
            del priced[0]
        on_request = [x for x in row[1:] if cues.equals("price_on_request", x.text)]
        priced = priced or [x for x in on_request if x.column in price_columns]
        if not priced:
            named = []
            if len(row) == 1 and not row[0].column:
                subtitle = row[0].lines[:1] if _is_subtitle(row[0].lines[0]) else subtitle
            elif not headers or any(_is_price_header(cell, text) for cell in row[1:]):
                headers = {cell.column: cell for cell in row}
            elif not offers and len(row) > len(headers) > 1:
                headers |= _subheaders(row, headers)
            continue
        price_columns |= {cell.column for cell in priced}
        values = [x for x in row if x in priced + on_request or x.column in price_columns - {0}]
        named = row = _with_kind(row, named, values[0].column)
        last_row = list(_row_offers(row, priced, values, headers, text))
        for offer in last_row:
            offer.headings = caption + (subtitle or _corner(headers, offer, text))
        offers += last_row
    return offers


def _subheaders(row: list[_Cell], headers: dict[int, _Cell]) -> dict[int, _Cell]:
    """Join each header of a second row to the one that spans it, as in "Summer Double"."""
    spanning = ((x, max((n for n in headers if n <= x.column), default=0)) for x in row)
    return {x.column: _Cell(x.column, headers[n].lines + x.lines) for x, n in spanning if n}


def _corner(headers: dict[int, _Cell], offer: Offer, text: PriceText) -> list[Line]:
    """Return the first header if it says when or for what the table holds: "Winter (Oct-Mar)"."""
    lines = headers[0].lines[:1] if 0 in headers and not offer.is_plan else []
    is_title = any(_is_subtitle(x) and _QUALIFIED.search(x.text) for x in lines)
    is_free = lines and lines[0] not in offer.lines and not _is_price_header(headers[0], text)
    return lines if is_title and is_free else []


def _with_kind(row: list[_Cell], above: list[_Cell], price_column: int) -> list[_Cell]:
    """Fill a row's empty first cell from above, if both rows name a kind of it in the next one."""
    if above[1:] and not above[0].column and 0 < row[0].column == above[1].column < price_column:
        return [above[0], *row]
    return row


def _row_offers(
    row: list[_Cell],
    priced: list[_Cell],
    values: list[_Cell],
    headers: dict[int, _Cell],
    text: PriceText,
) -> Iterator[Offer]:
    """Read one row. `values` are its cells in the columns of prices, whether `priced` or not."""
    cues = text.cues
    before = [cell for cell in row if cell.column < values[0].column]
    rest = row[len(before) :]
    names = [cell for cell in before if any(map(str.isalpha, cell.text))]
    if not names and before and before[0].column in headers:
        # "Minutes" above "60"
        names = [_Cell(0, headers[before[0].column].lines + before[0].lines)]
    if any(price_sums(cell.text) and ends_sentence(cell.text) for cell in names):
        return  # the columns compare two suppliers in prose
    above = [headers[cell.column] for cell in rest if cell.column in headers]
    if cues.contains("not_price", " ".join(cell.text for cell in above)):
        return
    if not names or (priced[1:] and cues.equals("price_row", names[0].text)):
        # The plans head the columns, and the row's name is the unit.
        unit = next((f" ({x.text})" for x in names[:1] if not cues.equals("price", x.text)), "")
        for cell in priced:
            if header := headers.get(cell.column):
                own = [line for part in (cell, *names, header) for line in part.lines]
                yield Offer(header.text, cell.text + unit, own, is_plan=True)
        return
    # Beside a single price, the other columns are its conditions.
    if values[1:]:
        price, terms = _labelled(rest, headers), ""
    else:
        # A row with too few cells has one that spans columns, and so has no header of its own.
        spans = rest[0].column + 1 in headers and not rest[1:] and price_sums(rest[0].text)
        price = _with_unit(rest[0], None if spans else headers.get(rest[0].column), text)
        terms = _labelled([x for x in rest[1:] if not _is_button(x, text)], headers)
    quoted = [line for cell in (*rest, *above, *names) for line in cell.lines]
    name, description = _name_and_description(names)
    yield Offer(name, price, quoted, "; ".join(filter(None, (description, terms))))


def _name_and_description(cells: list[_Cell]) -> tuple[str, str]:
    """Part a row's name from a description, which has the next cell or the rest of the name's."""
    *names, last = cells
    first, *below = last.lines
    rest = _Cell(last.column, below).text
    goes_on = rest[:1].islower() and below[0].words > _WRAPPED_WORDS
    if names and not first.is_title and _is_description(last.text):
        texts, description = [cell.text for cell in names], last.text
    elif goes_on or (first.is_title and _is_description(rest)):
        texts, description = [cell.text for cell in (*names, _Cell(0, [first]))], rest
    else:
        texts, description = [cell.text for cell in cells], ""
    return " — ".join(dict.fromkeys(texts)), description


def _is_description(text: str) -> bool:
    words = word_count(text)
    return words > 2 * NAME_WORDS or (words > _WRAPPED_WORDS and ends_sentence(text))


def _is_button(cell: _Cell, text: PriceText) -> bool:
    return all((x.is_link or x.role == "button") and is_action(x, text.cues) for x in cell.lines)


def _is_price_header(cell: _Cell, text: PriceText) -> bool:
    """Tell a header such as "Price" from a value such as "2% of the price"."""
    return text.cues.contains("price", cell.text) and not re.search("[%％]", cell.text)


def _is_subtitle(line: Line) -> bool:
    """Tell a row that heads the next ones from a remark on the last."""
    is_remark = line.text[0] in _REMARK_MARKS + "*•" or ends_sentence(line.text)
    return line.words <= NAME_WORDS and not is_remark


def _is_price(cell: _Cell, header: _Cell | None, text: PriceText) -> bool:
    if text.money(cell.text):
        return word_count(cell.text) <= 2 * NAME_WORDS
    above = header.text if header else ""
    if currency_pattern().search(above) or text.cues.contains("price", above):
        # A currency's sign may be a letter, as in "R500".
        amount = BARE_AMOUNT.fullmatch(cell.text) or BARE_AMOUNT.fullmatch(cell.text[1:])
        return bool(cell.column and amount)
    if text.local and cell.column and BARE_AMOUNT.fullmatch(cell.text):
        return len(cell.text) > 2
    # A whole number under a header of its own is a size or a count.
    is_count = header and cell.text.isdigit() and len(cell.text) <= 2
    amount = BARE_AMOUNT.match(cell.text) if text.bare and cell.column and not is_count else None
    # "69 per person" and "58 / 65" are prices too, and no headers of those below.
    rest = cell.text[amount.end() :].strip() if amount else ""
    return bool(amount) and (not rest or rest[0] == "/" or text.cues.starts("price_unit", rest))


def _rows(lines: list[Line]) -> Iterator[list[_Cell]]:
    """Yield each row's cells. A cell that spans rows is in each of them."""
    spanning: list[tuple[_Cell, int]] = []
    for _, in_row in groupby(lines, lambda line: line.box.cell and line.box.cell.parent):
        boxes = groupby(in_row, lambda line: line.box.cell)
        cells = [(_Cell(box.column, list(inside)), box.rows) for box, inside in boxes if box]
        cells = sorted(cells + spanning, key=lambda pair: pair[0].column)
        spanning = [(cell, rows - 1) for cell, rows in cells if rows > 1]
        yield [cell for cell, _ in cells]


def _labelled(cells: list[_Cell], headers: dict[int, _Cell]) -> str:
    """Write each cell after its column's header."""
    labels = {column: f"{header.text.rstrip(':')}: " for column, header in headers.items()}
    return "; ".join(labels.get(cell.column, "") + cell.text for cell in cells)


def _with_unit(cell: _Cell, header: _Cell | None, text: PriceText) -> str:
    """Write a row's only price with what its header adds, such as the currency or "per night"."""
    if header is None or not digits(cell.text):
        return cell.text
    if not text.money(cell.text):
        currency = currency_pattern().search(header.text)
        unit = header.text[currency.start() :].strip("()") if currency else f"({header.text})"
        return f"{cell.text} {unit}"
    first = header.lines[0]
    is_marked = first.bold or (first.box.cell and first.box.cell.tag == "th")
    rest = currency_pattern().sub("", header.text).strip("() ")
    has_terms = any(text.cues.contains(cue, rest) for cue in ("price_unit", "price_terms"))
    says_more = has_terms or (rest and not text.cues.contains("price", rest))
    return f"{cell.text} ({header.text})" if is_marked and says_more else cell.text
