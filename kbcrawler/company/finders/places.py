"""Where a site gives its own contacts: its header and footer, and its contact page."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import takewhile

from kbcrawler.company.facts import Rank
from kbcrawler.company.reading.outline import is_testimonial, marked, titled
from kbcrawler.company.reading.page import Reading
from kbcrawler.company.reading.site import Site
from kbcrawler.html.layout import Line
from kbcrawler.text.normalize import fold

# So many lines after a title such as "Supervisory authority" are that party's.
_OTHER_PARTY_LINES = 8
_CHROME = ("menu", "footer", "aside")
_UNMARKED_HEADER, _UNMARKED_FOOTER = 8, 25


@dataclass(frozen=True)
class Place:
    """The lines of a page that speak for the company."""

    reading: Reading
    lines: list[Line]
    rank: Rank


def _before_credit(line: Line, site: Site) -> Line | None:
    """A footer's one line may give the company's contacts, and then its designer's."""
    parts = re.split(r" [|·•] ", line.text)
    text = " | ".join(takewhile(lambda part: not site.cues.contains("third_party", part), parts))
    return replace(line, text=text, links=[]) if text and parts[1:] else None


def own_lines(lines: list[Line], site: Site, company: str) -> list[Line]:
    """Without those about a regulator, a bank, a partner or the site's designer."""
    kept = []
    others_until = -1
    for line in lines:
        is_other = site.cues.contains("third_party", line.text) and fold(company) not in fold(
            line.text
        )
        if is_other and line.index > others_until and (own := _before_credit(line, site)):
            kept.append(own)
        if is_other:
            introduces = line.is_title or line.text.endswith(":") or line.box.zone == "main"
            others_until = line.index + _OTHER_PARTY_LINES * introduces
        elif line.level or site.cues.equals("contact", line.text):
            others_until = -1
        if line.index > others_until and line.role != "pre" and not is_testimonial(line):
            kept.append(line)
    return kept


def _frame(reading: Reading, site: Site) -> list[Line]:
    """The header, the footer and a section titled "Contact"."""
    framed = {line for line in reading.lines if line.repeated or line.box.zone in _CHROME}
    if site.is_manual:
        return [line for line in reading.lines if line.box.zone == "footer"]
    for cue in ("contact", "address", "hours"):
        for title, section in titled(reading, cue, site.cues):
            # An instruction that ends in a colon may say whom else to contact.
            rest = site.cues.without("phone_filler", site.cues.without(cue, title.text))
            if title.is_title or " " not in rest or not title.text.endswith(":"):
                framed |= {title, *section[:40]}
    framed |= {line for section in marked(reading, "contact", site.cues) for line in section[:40]}
    if reading is site.home:
        has_footer = any(line.box.zone == "footer" for line in reading.lines)
        # A one-page site's last section is its contact page.
        tail = [] if has_footer and site.pages[1:] else reading.lines[-_UNMARKED_FOOTER:]
        framed |= {*reading.lines[:_UNMARKED_HEADER], *tail}
    return [line for line in reading.visible if line in framed]


def _publishers_part(reading: Reading, site: Site, company: str) -> list[Line]:
    """A legal notice gives the company first. Its later sections name many others."""
    kept, is_given, is_own = [], False, True
    for line in reading.visible:
        if line.level and is_given:
            cued = any(
                site.cues.contains(cue, line.text) for cue in ("contact", "address", "phone")
            )
            is_own = cued or fold(company) in fold(line.text)
        is_given |= line.box.zone == "main" and bool(
            site.cues.pattern("postcode").search(line.text)
        )
        if is_own or line.box.zone != "main" or line.repeated:
            kept.append(line)
    return kept


def contact_places(site: Site, company: str) -> Iterator[Place]:
    files = [page for page in site.pages if page.from_owner and page.page.kind != "faq"]
    for reading in dict.fromkeys([*site.about("contact", "home", "imprint", "about"), *files]):
        if "contact" in reading.topics:
            lines = reading.visible
        elif "imprint" in reading.topics:
            lines = _publishers_part(reading, site, company)
        else:
            lines = _frame(reading, site)
        yield Place(reading, own_lines(lines, site, company), site.rank(reading, "contact"))
