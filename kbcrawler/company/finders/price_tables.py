"""Prices in tables: each with its row's name, and its column's where there are several."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import groupby

from kbcrawler.html.layout import Box, Line
from kbcrawler.text.lexicon import Lexicon
from kbcrawler.text.money import BARE_AMOUNT, currency_pattern, price_sums


@dataclass
class Offer:
    """A price as it stands on a page. `lines` are all that it was read from, the price's first."""

    name: str
    price: str
    lines: list[Line]
    conditions: str = ""
    caption: Line | None = None
    features: list[Line] = field(default_factory=list)
    is_plan: bool = False
    has_ended: bool = False


@dataclass
class _Cell:
    column: int
    lines: list[Line]

    @property
    def text(self) -> str:
        return " ".join(line.text for line in self.lines)


def table_of(line: Line) -> Box | None:
    return (
        next((box for box in line.box.lineage() if box.tag == "table"), None)
        if line.box.cell
        else None
    )


def _rows(lines: list[Line]) -> Iterator[list[_Cell]]:
    """A cell that spans rows is in each of them."""
    spanning: list[tuple[_Cell, int]] = []
    for _, in_row in groupby(lines, lambda line: line.box.cell and line.box.cell.parent):
        boxes = groupby(in_row, lambda line: line.box.cell)
        cells = [(_Cell(box.column, list(inside)), box.rows) for box, inside in boxes if box]
        cells = sorted(cells + spanning, key=lambda pair: pair[0].column)
        spanning = [(cell, rows - 1) for cell, rows in cells if rows > 1]
        yield [cell for cell, _ in cells]


def _is_price(cell: _Cell, header: _Cell | None, cues: Lexicon) -> bool:
    if price_sums(cell.text):
        return len(cell.text) < 80
    names_money = header and (
        currency_pattern().search(header.text) or cues.contains("price", header.text)
    )
    return bool(names_money and BARE_AMOUNT.fullmatch(cell.text) and cell.column)


def _starts_with_name(cell: _Cell, cues: Lexicon) -> bool:
    return any(
        cues.without("badge", cell.text[: found.start()]) for found in price_sums(cell.text)[:1]
    )


def _value(cell: _Cell, header: _Cell | None, alone: bool) -> str:
    if header is None or (
        alone and price_sums(cell.text) and not currency_pattern().search(header.text)
    ):
        return cell.text
    if not alone:
        return f"{header.text.rstrip(':')}: {cell.text}"
    currency = currency_pattern().search(header.text)
    if price_sums(cell.text):
        return cell.text
    return (
        f"{cell.text} {header.text[currency.start() :].strip('()')}"
        if currency
        else f"{cell.text} ({header.text})"
    )


def _table_offers(lines: list[Line], cues: Lexicon) -> Iterator[Offer]:
    headers: dict[int, _Cell] = {}
    caption: Line | None = None
    price_columns: set[int] = set()
    for row in _rows(lines):
        priced = [cell for cell in row if _is_price(cell, headers.get(cell.column), cues)]
        if priced[1:] and not priced[0].column and _starts_with_name(priced[0], cues):
            del priced[0]
        if len(row) == 2 and row[1].column in price_columns and not priced:
            priced = [cell for cell in row[1:] if cues.equals("price_on_request", cell.text)]
        if not priced:
            if len(row) == 1 and not row[0].column:
                caption = row[0].lines[0] if row[0].lines[0].words <= 8 else caption
            elif not headers or any(cues.contains("price", cell.text) for cell in row[1:]):
                headers = {cell.column: cell for cell in row}
            continue
        price_columns |= {cell.column for cell in priced}
        stated = [
            c
            for c in row
            if c is priced[0]
            or (c.column and (c.column in price_columns or cues.equals("price_on_request", c.text)))
        ]
        names = [c for c in row if c.column < stated[0].column and any(map(str.isalpha, c.text))]
        rest = [cell for cell in row if cell.column >= stated[0].column]
        used = [*rest, *names, *(headers[c.column] for c in rest if c.column in headers)]
        quoted = [line for cell in used for line in cell.lines]
        if cues.contains(
            "not_price", " ".join(cell.text for cell in used[len(rest) + len(names) :])
        ):
            continue
        if not names or (len(priced) > 1 and cues.equals("price_row", names[0].text)):
            # Plans are the columns.
            for cell in priced:
                if header := headers.get(cell.column):
                    unit = (
                        names[0].text if names and not cues.equals("price", names[0].text) else ""
                    )
                    price = f"{cell.text} ({unit})" if unit else cell.text
                    own = [line for part in (cell, *names, header) for line in part.lines]
                    yield Offer(header.text, price, own, is_plan=True)
            continue
        # Beside a single price, the other columns are its conditions.
        end = 1 if len(stated) == 1 else len(rest)
        price = "; ".join(_value(cell, headers.get(cell.column), end == 1) for cell in rest[:end])
        terms = "; ".join(_value(cell, headers.get(cell.column), False) for cell in rest[end:])
        yield Offer(" — ".join(cell.text for cell in names), price, quoted, terms, caption)


def table_offers(lines: list[Line], cues: Lexicon) -> Iterator[tuple[Box, list[Offer]]]:
    for table, inside in groupby(lines, table_of):
        if table:
            yield table, list(_table_offers(list(inside), cues))
