"""The steps of working with the company."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import dropwhile, islice, pairwise, takewhile
from unicodedata import category, normalize

from kbcrawler.company.facts import Fact, Kind
from kbcrawler.company.finders.overview import informative, is_filler
from kbcrawler.company.reading.outline import (
    is_action,
    is_listed,
    main_list,
    titled,
    unbulleted,
)
from kbcrawler.company.reading.page import Reading
from kbcrawler.company.reading.records import Record, groups_in, records_at
from kbcrawler.company.reading.site import Site
from kbcrawler.html.layout import Line
from kbcrawler.text.normalize import CAPITAL, fold
from kbcrawler.text.sentences import ends_sentence, sentences
from kbcrawler.text.words import word_count

_NUMBER = re.compile(rf"0?(\d\d?)(?:[.):](?!\d) ?| [-–—] |$| (?={CAPITAL})|(?<=0\d) )")
# After the word for a step, any text may follow the number.
_LABELLED_NUMBER = re.compile(r"0?(\d\d?|[①-⑨])(?!\d| ?/)[\s.):：、–—-]*")
# The rest of a form's "Step 1 of 3".
_PROGRESS = re.compile(r"[a-zа-я]{2,3} \d\d?\b(?! ?[^\W\d])")
_STEP_SIGN = re.compile(r"(?i)[②❷➁]|2\ufe0f?\u20e3|step\W?0?2")
_STEP_CLASS = re.compile(r"(?i)(?<![a-z])(?:steps?|process)(?![a-z])")
# "4 easy steps" is the number of steps, and "24 hours" is not.
_COUNT = re.compile(r"(?<!\d)[2-9](?!\d)")
_MOST_STEPS = 10
_MOST_BULLETS = 6
_NAME_WORDS = 14
_LABEL_WORDS = 4
_HEADLINE_WORDS = 8
# No step has this many times the lines of all the steps before it.
_MOST_GROWTH = 4
# A title stands within this many lines of its first step.
_TITLE_REACH = 3


def _numbered(line: Line, site: Site) -> tuple[int, str] | None:
    word = site.cues.pattern("step").match(line.text)
    found = _LABELLED_NUMBER.match(line.text, word.end()) if word else _NUMBER.match(line.text)
    if not found or _PROGRESS.match(line.text, found.end()):
        return None
    return int(normalize("NFKC", found[1])), line.text[found.end() :]


def _first_steps(reading: Reading, site: Site) -> list[Line]:
    """Return the lines that may begin a process: the first of a numbered or an ordered list."""
    counted = [(found[0], x) for x in reading.content if (found := _numbered(x, site))]
    firsts = [x for (one, x), (two, _) in pairwise(counted) if (one, two) == (1, 2)]
    return firsts or [x for x in reading.content if _is_ordered(x) and not x.is_link][:1]


def signs_of_steps(reading: Reading, site: Site) -> list[Line]:
    """Return the lines that hint at a process: by a number, the word for a step, or a class."""
    word = site.cues.pattern("step")
    named = [x for x in reading.content if word.match(x.text) or _STEP_SIGN.match(x.text)]
    boxes = [x for x in reading.boxes if x.end > x.start and _STEP_CLASS.search(x.names)]
    classed = [reading.lines[x.start] for x in boxes[1:] if x.zone == "main"]
    return [*_first_steps(reading, site), *named, *classed]


def _is_ordered(line: Line) -> bool:
    return line.box.tag == "li" and line.box.parent is not None and line.box.parent.tag == "ol"


def _starts(section: list[Line], site: Site) -> list[int]:
    """Where the steps start: at lines that count up from 1, or at labels such as "Step one"."""
    starts: list[int] = []
    for n, line in enumerate(section):
        if number := _numbered(line, site):
            if starts and (number[0], n) == (len(starts), starts[-1] + 1):
                continue  # "2" may have "Step 2" below it
            # Far below the last step, a later section may happen to count on.
            is_far = starts[1:] and n - starts[-1] > _MOST_GROWTH * (starts[-1] - starts[0])
            if number[0] != len(starts) + 1 or is_far:
                break
            starts.append(n)
    word = site.cues.pattern("step")
    spelled = (n for n, x in enumerate(section) if x.words == 2 and word.match(x.text))
    return starts or [n for n in spelled if section[n].text[-1].isalpha()]


def _counted(section: list[Line], starts: list[int], site: Site) -> list[Record]:
    # Nothing marks the end of the last step, which is taken to be as long as the shortest.
    size = max(3, min(b - a for a, b in pairwise(starts)))
    runs = [section[a:b] for a, b in pairwise([*starts, starts[-1] + size])]
    runs[-1] += takewhile(is_listed, section[starts[-1] + size :] * is_listed(runs[-1][-1]))
    # The last step's sentence may be broken into more lines than these.
    runs[-1] += takewhile(lambda x: x.text[0].islower(), section[starts[-1] + len(runs[-1]) :])
    runs = [_from_name(run, site) for run in runs]
    # Tabs may name the steps in a row, with all their texts below the last.
    if not any(run[1:] for run in runs[:-1]):
        runs[-1] = runs[-1][:1]
    return [Record(run[0], run) for run in runs] if all(runs) else []


def _from_name(run: list[Line], site: Site) -> list[Line]:
    """Drop the lines above a step's name: its icon and number, or a label above a heading."""
    rest = list(dropwhile(lambda x: not fold((_numbered(x, site) or (0, x.text))[1]), run))
    if rest == run and run[0].words <= 2 and not _numbered(run[0], site):
        return run[1:]  # "Step one"
    is_label = rest[1:] and rest[0] is run[0] and not run[0].is_title and rest[1].level
    return rest[1:] if is_label and run[0].words <= _LABEL_WORDS else rest


def _steps(section: list[Line], reading: Reading, site: Site) -> list[Record]:
    """Numbered lines, an ordered list, or cards that a title or their class calls steps."""
    if len(starts := _starts(section, site)) > 1 and starts[0] < 8:
        cards = [x.lines for x in records_at([section[n] for n in starts], reading)]
        # A card may end with its number, and the lines after that are then the next step's.
        if all(x[1:] and x[-1] is section[n] for x, n in zip(cards, starts, strict=True)):
            return [Record(card[0], card[:-1]) for card in cards]
        return _counted(section, starts, site)
    listed = list(filter(_is_ordered, section[:20]))
    if len(listed) > 1:
        return [Record(line, [line]) for line in listed if line.box.parent is listed[0].box.parent]
    found = main_list(section, reading, site.cues, 3)
    # Beside "Phase 1" and "Phase 2", headings with no number are an opening and a closing call.
    for records in (found, *(group.records for group in groups_in(section, reading))):
        labels = {x: " ".join(y.text for y in x.lines if y not in x.body) for x in records}
        counted = [x for x in records if x.title.is_title and any(map(str.isdigit, labels[x]))]
        if counted[1:] and all(str(n) in labels[x] for n, x in enumerate(counted, 1)):
            return counted if all(any(y.is_prose for y in x.body) for x in counted) else []
    named = [x for x in section if _STEP_CLASS.search(x.box.names) and not x.is_prose]
    if len(named) > max(1, len(found) - 1) and len({x.style for x in named}) == 1:
        return records_at(named, reading)
    if "process" in reading.topics and 2 * len(section) > len(reading.content):
        return []  # a page on the way of working has headings of all kinds
    return found if all(any(line.is_prose for line in item.body) for item in found) else []


def _fact(step: Record, title: str, reading: Reading, site: Site) -> Fact:
    name = (_numbered(step.title, site) or (0, step.title.text))[1]
    if not step.title.is_title and name[-1:].isalpha():
        # A designer may break a sentence into paragraphs.
        ends = takewhile(lambda x: x.text[0].islower() and x.style == step.title.style, step.body)
        name = " ".join([name, *(x.text for x in ends if not is_listed(x))])
    prose = [
        x for x in step.body if x.words >= 5 and not x.is_title and not is_action(x, site.cues)
    ]
    # A phrase after a pictograph is a badge.
    prose = [x for x in prose if category(x.text[0]) != "So" or ends_sentence(x.text)]
    told = [reading.whole(x) or x.text for x in prose[:1] if not _numbered(x, site)]
    whole = (reading.whole(x) for x in step.body[:1] if x.text[0].isupper())
    told = [x for x in whole if x not in ("", step.body[0].text)] or told
    text = " ".join(sentences(told[0])[:2]) if told else ""
    text = informative(text, site, 50, 2) or text
    text = "" if is_filler(text, site) or text.endswith((":", "：")) else text
    bullets = list(takewhile(is_listed, step.body)) * (not is_listed(step.title))
    if bullets[1:]:
        text = "; ".join(unbulleted(x.text).rstrip(",;.") for x in bullets[:_MOST_BULLETS])
        text += "; …" * bool(bullets[_MOST_BULLETS:])
    if step.title.lead and not step.title.bold and name.startswith(step.title.lead):
        rest = name.removeprefix(step.title.lead).lstrip()
        # Bold words may be only the start of a sentence.
        goes_on = (rest[:1].islower() or rest[:1] == ",") and step.title.lead[-1].isalpha()
        name, text = step.title.lead, name if goes_on else rest.lstrip(" :：–—-")
        name = "" if name.isdigit() else name  # only the step's number is bold
    elif word_count(name) > _NAME_WORDS:
        name, text = "", name
    evidence = reading.cite(step.title, *bullets) if bullets[1:] else reading.cite(step.title, text)
    return Fact(Kind.STEP, text, name.rstrip(".:"), group=title, evidence=evidence)


def _counts_on(title: Line, reading: Reading, site: Site) -> bool:
    following = (x for x in reading.lines[title.index + 1 :][:8] if x.level == title.level)
    return any(_numbered(line, site) for line in following)


def _titled_sections(reading: Reading, site: Site) -> Iterator[tuple[str, list[Line]]]:
    """The parts of a main page that its titles, or the word for a step, call a process."""
    for title, section in titled(reading, "process_title", site.cues):
        # A bold line with others like it below is an item, whatever its words.
        if title.level or not (title.bold and any(x.style == title.style for x in section[1:2])):
            # Numbered steps may be headings of their title's own level.
            counts_on = _counts_on(title, reading, site)
            below = reading.lines[title.index + 1 :][:60]
            # A small label or a breadcrumb stands above the real heading.
            is_label = not title.level and below and below[0] not in section and below[0].level
            name = reading.whole(below[0] if is_label else title) or title.text
            yield name, below if counts_on else section
    if "process" in reading.topics:
        yield site.name_of(reading), reading.content
    firsts = (x for x in reading.content if site.cues.pattern("step").match(x.text))
    # "Step by step" opens a sentence, and no process.
    for first in islice((x for x in firsts if x.words == 2 or _numbered(x, site)), 1):
        above = [x.text for x in _titles_above(first, reading) if x.level]
        yield "".join(above[:1]), reading.lines[first.index :][:60]


def _titles_above(line: Line, reading: Reading) -> list[Line]:
    """The titles just above a line, the nearest first."""
    above = reading.lines[max(0, line.index - _TITLE_REACH) : line.index]
    return [x for x in reversed(above) if x.is_title and x.box.zone == "main" and not x.is_link]


def _page_title(line: Line, reading: Reading) -> list[Line]:
    """The page's main heading, if no other heading stands between it and the line."""
    headings = [x for x in reading.content if x.level and x.index < line.index]
    return [x for x in headings[-1:] if x.level == 1]


def _numbered_sections(reading: Reading, site: Site) -> Iterator[tuple[str, list[Line]]]:
    """Numbered lines anywhere on a page, under a title that hints at a process."""
    cues = site.cues
    for first in _first_steps(reading, site):
        titles = _titles_above(first, reading) or _page_title(first, reading)
        if not titles:
            continue
        above = reading.lines[max(0, first.index - _TITLE_REACH) : first.index]
        # A small label above the heading, or a lead-in below it, may be what names them.
        labels = [x for x in above if x.words <= _LABEL_WORDS or x.text.endswith((":", "："))]
        hints = [titles[0], *(x for x in labels if not cues.starts("how_to", x.text))]
        # Under a long headline, "How to ..." is advice to the reader.
        is_article = any(x.level == 1 and x.words > _HEADLINE_WORDS for x in reading.content)
        is_main = reading.topics or (site.is_in_menu(reading.page) and not is_article)
        is_hinted = is_main and any(cues.contains("steps_title", x.text) for x in hints)
        is_named = any(cues.contains("process_title", x.text) for x in (titles[0], *above))
        if is_named or is_hinted or cues.pattern("step").match(first.text):
            yield reading.whole(titles[0]) or titles[0].text, reading.lines[first.index :][:60]


def _is_article(reading: Reading, site: Site) -> bool:
    """Tell whether a page stands apart or has a headline, so that its lists may be advice."""
    name = site.name_of(reading)
    is_own = site.is_site_name_in(name) or site.cues.contains("process_title", name)
    return site.is_side_page(reading) or (word_count(name) > _LABEL_WORDS and not is_own)


def _sections(site: Site) -> Iterator[tuple[Reading, str, list[Line]]]:
    """The parts of pages that may hold steps, those on the company as a whole first."""
    main = site.about("process", "home", "about", "services")
    yield from ((x, *found) for x in main for found in _titled_sections(x, site))
    yield from ((x, *found) for x in main for found in _numbered_sections(x, site))
    # A page on the way of working is quoted rather than the steps of one service.
    if not site.about("process"):
        others = (x for x in site.pages if not (x.topics or _is_article(x, site)))
        yield from ((x, *found) for x in others for found in _numbered_sections(x, site))
        for x in site.about("pricing", "contact"):
            yield from ((x, *found) for found in _titled_sections(x, site))
            yield from ((x, *found) for found in _numbered_sections(x, site))


def _processes(site: Site) -> Iterator[list[Fact]]:
    for reading, title, section in _sections(site):
        steps, count = _steps(section, reading, site), _COUNT.search(title)
        if steps and title == steps[0].title.text:
            title = ""
        if site.cues.contains("not_steps", title):
            continue
        if 1 < len(steps) <= _MOST_STEPS and not (count and int(count[0]) > len(steps)):
            # On a page about one thing, they are the steps of that thing.
            page = "" if reading.topics else site.name_of(reading)
            page = "" if site.home and page == site.home.title else page
            names = page * (fold(page) not in fold(title)), title
            group = " — ".join(filter(None, names)).rstrip(":：")
            facts = [_fact(step, group, reading, site) for step in steps]
            facts = [x for x in facts if not x.subject.startswith(("※", "*"))]  # a footnote
            if 2 * sum(not x.subject for x in facts) > len(facts):
                # Among steps that are told in sentences, a short sentence is no name.
                facts = [x if x.value else replace(x, subject="", value=x.subject) for x in facts]
            # The tabs of a form or a calculator are numbered too, and have a word each.
            is_form = all(word_count(x.subject) == 1 and not x.value for x in facts)
            if not is_form or site.cues.contains("process_title", title):
                yield facts


def _are_services(steps: list[Fact], names: set[str], site: Site) -> bool:
    """Tell whether the steps are the services' numbered cards, with no title of a process."""
    is_titled = site.cues.contains("process_title", steps[0].group)
    return not is_titled and all(fold(step.subject) in names for step in steps)


def find_process(site: Site, services: Iterable[str] = ()) -> list[Fact]:
    """Find the steps, under the site's title for them: the first that are explained, or any."""
    names = set(map(fold, services))
    found = [x for x in _processes(site) if x and not _are_services(x, names, site)]
    return min(found, key=lambda steps: not all(step.value for step in steps), default=[])
