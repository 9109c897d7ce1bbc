"""Finds the runs of days and times on a page, and writes each out as one text."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby, pairwise, takewhile

from kbcrawler.company.finders.places import Place, is_label, unadorned
from kbcrawler.content.opening_hours import find_clock_ranges, has_times
from kbcrawler.html.layout import Line
from kbcrawler.text.contacts import EMAIL, find_phones, is_whole_phone
from kbcrawler.text.dates import has_day_and_month
from kbcrawler.text.lexicon import Lexicon
from kbcrawler.text.money import has_money
from kbcrawler.text.normalize import UNSPACED_RUN, fold

_YEAR = re.compile(r"\b20\d\d\b")
_IN_BRACKETS = re.compile(r"^[(（]([^()（）]*)[)）]$")
HOUR = re.compile(r"(?<![\d:.：h])\d\d?(?!\d)")
_CLOCK = re.compile(r"\d\d?[:：.h]\d\d\D{0,4}")
_MARKS = "※*△▲★☆◆◇□■○●◎【"
_STARTS_WITH_TIME = re.compile(r"\W*(?:[a-zà-ÿа-я]{1,5}\.? )?\d")
# In words: a line such as "Sundays and public holidays closed", a line of times, and what each
# range of times adds to that.
_DAY_WORDS, _TIME_WORDS, _RANGE_WORDS = 7, 10, 5
# A row of at least so many days is the head of a table.
_FEWEST_COLUMNS = 5


def is_time(line: Line, cues: Lexicon) -> bool:
    """Tell whether a line is short and gives opening times."""
    text, ranges = line.text, len(find_clock_ranges(line.text))
    # "Ages 0-5" has a range too.
    is_open = has_times(text) and (ranges or text[0].isdigit() or cues.contains("day", text))
    is_short = line.words <= _TIME_WORDS + _RANGE_WORDS * ranges
    return is_short and bool(is_open or cues.contains("all_day", text))


def _is_day_or_time(line: Line, cues: Lexicon) -> bool:
    text = line.text
    is_day = line.words <= _DAY_WORDS and any(cues.contains(x, text) for x in ("day", "closed"))
    # "Book for Monday" is a button.
    is_day = is_day and not (line.is_link and cues.starts("call_to_action", text))
    if (
        not (is_day or is_time(line, cues))
        or has_money(text)
        or EMAIL.search(_after_contacts(text))
    ):
        return False
    return not (_YEAR.search(text) or (has_day_and_month(text) and cues.contains("day", text)))


def find_runs(place: Place, cues: Lexicon) -> Iterator[list[Line]]:
    """Yield each run of days and times, with any remark such as "Lunch" that stands among them."""
    lines = place.reading.lines
    run: list[Line] = []
    for line in (x for x in place.lines if _is_day_or_time(x, cues)):
        between = lines[run[-1].index + 1 : line.index] if run else []
        # A day's value may be any words, and a day may have a name that no list knows.
        is_remark = len(between) == 1 and between[0].words <= _DAY_WORDS
        is_remark = is_remark and _is_plain(between[0], run[-1], cues)
        if between and (not is_remark or _starts_anew(line, run, cues)):
            yield _completed(run, lines, cues)
            run, between = [], []
        run += [*between, line]
    if run:
        yield _completed(run, lines, cues)


def _starts_anew(line: Line, run: list[Line], cues: Lexicon) -> bool:
    """Tell whether a line begins a second week, such as another branch's."""
    first, *_ = fold(run[0].text).split() or [""]
    has_week = len(cues.spans("day", " ".join(x.text for x in run))) > 1
    return has_week and cues.starts("day", first) and fold(line.text).startswith(first)


def _completed(run: list[Line], lines: list[Line], cues: Lexicon) -> list[Line]:
    """A run that ends in the name of a day lacks what is said of it, such as "On call"."""
    last = run[-1]
    if (
        run[1:]
        and last.level
        and not (
            has_times(last.text)
            or cues.starts("day", last.text)
            or cues.contains("closed", last.text)
        )
    ):
        return run[:-1]  # the heading of the next section, such as "Weekday lessons"
    below = [x for x in lines[last.index + 1 :][:1] if x.words <= _DAY_WORDS]
    is_open = cues.equals("day", last.text) or (
        last.text.endswith(":") and not has_times(last.text)
    )
    is_open &= cues.contains("day", run[0].text)
    return [
        *_rows_above(run[0], lines),
        *run,
        *(x for x in below if is_open and not (x.is_title or x.is_link)),
    ]


def _rows_above(first: Line, lines: list[Line]) -> list[Line]:
    """Return the start of a table of names and times, such as "Doors open, 10:30" and "Lunch"."""
    row = first.box.cell and first.box.cell.parent
    if not (row and row.parent and row.start + 1 == first.index == row.end - 1):
        return []
    above = lines[row.parent.start : first.index]
    is_timed = len(above) % 2 and all(_CLOCK.fullmatch(x.text) for x in above[1::2])
    return above if is_timed and above[1:] else []


def _is_plain(line: Line, above: Line, cues: Lexicon) -> bool:
    """Tell a remark from the title of another schedule, a contact or a link."""
    is_other = line.is_title or line.is_link or line.box.zone != above.box.zone
    return not (is_other or is_label(line.text, cues) or re.search(r"[\d@]", line.text))


def read_by_columns(
    run: list[Line], lines: list[Line], cues: Lexicon
) -> tuple[str, list[Line]] | None:
    """Read a table with a column for each day, or for each branch. A cell may be a mark: ●."""
    cell = next((x.box.cell for x in run if x.box.cell and is_time(x, cues)), None)
    table = next((box for box in cell.lineage() if box.tag == "table"), None) if cell else None
    inside = [x for x in lines[table.start : table.end] if x.box.cell] if table else []
    rows = [list(row) for _, row in groupby(inside, lambda x: x.box.cell and x.box.cell.parent)]
    if not rows[1:] or any(has_times(x.text) for x in rows[0]):
        return None
    heads = [x for x in rows[0] if x.box.cell and x.box.cell.column]
    is_by_day = sum(x.words == 1 for x in rows[0]) >= _FEWEST_COLUMNS
    is_by_name = heads[1:] and not any(_is_day_or_time(x, cues) for x in rows[0])
    if not (is_by_day or (is_by_name and all(_is_day_or_time(x[0], cues) for x in rows[1:]))):
        return None
    named = rows[0] if is_by_day else heads  # "Day" over the days says nothing
    days = {x.box.cell.column: x.text for x in named if x.box.cell and not is_label(x.text, cues)}
    written = (
        ", ".join(f"{days.get(x.box.cell.column, '')} {x.text}".strip() for x in row if x.box.cell)
        for row in rows[1:]
    )
    # The lines below a grid explain its marks.
    below = lines[inside[-1].index + 1 :][:_FEWEST_COLUMNS] if is_by_day else []
    notes = list(takewhile(lambda x: _is_day_or_time(x, cues) or x.text[0] in _MARKS, below))
    return "; ".join([*written, *(x.text for x in notes)]), inside + notes


def _in_pairs(run: list[Line], cues: Lexicon) -> list[Line]:
    """A builder may set all the days in one box, and all their times in the next."""
    days = list(takewhile(lambda x: cues.contains("day", x.text) and not is_time(x, cues), run))
    rest = run[len(days) :]
    if not days[1:] or any(cues.contains("day", x.text) for x in rest):
        return run
    # A day with two shifts has them in one element.
    for times in ([[x] for x in rest], [list(x) for _, x in groupby(rest, lambda x: x.box)]):
        if len(times) == len(days):
            return [line for day, own in zip(days, times, strict=True) for line in (day, *own)]
    return run


def is_unpaired(run: list[Line], cues: Lexicon) -> bool:
    """Tell whether a week's days stand in a row, with no telling which times are whose."""
    first = _in_pairs(run, cues)[:_FEWEST_COLUMNS]
    return bool(run[_FEWEST_COLUMNS + 2 :]) and all(cues.equals("day", x.text) for x in first)


def _has_times_first(run: list[Line], cues: Lexicon) -> bool:
    """Tell whether each line of times is followed by the days on which they hold."""
    times, days = run[::2], run[1::2]
    is_timed = all(has_times(x.text) and not cues.contains("day", x.text) for x in times)
    is_dated = not any(has_times(x.text) or cues.contains("closed", x.text) for x in days)
    return len(times) == len(days) and is_timed and is_dated


def _without_badge(run: list[Line], cues: Lexicon) -> list[Line]:
    """Drop a "Closed" that tells of the present moment: the day after it has times of its own."""
    if len(run) < 3 or not (cues.equals("closed", run[0].text) and cues.starts("day", run[1].text)):
        return run
    is_time_below = has_times(run[2].text) and not cues.contains("day", run[2].text)
    # Where times stand before their days, the run ends in a day.
    is_open = has_times(run[1].text) or (is_time_below and not cues.equals("day", run[-1].text))
    return run[1:] if is_open else run


def _after_contacts(text: str) -> str:
    """A top bar may set the address and the phone number on one line with the hours."""
    phones = (x for x in find_phones(text) if not has_times(text[: x.start()]))
    end = max((x.end() for x in phones if is_whole_phone(x[0])), default=0)
    return text[end:].lstrip(" ,|·•–-") if has_times(text[end:]) else text


def _unbracketed(line: Line) -> Line:
    return replace(line, text=_IN_BRACKETS.sub(r"\1", line.text))


def _without_label(line: Line, cues: Lexicon) -> str:
    """Return a line of a schedule less "Opening hours" and whatever stands before that."""
    part = _after_contacts(unadorned(line, cues))
    for label in (re.split(r" ?: |：| [-–] ", part)[0], line.lead, line.first_part):
        # A link, such as one to a chat, may stand before the label.
        words = (label, label.rpartition(" ")[2]) if UNSPACED_RUN.search(label) else (label,)
        is_hours = any(cues.contains("hours", x) and is_label(x, cues) for x in words)
        if label != part and is_hours and not has_times(label):
            part = part.removeprefix(label).lstrip(" :：-–")
    return part


def schedule_text(run: list[Line], cues: Lexicon) -> str:
    """Write a run of lines as one text, with each day beside its times."""
    if _has_times_first(run, cues):
        pairs = zip(run[::2], run[1::2], strict=True)
        return "; ".join(", ".join(_without_label(x, cues) for x in pair) for pair in pairs)
    text = ""
    for line in _in_pairs(_without_badge(run, cues), cues):
        part = _without_label(line if run[1:] else _unbracketed(line), cues)
        last = text.rpartition(";")[2]
        if HOUR.search(part) and last.strip().startswith(part):
            continue  # a second copy, for narrow screens
        # A day waits for its times, and "Closed" may stand before its days as well as after them.
        is_waiting = not (has_times(last) or cues.contains("closed", last) or last.endswith("。"))
        is_waiting &= not _CLOCK.fullmatch(last.rpartition(" ")[2])
        is_waiting &= not (": " in last and cues.starts("day", part))
        is_shift = _STARTS_WITH_TIME.match(part) and not cues.contains("day", part)
        goes_on = is_waiting or is_shift or cues.equals("closed", last)
        is_next_shift = (
            is_shift and not is_waiting and find_clock_ranges(part) and text[-1].isalnum()
        )
        text += (", " if is_next_shift else " " if goes_on else "; ") + part.rstrip(";,")
    return _IN_BRACKETS.sub(r"\1", text.strip(" :").replace("。; ", "。 "))


def captions_of(runs: list[list[Line]], lines: list[Line], cues: Lexicon) -> set[Line]:
    """Return the plain lines that name schedules: one parts two, and its like is above both."""
    found = set()
    for run, following in pairwise(runs):
        pair = lines[run[0].index - 1], lines[following[0].index - 1]
        is_parted = run[0].index and pair[1].index == run[-1].index + 1
        if is_parted and pair[1].words <= _DAY_WORDS and _is_plain(pair[1], run[-1], cues):
            found |= {x for x in pair if x.style == pair[1].style and x.words <= _DAY_WORDS}
    return found
