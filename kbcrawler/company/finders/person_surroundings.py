"""Describes what stands around a name, in general signs that no one site's wording decides."""

from collections import Counter
from functools import cache
from math import log1p

from kbcrawler.company.finders.customers import STARS
from kbcrawler.company.finders.person_names import is_known_name, name_words, person_name
from kbcrawler.company.finders.person_signs import Mention, Signs
from kbcrawler.company.finders.person_wording import BREAK, COMPANY, NAME, Wording, read_wording
from kbcrawler.company.reading.outline import is_testimonial, marked, titled
from kbcrawler.company.reading.page import Reading
from kbcrawler.company.reading.site import Site
from kbcrawler.content.features import COPYRIGHT
from kbcrawler.html.layout import Line
from kbcrawler.text.contacts import find_emails, find_phones
from kbcrawler.text.money import has_money
from kbcrawler.text.normalize import fold, has_phrase

_TOPICS = ("home", "about", "team", "contact", "imprint", "policy", "services", "clients", "cases")
_NEAR_CUES = ("role", "in_charge", "serves_reader", "outsider", "we", "contact", "business")
# In characters: so much of a line is read, and so much on each side of a name.
_LINE_LENGTH, _SIDE_LENGTH = 300, 150
_NAME_WORDS = 5
# In lines.
_HEADING_REACH = 30
_NEIGHBOURS = {"above": -1, "below": 1, "two below": 2}


class Surroundings:
    """Gives the mentions on one site the signs of their page, their line and its neighbours."""

    def __init__(self, site: Site, company: str, mentions: list[Mention]) -> None:
        self.site, self.cues, self.company = site, site.cues, fold(company)
        self.name = company
        self._listed = {x.spot.line: x.fact.subject for x in mentions if x.is_listed}
        self._line_signs = cache(self._read_line)
        self._layout = cache(self._read_layout)

    def signs(self, mention: Mention) -> Signs:
        """Return the signs of a mention's surroundings."""
        name, reading, line = mention.fact.subject, mention.spot.reading, mention.spot.line
        signs: Signs = {f"{topic} page": topic in reading.topics for topic in _TOPICS}
        signs |= {
            "page with no topic": not reading.topics,
            "page in the menu": self.site.is_in_menu(reading.page),
            "in the page's title": has_phrase(fold(reading.title), fold(name)),
            "outside the text": line is None,
            "listed": mention.is_listed,
            "has a role": bool(mention.fact.value),
        }
        signs |= self._side_signs(*_sides(mention))
        return signs | (self._place_signs(name, line, reading) if line else {})

    def wording(self, mention: Mention) -> Wording:
        """Read the text before and after a name, with marks for other names and for the company."""
        spot, line = mention.spot, mention.spot.line
        before, after = _sides(mention)
        others = [] if mention.is_listed else [x.fact.subject for x in mention.peers]
        if line:
            # The spot may be one sentence of its line.
            head, _, tail = line.text.partition(spot.text)
            near = spot.reading.lines[max(0, line.index - 1) : line.index + 3]
            near = [x for x in near if x.box.zone == line.box.zone]
            above = [x.text[-_SIDE_LENGTH:] for x in near if x.index < line.index]
            # Every name in a list is read with the list's heading.
            if any(x in self._listed for x in near if x.index < line.index):
                above[:0] = self._heading(line, spot.reading)
            below = (x.text[:_SIDE_LENGTH] for x in near if x.index > line.index)
            before, after = BREAK.join([*above, head + before]), BREAK.join([after + tail, *below])
            others += [self._listed[x] for x in near if x in self._listed]
        before, after = before[-_SIDE_LENGTH:], after[:_SIDE_LENGTH]
        for text, mark in ({self.name: COMPANY} | dict.fromkeys(others, NAME)).items():
            if text:
                before, after = before.replace(text, mark), after.replace(text, mark)
        return read_wording(before, after, self.cues)

    def _heading(self, line: Line, reading: Reading) -> list[str]:
        """Return the text of the nearest heading above that is no name, if there is one."""
        above = reading.lines[max(0, line.index - _HEADING_REACH) : line.index]
        headings = (x for x in above if x.level and x.box.zone == line.box.zone)
        return [x.text for x in headings if x not in self._listed][-1:]

    def _side_signs(self, before: str, after: str) -> Signs:
        """Return what touches the name, and how near each kind of cue word comes."""
        count, last = len(fold(before).split()), "".join(before.split()[-1:])
        signs: Signs = {
            "starts the text": not count,
            "ends the text": not fold(after),
            "starts a sentence": last.endswith((".", "!", "?", "。")),
            "after a dash": last.endswith(("-", "–", "—", "~")),
            "after a colon": last.endswith((":", "：")),
            "after a comma": last.endswith(","),
            "after a capital": last.istitle() and last.isalpha(),
            "before a comma": after.startswith(","),
            "possessive": after.startswith(("'s", "’s")),
            "before a capital": after[:1] == " " and after[1:2].isupper(),
            "before lower case": after[:1] == " " and after[1:2].islower(),
        }
        for cue in _NEAR_CUES:
            for _, end in self.cues.spans(cue, before)[-1:]:
                signs[f"{cue} word before"] = (1 + count - end) ** -0.5
            for start, _ in self.cues.spans(cue, after)[:1]:
                signs[f"{cue} word after"] = (1 + start) ** -0.5
        return signs

    def _place_signs(self, name: str, line: Line, reading: Reading) -> Signs:
        sections, looks, pictured = self._layout(reading)
        below = " ".join(x.text[:_LINE_LENGTH] for x in _below(line, reading))
        rest = f"{line.text.partition(name)[2]} {below}"
        signs: Signs = {section: line in lines for section, lines in sections.items()}
        signs |= self._line_signs(line) | {
            "lines of its look": log1p(looks[line.style, line.box.depth]) / 3,
            "below a picture": not pictured.isdisjoint((line.index - 1, line.index)),
            "in the frame": line.box.zone != "main",
            "on every page": line.repeated,
            "in a heading": bool(line.level),
            "in the main heading": line.level == 1,
            "in a list": line.role == "li",
            "in a table": bool(line.box.cell),
            "in bold": name in line.lead,
            "named again": any(x in rest for x in name_words(name, self.cues)[:1]),
        }
        for side, step in _NEIGHBOURS.items():
            index = line.index + step
            for other in reading.lines[max(0, index) : index + 1]:
                # The menu's last entry says nothing of the page's first line.
                if other.box.zone == line.box.zone:
                    signs |= {f"{side}: {x}": y for x, y in self._line_signs(other).items()}
                    signs[f"{side}: same look"] = other.style == line.style
        return signs

    def _read_line(self, line: Line) -> Signs:
        cues, text = self.cues, line.text[:_LINE_LENGTH]
        is_name = line.words <= _NAME_WORDS and bool(person_name(text, cues))
        return {
            "title": line.is_title,
            "prose": line.is_prose,
            "words": log1p(line.words) / 3,
            "link": line.is_link,
            "quotation": is_testimonial(line),
            "contact detail": bool(find_emails(text) or find_phones(text)),
            "sum": has_money(text),
            "digits": any(map(str.isdigit, text)),
            "stars": bool(STARS.search(text)),
            "exclamation": "!" in text or "！" in text,
            "job title": cues.contains("role", text),
            "invitation": cues.contains("serves_reader", text),
            "we": cues.contains("we", text),
            "I": cues.contains("singular", text),
            "he or she": bool(cues.pattern("third_person").search(text)),
            "the company": has_phrase(fold(text), self.company),
            "legal form": cues.contains("legal_form", text),
            "copyright": bool(COPYRIGHT.search(text)),
            "a name": is_name and is_known_name(text, cues),
        }

    def _read_layout(
        self, reading: Reading
    ) -> tuple[dict[str, set[Line]], Counter[object], set[int]]:
        """Return a page's sections, how many lines have each look, and where its pictures are."""
        sections = {
            "titled as a team": [x for _, x in titled(reading, "team_title", self.cues)],
            "marked as a team": marked(reading, "team", self.cues),
            "marked as about us": marked(reading, "about", self.cues),
        }
        return (
            {name: {line for x in found for line in x} for name, found in sections.items()},
            Counter((line.style, line.box.depth) for line in reading.lines),
            {image.index for image in reading.images},
        )


def _sides(mention: Mention) -> tuple[str, str]:
    before, _, after = mention.spot.text.partition(mention.fact.subject)
    return before[-_SIDE_LENGTH:], after[:_SIDE_LENGTH]


def _below(line: Line, reading: Reading) -> list[Line]:
    return reading.lines[line.index + 1 : line.index + 3]
