"""Selects the lines in which a site gives its own contacts, and names the branches among them."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise, takewhile
from urllib.parse import unquote

from kbcrawler.company.facts import Fact, Kind, Rank
from kbcrawler.company.finders.ties import has_name, is_others, is_tied
from kbcrawler.company.reading.outline import is_testimonial, marked, titled
from kbcrawler.company.reading.page import Reading
from kbcrawler.company.reading.site import Site
from kbcrawler.content.opening_hours import find_clock_ranges, has_times
from kbcrawler.html.layout import Line
from kbcrawler.text.addresses import find_postal_addresses
from kbcrawler.text.contacts import find_emails, find_phones, is_whole_phone, phone_key
from kbcrawler.text.lexicon import Lexicon
from kbcrawler.text.normalize import digits, fold

# So many lines after a title such as "Supervisory authority" are that party's.
_OTHER_PARTY_LINES = 8
_CHROME = ("menu", "footer", "aside")
# In lines: the start and the end of a home page that marks no header or footer.
_UNMARKED_HEADER, _UNMARKED_FOOTER = 8, 25
# In lines: a section titled "Contact", a value under its label, and one branch's contacts.
_SECTION_LINES, _VALUE_LINES, _BRANCH_LINES = 40, 3, 12
# In words: a line such as "Contact our office", or a phone number with its label.
_TITLE_WORDS = 5
# How many lines above a person's contact the name may stand, and its most words.
_CARD_LINES, _NAME_WORDS = 30, 6
# The lists of labels. "E-mail address" and "Office hours" go by the earlier of their two lists.
_LABELS = ("email_label", "hours", "phone", "address")
_EMOJI = {
    "email_label": "✉📧📩📨",
    "hours": "⏰⌚🕐🕑🕒🕓🕔🕕🕖🕗🕘🕙🕚🕛",
    "phone": "📞☎☏✆📱📲",
    "address": "📍📌🏠🏢🗺",
    "fax": "📠",
}
_PICTURE = "[\u2190-\u21ff\u2300-\u23ff\u2600-\u27bf\u2b00-\u2bff\ufe0f\U0001f000-\U0001faff ]"
_PICTURES = re.compile(f"^{_PICTURE}+|(?<!{_PICTURE}){_PICTURE}+$")
_NUMBERED_LABEL = re.compile(r"0\d ([^\W\d]+) ")
# With its country's code or a trunk prefix, a number needs no label.
_WHOLE_PHONE = re.compile(r"(?:\+\d|0)(?:[ ().-]{0,2}\d){9,13}")
_ENDS_IN_CODE = re.compile(r"(?:\+|\b00) ?\d{1,3}\)? $")
_ENDS_IN_NUMBER = re.compile(r"[^\W\d]{3},? [1-9]\d{2,4}$")
NOT_A_NAME = re.compile(r"[@?!？！。\d]")
_BARE_GAP = re.compile(r"\w [\w(+]")
MAP_LINK = re.compile(r"maps\.(?:google|app|apple)\.|/maps[/?]|openstreetmap|2gis\.")
# The contacts on these pages are those of the people that they tell of.
_ABOUT_OTHERS = {"clients", "cases", "team"}


@dataclass(frozen=True)
class Place:
    """The lines of a page that speak for the company."""

    reading: Reading
    lines: list[Line]
    rank: Rank
    company: str


def is_label(text: str, cues: Lexicon) -> bool:
    """Tell whether a text only announces a contact, as "Phone" or "Our address" does."""
    for name in (*_LABELS, "contact", "fax", "phone_filler", "page_name_filler"):
        text = cues.without(name, text)
    return not text


def is_address_heading(line: Line, cues: Lexicon) -> bool:
    """Tell whether a line is a heading such as "Address" or "Address 2"."""
    return bool(line.level) and cues.equals("address", re.sub(r" \d\d?:?$", "", line.text))


def without_emoji(text: str) -> str:
    """Return the text without the emoji and arrows at its ends."""
    return _PICTURES.sub("", text)


def unadorned(line: Line, cues: Lexicon) -> str:
    """Return a line's text without emoji, and with "Hours: " for a card's "03 Hours"."""
    text = without_emoji(line.text)
    card = _NUMBERED_LABEL.match(text)
    return f"{card[1]}: {text[card.end() :]}" if card and is_label(card[1], cues) else text


def with_links_parted(text: str, line: Line, bar: str) -> str:
    """Set a bar between a line's text and each link in it that is a contact of its own.

    Styles often stack such links, so that a phone's digits would run into a house number.
    """
    # Tags alone may part a street's number from a phone.
    street, rest = line.first_part, text.removeprefix(f"{line.first_part} ")
    if _ENDS_IN_NUMBER.search(street) and any(
        not x.start() and is_whole_phone(x[0]) for x in find_phones(rest)
    ):
        text = f"{street}{bar}{rest}"
    for link in line.links:
        dialled = digits(unquote(link.href)) if link.href.startswith("tel:") else ""
        start = text.find(link.text)
        end = start + len(link.text)
        is_phone = is_whole_phone(link.text) and phone_key(link.text) in dialled
        if start < 0 or not (is_phone or MAP_LINK.search(link.href)):
            continue
        # The country's code may stand before the link.
        is_continued = is_phone and _ENDS_IN_CODE.search(text[:start])
        for gap in (end,) if is_continued else (end, start - 1):
            if gap > 0 and _BARE_GAP.match(text, gap - 1):
                text = f"{text[:gap]}{bar}{text[gap + 1 :]}"
    return text


def own_label(line: Line, cues: Lexicon) -> tuple[str, str]:
    """Return the list that a line's label, emoji or icon belongs to, or "", and the rest of it."""
    text = unadorned(line, cues)
    before, *after = re.split(" ?[:：] ?", text, maxsplit=1)
    for label in map(without_emoji, (before, line.lead, line.first_part)):
        if label[1:] and text.startswith(label) and len(label.split()) <= _TITLE_WORDS:
            kind = next((name for name in _LABELS if cues.contains(name, label)), "")
            has_colon = bool(after) and label == before and not digits(label)
            if kind and (has_colon or is_label(label, cues)):
                return kind, text[len(label) :].lstrip(" :：-–|")
    drawn = (name for name, signs in _EMOJI.items() if line.text[0] in signs)
    return next(drawn, line.icon), text


def announced(line: Line, reading: Reading, cues: Lexicon) -> str:
    """Return the list of the label or icon that stands in a line, or alone on the line above."""
    above, rest = own_label(reading.lines[line.index - 1], cues) if line.index else ("", "")
    return own_label(line, cues)[0] or ("" if rest else above)


def heading_of_card(line: Line, reading: Reading, cues: Lexicon) -> str:
    """Return the heading above a line if an address stands between them, as on a branch's card."""
    above = reading.lines[max(0, line.index - _BRANCH_LINES) : line.index]
    title = next((x for x in reversed(above) if x.is_title and not is_label(x.text, cues)), None)
    card = reading.lines[title.index + 1 : line.index] if title else []
    has_address = find_postal_addresses("\n".join(x.text for x in card), cues)
    return title.text if title and has_address and not any(x.is_prose for x in card) else ""


def card_name(line: Line, reading: Reading, site: Site) -> str:
    """Return the heading above a line if it is short, and no page's or topic's name."""
    above = reversed(reading.lines[max(0, line.index - _CARD_LINES) : line.index])
    headings = (x for x in above if x.level and not site.is_name_of("contact", x.text))
    titles = (x for x in headings if not is_label(x.text, site.cues))
    title = next(titles, None)
    if title and title.text.endswith((":", "：")):  # it names a field, and a higher one the card
        higher = (x for x in reversed(reading.lines[: title.index]) if 0 < x.level < title.level)
        title = next(higher, None)
    if not title or title.words > _NAME_WORDS:
        return ""
    is_speech = any(site.cues.contains(x, title.text) for x in ("first_person", "call_to_action"))
    is_other = is_speech or NOT_A_NAME.search(title.text) or site.topics_of_name(title.text)
    return "" if is_other else title.text


def branch_of(line: Line, reading: Reading, addresses: list[Fact]) -> str:
    """Return the name of the branch whose contacts the line is among, if there are branches."""
    names = {fact.subject for fact in addresses}
    above = reading.lines[max(0, line.index - _BRANCH_LINES) : line.index]
    near = [x for x in reversed(above) if x.box.zone == line.box.zone]
    # A legal notice's heading tells its address from another, and is no branch.
    near = [x for x in near if not (x.level == 1 and "imprint" in reading.topics)]
    name = next((x for x in near if x.text.rstrip(":： ") in names), None)
    # "Postal address" and "Phone" in one style are two fields, and the first names no branch.
    between = near[: near.index(name)] if name else []
    is_marked = name and (name.is_title or name.is_link)
    is_field = name and is_marked and any(x.style == name.style for x in between)
    return name.text.rstrip(":： ") if name and not is_field else ""


def _before_credit(line: Line, site: Site) -> Line | None:
    """A footer's one line may give the company's contacts, and then its designer's."""
    parts = re.split(r" [|·•] ", line.text)
    text = " | ".join(takewhile(lambda part: not site.cues.contains("third_party", part), parts))
    return replace(line, text=text, links=[]) if text and parts[1:] else None


def _directories(lines: list[Line], cues: Lexicon, company: str) -> Iterator[Line]:
    """Yield each later section of a footer that lists other organisations' addresses.

    Its heading and a sentence explain the list, and neither says that these are "our" places.
    """
    has_own = False
    footer = [line for line in lines if line.box.zone == "footer"]
    starts = [n for n, line in enumerate(footer) if line.level or not n]
    for start, end in pairwise([*starts, len(footer)]):
        section = footer[start:end]
        addresses = find_postal_addresses("\n".join(x.text for x in section), cues)
        if has_own and addresses[1:] and any(x.is_prose for x in section[1:2]):
            title, intro = section[0].text, f"{section[0].text} {section[1].text}"
            is_own = any(cues.contains(x, title) for x in ("address", "contact", "places"))
            if not (is_own or cues.contains("we", intro) or is_tied(intro, company)):
                # A neighbour's name may start as the company's does, with that of their town.
                yield from takewhile(lambda x: not has_name(x.text, company), section)
        has_own |= bool(addresses)


def _is_street(text: str, cues: Lexicon) -> bool:
    """Tell whether a text has another party's word only in a street's name, as "Bank Row" does."""
    words = fold(text).split()
    following = ("".join(words[end : end + 1]) for _, end in cues.spans("third_party", text))
    return ":" not in text and all(cues.equals("street", word) for word in following)


def _own_contacts(lines: list[Line], company: str) -> set[int]:
    """Return where a phone stands right above an e-mail address at the company's domain."""
    return {
        above.index
        for above, line in pairwise(lines)
        if above.index + 1 == line.index
        if any(has_name(x[0].partition("@")[2], company) for x in find_emails(line.text))
        if above.words <= _TITLE_WORDS and find_phones(above.text)
    }


def own_lines(lines: list[Line], site: Site, company: str) -> list[Line]:
    """Return the lines less those about a regulator, a bank, a partner or the site's designer."""
    cues, kept = site.cues, []
    others_until = -1
    listed = set(_directories(lines, cues, company))
    lines = [x for x in lines if x not in listed]
    own_contacts = _own_contacts(lines, company)
    for line in lines:
        is_other = is_others(line.text, company, cues) and not _is_street(line.text, cues)
        if is_other and line.index > others_until and (own := _before_credit(line, site)):
            kept.append(own)
        if is_other:
            introduces = line.is_title or line.text.endswith(":") or line.box.zone == "main"
            others_until = line.index + _OTHER_PARTY_LINES * introduces
        elif (
            line.level
            or (line.words <= _TITLE_WORDS and cues.contains("contact", line.text))
            or (line.index <= others_until and line.index in own_contacts)
        ):
            others_until = -1
        # Editors indent an address with the tag of a quotation.
        is_quoted = (line.is_prose or "@" in line.text) and is_testimonial(line)
        if line.index > others_until and line.role != "pre" and not is_quoted:
            kept.append(line)
    return kept


def _contact_blocks(reading: Reading, cues: Lexicon) -> Iterator[Line]:
    """Yield each address that has opening hours or a phone number right below it, and that line."""
    content = reading.content
    for n, below in enumerate(content):
        is_hours = find_clock_ranges(below.text)
        is_phone = below.words <= _TITLE_WORDS and find_phones(below.text)
        block = content[max(0, n - _VALUE_LINES + 1) : n] if is_hours or is_phone else []
        if find_postal_addresses("\n".join(line.text for line in block), cues):
            yield from (*block, below)


def _frame(reading: Reading, site: Site) -> list[Line]:
    """Return the header, the footer, sections titled "Contact" and labelled contacts."""
    framed = {line for line in reading.lines if line.repeated or line.box.zone in _CHROME}
    if site.is_manual:
        return [line for line in reading.lines if line.box.zone == "footer"]
    for cue in ("contact", "address", "hours"):
        for title, section in titled(reading, cue, site.cues):
            # An instruction that ends in a colon may say whom else to contact.
            if title.is_title or is_label(title.text, site.cues) or not title.text.endswith(":"):
                framed |= {title, *section[:_SECTION_LINES]}
    framed |= {
        line
        for section in marked(reading, "contact", site.cues)
        for line in section[:_SECTION_LINES]
    }
    for line in reading.content:
        kind, value = own_label(line, site.cues)
        label = line.text.removesuffix(value)
        is_hours = has_times(line.text) and site.cues.starts("hours", line.text)
        is_short = line.words <= _TITLE_WORDS and reading is site.home
        is_free = is_short and not reading.lines[line.index - 1].text.endswith(":")
        is_dialled = reading is site.home and any(x.href.startswith("tel:") for x in line.links)
        is_dialled &= any(site.cues.contains(x, line.text) for x in ("phone", "contact_call"))
        is_mapped = reading is site.home and any(MAP_LINK.search(x.href) for x in line.links)
        if is_dialled or is_mapped or line.box.tag == "address":
            framed.add(line)
        is_phone = site.cues.starts("phone", line.text) or _WHOLE_PHONE.fullmatch(line.text)
        if is_free and (find_emails(line.text) or is_phone):
            framed.add(line)
        # An icon may adorn anything, so it counts only on the home page and beside a contact.
        is_drawn = kind in ("phone", "email_label") and reading is site.home
        is_drawn = is_drawn and bool(find_phones(value) or find_emails(value))
        if is_drawn:
            framed.update(reading.lines[max(0, line.index - _VALUE_LINES) : line.index])
        is_labelled = fold(label)[1:] and kind and site.cues.equals(kind, label)
        if is_hours or is_drawn or is_labelled:
            framed.update(reading.lines[line.index : line.index + 1 + _VALUE_LINES])
    if reading is site.home or reading in site.about("about")[:1]:
        framed.update(_contact_blocks(reading, site.cues))
    if reading is site.home:
        has_footer = any(line.box.zone == "footer" for line in reading.lines)
        # A one-page site's last section is its contact page.
        tail = [] if has_footer and site.pages[1:] else reading.lines[-_UNMARKED_FOOTER:]
        framed |= {*reading.lines[:_UNMARKED_HEADER], *tail}
    return [line for line in reading.visible if line in framed]


def _publishers_part(reading: Reading, site: Site, company: str) -> list[Line]:
    """A legal notice gives the company first. Its later sections name many others."""
    kept: list[Line] = []
    is_given, is_own = False, True
    for line in reading.visible:
        if line.level and is_given:
            cued = any(
                site.cues.contains(cue, line.text) for cue in ("contact", "address", "phone")
            )
            is_own = cued or is_tied(line.text, company)
        if line.box.zone == "main" and not is_given:
            recent = "\n".join(x.text for x in (*kept[-2:], line) if x.box.zone == "main")
            is_given = bool(find_postal_addresses(recent, site.cues) or find_emails(line.text))
        if is_own or line.box.zone != "main" or line.repeated:
            kept.append(line)
    return kept


def _leave_out(lines: list[Line], reading: Reading, site: Site) -> None:
    text = "\n".join(line.text for line in lines)
    spans = {
        Kind.EMAIL: [found.span() for found in find_emails(text)],
        Kind.PHONE: [x.span() for x in find_phones(text) if x[0][0] in "+(0"],
        Kind.ADDRESS: find_postal_addresses(text, site.cues),
    }
    for kind, found in spans.items():
        for quote in (text[start:end] for start, end in found):
            fact = Fact(kind, quote.replace("\n", ", "), evidence=reading.cite(quote))
            site.sources.leave_out(fact, "another party's contact")


def _branch_lines(reading: Reading, site: Site) -> list[Line]:
    """Return the lines about branches, on a page of the menu that has no topic."""
    if reading.topics or site.is_manual or not site.is_in_menu(reading.page):
        return []
    cues = site.cues
    marks = [x for x in reading.content if x.box.tag == "address" or is_address_heading(x, cues)]
    if not marks:
        return _branch_cards(reading, site)
    # Such a page may also tell of other offices in the branch's town.
    return [
        line
        for line in _frame(reading, site)
        if line.box.zone != "main" or any(abs(line.index - x.index) <= _BRANCH_LINES for x in marks)
    ]


def _branch_cards(reading: Reading, site: Site) -> list[Line]:
    """Return each address with its phone or hours, on a page with a name such as "Our offices"."""
    is_named = any(site.cues.contains(x, site.name_of(reading)) for x in ("places", "address"))
    return list(dict.fromkeys(_contact_blocks(reading, site.cues))) if is_named else []


def contact_places(site: Site, company: str) -> Iterator[Place]:
    """Yield the places with the company's contacts, the most trusted first."""
    files = [page for page in site.pages if page.from_owner and page.page.kind != "faq"]
    branches = {page: lines for page in site.pages if (lines := _branch_lines(page, site))}
    usual = dict.fromkeys([*site.about("contact", "home", "imprint", "about"), *branches, *files])
    for reading in usual:
        is_whole = bool({"contact", "imprint"} & reading.topics)
        seen = lines = reading.visible if is_whole else _frame(reading, site)
        if is_whole and "contact" not in reading.topics:
            lines = _publishers_part(reading, site, company)
        elif reading in branches:
            seen = lines = branches[reading]
        lines = own_lines(lines, site, company)
        own = {line.index for line in lines}
        _leave_out([line for line in seen if line.index not in own], reading, site)
        yield Place(reading, lines, site.rank(reading, "contact"), company)


def fallback_places(site: Site, places: list[Place]) -> Iterator[Place]:
    """Yield the contact sections of the other pages, for a kind of contact that `places` lack."""
    read = {place.reading for place in places}
    for reading in site.pages if places and not site.is_manual else []:
        if reading not in read and not reading.topics & _ABOUT_OTHERS:
            lines = own_lines(_frame(reading, site), site, places[0].company)
            if "policy" in reading.topics:
                # The line that introduces another party is outside its labelled contacts.
                own = set(own_lines(reading.visible, site, places[0].company))
                lines = [line for line in lines if line in own or line.box.zone != "main"]
            yield replace(places[0], reading=reading, lines=lines, rank=Rank.PAGE)
