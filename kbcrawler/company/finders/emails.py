"""Finds the company's own e-mail addresses."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from difflib import SequenceMatcher
from itertools import chain, islice
from urllib.parse import unquote

from rapidfuzz.distance import LCSseq, Levenshtein

from kbcrawler.company.facts import Fact, Kind, Rank
from kbcrawler.company.finders.places import (
    Place,
    card_name,
    fallback_places,
    is_label,
    own_lines,
    without_emoji,
)
from kbcrawler.company.finders.samples import PLACEHOLDER_EMAIL, sample_lines
from kbcrawler.company.finders.structured_data import contact_values
from kbcrawler.company.finders.ties import (
    contact_keys,
    doubt_if_untied,
    has_name,
    is_beside,
    is_credit,
    is_named_beside,
    is_tied,
    own_names,
)
from kbcrawler.company.reading.page import Reading
from kbcrawler.company.reading.site import Site
from kbcrawler.company.reading.urls import host_of
from kbcrawler.content.media_types import HTML
from kbcrawler.html.layout import Line
from kbcrawler.text.contacts import EMAIL, undisguise_emails
from kbcrawler.text.lexicon import Lexicon
from kbcrawler.text.normalize import fold, strip_accents
from kbcrawler.text.words import is_stop_word, word_count

MAX_EMAILS = 20
# A longer name of a page is a slogan, and does not say what an address is for.
_LABEL_WORDS = 4
# So many pages are searched for further addresses.
_MOST_SCANNED = 200
# In lines: how far above a person's address the name may stand.
_CARD_LINES = 4
# In letters: how far a mistyped domain is from the right one.
_MOST_SLIPS = 2
# A mailbox that is named for a page shares the start of a word with it, of so many letters.
_STEM_LETTERS = 5
# In words: "site by", a name, and "e-mail" before an address.
_CREDIT_WORDS = 8
_SAMPLE = "a theme's sample text"
_TELLING_OF_OTHERS = {"policy", "imprint", "clients", "cases"}
_NO_HOLDER = ("email_label", "contact_call", "call_to_action", "first_person")
_NOT_A_NAME = re.compile(r"[\d@:?!]")
_RESERVED = re.compile(r"(?i)@example\.(?:com|org|net)$")
_NOT_A_DOMAIN = re.compile(r"(?i)\.(?:png|jpe?g|gif|svg|webp|\w*\d\w*|\w)$")
_FREE_MAIL = re.compile(
    r"(?:gmail|googlemail|outlook|hotmail|live|yahoo|icloud|aol|proton|protonmail|gmx|web|t-online"
    r"|posteo|yandex|ya|mail|bk|list|inbox|rambler|orange|wanadoo|free|sfr|laposte|libero"
    r"|virgilio|alice|tiscali|sapo|uol|bol|terra|telefonica|ziggo|kpnmail|telenet"
    r"|qq|163|126|sina|foxmail)\.[a-z.]{2,6}"
)


def _domain(email: str) -> str:
    return email.rpartition("@")[2].lower()


def _corrects(domain: str, other: str, company: str) -> bool:
    """Tell whether a domain is another but for a slip, and spells the company's name better."""
    right, wrong = (LCSseq.similarity(fold(company), x) for x in (domain, other))
    return Levenshtein.distance(domain, other) <= _MOST_SLIPS and right > wrong


def _doubt_if_slip(fact: Fact, domains: set[str], company: str) -> Fact:
    is_wrong = any(_corrects(x, _domain(fact.value), company) for x in domains)
    return fact.doubted("its domain looks misspelt") if is_wrong else fact


def is_foreign_email(email: str, company: str) -> bool:
    """Tell whether an address is at the domain of another organisation."""
    domain = _domain(email)
    is_named = any(len(word) > 3 and word in domain for word in fold(company).split())
    return not (is_named or is_tied(domain, company) or _FREE_MAIL.fullmatch(domain))


def _found(reading: Reading, lines: list[Line]) -> Iterator[tuple[str, str, Line | None]]:
    """Yield each address, its quote, and its line if it is shown. Text outranks its link."""
    for line in lines:
        shown = EMAIL.findall(undisguise_emails(line.text))
        yield from ((email, line.text, line) for email in shown)
    wanted = {link for line in lines for link in line.links}
    beside = {line.index for line in lines}
    for link in reading.links:
        is_shown = EMAIL.search(undisguise_emails(link.text))
        is_mail = link.href.lower().startswith("mailto:") and not is_shown
        is_icon = not link.text and (link.index in beside or link.box.zone in ("menu", "footer"))
        if is_mail and (is_icon or link in wanted):
            for email in EMAIL.findall(unquote(link.href[7:]).partition("?")[0])[:1]:
                # A line break may cut a long address in two.
                is_cut = "@" in link.text and email.lower().startswith(link.text.lower())
                quote = link.href.partition("?")[0]
                yield email, quote, reading.lines[link.index] if is_cut else None


def _usable(email: str) -> bool:
    return not any(x.search(email) for x in (PLACEHOLDER_EMAIL, _RESERVED, _NOT_A_DOMAIN))


def _is_credited(email: str, quote: str, place: Place, site: Site) -> bool:
    """Tell whether an address is that of someone whom a credit names."""
    # "Website:" before an e-mail address says who made it.
    if site.cues.equals("website", quote.partition(email)[0]):
        return not is_tied(email, *own_names(site, place.company))
    reading = place.reading
    links = (x for x in reading.links if not x.text and x.href.partition("?")[0] == quote)
    beside = (x.text for link in links for x in reading.lines[link.index : link.index + 1])
    words = [word for x in beside if is_credit(x, site.cues) for word in x.split() if word[3:]]
    # A line that names the company as well is not left out as a whole.
    lead = " ".join(quote.partition(email)[0].split()[-_CREDIT_WORDS:])
    words += [x for x in lead.split() if x[3:]] if site.cues.contains("third_party", lead) else []
    return is_tied(email, *words) and not is_tied(email, *own_names(site, place.company))


def _in_places(site: Site, places: list[Place]) -> Iterator[Fact]:
    """No visitor proofreads a link or JSON-LD, so beside a shown address their domain must fit."""
    found = [(*entry, place) for place in places for entry in _found(place.reading, place.lines)]
    found += [
        (email, value, None, replace(place, rank=Rank.PAGE))
        for place in places
        for value in contact_values(place.reading, "email")
        for email in EMAIL.findall(value)
    ]
    shown = {_domain(email) for email, _, line, _ in found if line and _usable(email)}
    for email, quote, line, place in found:
        is_named = _FREE_MAIL.fullmatch(_domain(email)) and is_tied(email, place.company)
        if line or not shown or _domain(email) in shown or is_named:
            name = _holder(email, line, place.reading, site, place.company)
            evidence = place.reading.cite(quote, name)
            fact = Fact(Kind.EMAIL, email, name, evidence=evidence, rank=place.rank)
            is_credited = _is_credited(email, quote, place, site)
            yield fact.doubted("it may be the web designer's") if is_credited else fact


def _unread_pages(site: Site, known: set[str]) -> Iterator[Reading]:
    """Read each further page, such as that for the press, whose text has a new address."""
    read = {reading.url for reading in site.pages}
    for page in islice(site.every_page(), _MOST_SCANNED):
        if page.url in read or page.kind in ("docs", "post") or page.media_type != HTML:
            continue
        text = site.version.markdown(page)
        new = set(EMAIL.findall(text.lower())) - known if "@" in text else set()
        if new and "post" not in site.topics(page):
            known = known | new
            yield site.open(page)


def _elsewhere(
    pages: Iterable[Reading], site: Site, company: str, domains: set[str], known: set[str]
) -> list[Fact]:
    """On other pages an address counts by its domain, and is labelled with its person or page."""
    own_ones, unclaimed = [], []
    for reading in [] if site.is_manual else pages:
        icons = {x.index for x in reading.links if not x.text and x.href.startswith("mailto:")}
        lines = [x for x in reading.visible if x.box.zone in ("main", "aside") and not x.repeated]
        lines = [x for x in lines if "@" in x.text or x.links or x.index in icons]
        own = set(own_lines(lines, site, company))
        # Another party that is named further up does not own an address at the company's domain.
        lines = [x for x in lines if x in own or own_lines([x], site, company)]
        for email, quote, line in _found(reading, lines):
            domain = _domain(email)
            is_own = any(f".{domain}".endswith(f".{x}") for x in domains)
            if not (is_own or line is None or line in own) or _is_example(email, quote, site.cues):
                continue
            is_own |= any(_corrects(domain, x, company) for x in domains)
            is_own |= line is not None and _spells(domain, company)
            is_own |= not domains - {host_of(reading.url)} and is_tied(
                domain.split(".")[0], company
            )
            is_free = bool(_FREE_MAIL.fullmatch(domain))
            is_invited = line is not None and site.cues.contains("contact_call", line.text)
            label = _holder(email, line, reading, site, company)
            label = label or _purpose(email, reading, site, company)
            fact = Fact(Kind.EMAIL, email, label, evidence=reading.cite(quote, label))
            if is_own or (is_free and is_tied(email, company)):
                own_ones.append(fact)
            elif is_free and (member := _member(email, quote, line, reading, site, company)):
                own_ones.append(replace(fact, subject=member, evidence=reading.cite(quote, member)))
            elif is_free and is_invited and (not known or is_named_beside(fact, site, company)):
                own_ones.append(doubt_if_untied(fact, site, company))
            elif line and not known and _is_offered(line, reading, site):
                # With no other address, the domain that is the company's is not known.
                is_named = is_named_beside(fact, site, company)
                own_ones += [fact] * (is_named or site.cues.contains("the_company", line.text))
            elif line and not known and not reading.topics & _TELLING_OF_OTHERS:
                unclaimed += [] if _is_named_for_another(email, line, company) else [fact]
    # Several domains are those of a directory.
    return own_ones or (unclaimed if len({_domain(x.value) for x in unclaimed}) == 1 else [])


def _member(
    email: str, quote: str, line: Line | None, reading: Reading, site: Site, company: str
) -> str:
    """Return the name of the team's member on whose card an address stands, if it is named so."""
    if "team" not in reading.topics | site.folder_topics(reading.page):
        return ""
    linked = (x for x in reading.lines if any(y.href.partition("?")[0] == quote for y in x.links))
    line = line or next(linked, None)
    name = card_name(line, reading, site) if line else ""
    is_named = any(x in fold(email.partition("@")[0]) for x in fold(name).split() if x[3:])
    return name if is_named else _holder(email, line, reading, site, company)


def _spells(domain: str, company: str) -> bool:
    """Tell whether a domain is the company's name and little else."""
    name = domain.partition(".")[0]
    return has_name(name, company) and len(name) <= len(company)


def _is_example(email: str, quote: str, cues: Lexicon) -> bool:
    """Tell whether the words before an address say that it only shows how to write one."""
    return cues.contains("example", " ".join(quote.partition(email)[0].split()[-2:]))


def _is_named_for_another(email: str, line: Line, company: str) -> bool:
    """Tell whether the domain starts with a name that the line has and the company's lacks."""
    names = (fold(x) for x in EMAIL.sub(" ", line.text).split() if x[3:] and x[0].isupper())
    return any(x and _domain(email).startswith(x) and x not in fold(company) for x in names)


def _purpose(email: str, reading: Reading, site: Site, company: str) -> str:
    """Return a page's name if the address is for its topic, and does not merely stand there."""
    name, mailbox = site.name_of(reading).rstrip("."), fold(email.partition("@")[0])
    stems = (word[:_STEM_LETTERS] for word in fold(strip_accents(name)).split() if word[3:])
    is_for = reading.topics & {"careers", "policy"} or any(stem in mailbox for stem in stems)
    is_general = reading.topics & {"home", "about", "team", "faq", "contact"}
    is_slogan = word_count(name) > _LABEL_WORDS or is_tied(name, company)
    return name if is_for and not (is_general or is_slogan) else ""


def _is_offered(line: Line, reading: Reading, site: Site) -> bool:
    """Tell whether an address is labelled or invites mail, on a page about the company itself."""
    is_own_page = reading.topics & {"home", "about", "team", "faq", "policy"}
    cued = (
        site.cues.contains(x, line.text) for x in ("email_label", "contact_call", "the_company")
    )
    return bool(is_own_page) and any(cued)


def _holder(email: str, line: Line | None, reading: Reading, site: Site, company: str) -> str:
    """Return the name of the person or the department whose mailbox it is, if it stands near."""
    if line is None:
        return ""
    mailbox = fold(email.partition("@")[0])
    label = without_emoji(line.text.partition(email)[0]) if email in line.text else ""
    near = reading.lines[max(0, line.index - _CARD_LINES) : line.index]
    near = [*reversed(near), *(x for x in reading.titles if x.level == 1)]
    for name in (label.strip(" :：-–|("), *(x.text for x in near if x.level or not x.is_link)):
        words = strip_accents(fold(name)).split()
        if not 0 < len(words) <= _LABEL_WORDS or _NOT_A_NAME.search(name) or not name[0].isupper():
            continue
        is_initials = len(words) > 1 and mailbox == "".join(word[0] for word in words)
        named = [x for x in words if x in mailbox.split() or (x[3:] and 0 <= mailbox.find(x) <= 2)]
        is_named = len(words) > 1 and name.istitle() and not is_label(" ".join(named), site.cues)
        is_own_label = label.endswith((":", "：")) and label.startswith(name)
        is_other = not name[1:] or is_label(name, site.cues) or is_tied(name, company)
        is_other |= any(site.cues.contains(x, name) for x in _NO_HOLDER)
        if (is_initials or is_named or is_own_label) and not is_other:
            return name
    return ""


def _is_beside_trusted(fact: Fact, places: list[Place], cues: Lexicon) -> bool:
    """Tell whether an address with a plain label stands with a contact of a trusted page."""
    trusted = (line for place in places if place.rank < Rank.PAGE for line in place.lines)
    known = set().union(*map(contact_keys, trusted))
    return any(
        is_beside(line, place.reading, known)
        for place in places
        for line in place.lines
        if line.text == fact.evidence[0].quote and line.box.zone == "main"
        if is_label(line.text.replace(fact.value, ""), cues)
    )


def _is_another_firms(fact: Fact, places: list[Place], own: set[str], company: str) -> bool:
    """Tell whether an address is at the domain of another firm, whose name is a line above it."""
    domain = _domain(fact.value)
    if domain in own or not is_foreign_email(fact.value, company):
        return False
    above = (
        x.text
        for place in places
        for line in place.lines
        if line.text == fact.evidence[0].quote and line.box.zone == "main"
        for x in place.reading.lines[max(0, line.index - _CARD_LINES) : line.index]
    )
    return any(" " in x and fold(x).replace(" ", "") == domain.partition(".")[0] for x in above)


def _left_by_a_theme(facts: list[Fact], site: Site, company: str) -> set[str]:
    """Return the addresses whose domain stands only with a theme's samples.

    If that is so of all, those that bear the company's name are its own.
    """
    themed = sample_lines(site.pages, site.cues) if facts else set()
    own = [x for x in facts if x.evidence[0].quote not in themed]
    own = own or [x for x in facts if is_tied(x.value, *own_names(site, company))]
    domains = {host_of(site.version.source), *(_domain(x.value) for x in own)}
    return {x.value for x in facts if _domain(x.value) not in domains}


def _is_misspelt(email: str, counts: Counter[str]) -> bool:
    """Tell whether it is another less a letter or with a word glued on: admi@ or atadmin@."""
    local, _, domain = email.partition("@")
    if any(email.endswith(other) and is_stop_word(email.removesuffix(other)) for other in counts):
        return True
    return any(
        len(other) == len(email) + 1
        and other.endswith(f"@{domain}")
        and not any(map(str.isdigit, other[: len(local) + 1]))
        and SequenceMatcher(None, local, other[: len(local) + 1]).ratio() > 0.88
        for other in counts
    )


def find_emails(site: Site, company: str, places: list[Place]) -> list[Fact]:
    """Find the addresses among the company's contacts, and those at its domains on any page."""
    found = list(_in_places(site, places))
    if not any(_usable(fact.value) for fact in found):
        # Pages that were written one by one may each have a footer of their own.
        frames = [
            replace(place, lines=[x for x in place.lines if x.box.zone in ("menu", "footer")])
            for place in fallback_places(site, places)
        ]
        found += _in_places(site, frames)
    real = [fact for fact in found if _usable(fact.value) and not fact.unconfirmed]
    samples = _left_by_a_theme(real, site, company)
    real = [x for x in real if x.value not in samples]
    host = host_of(site.version.source)
    seen = {_domain(fact.value) for fact in real}
    named = {d for d in seen if f".{host}".endswith(f".{d}") or is_tied(d, company)}
    named = named or {_domain(fact.value) for fact in real if fact.rank < Rank.PAGE}
    if named:
        # Beside the company's own domain, another one on a legal page is someone else's.
        real = [
            fact
            for fact in real
            if fact.rank < Rank.PAGE
            or _domain(fact.value) in named
            or is_tied(fact.value, company)
            or _is_beside_trusted(fact, places, site.cues)
        ]
    real = [x for x in real if not (named and _is_another_firms(x, places, named, company))]
    domains = {host} | {d for d in named or seen if not _FREE_MAIL.fullmatch(d)}
    known = {fact.value.lower() for fact in real}
    pages = chain(site.pages, islice(_unread_pages(site, known), MAX_EMAILS))
    further = _elsewhere(pages, site, company, domains, known)
    facts = real + [fact for fact in further if _usable(fact.value) and fact.value not in samples]
    # A credit line may name the owner, so its address is given if there is no other.
    facts = facts or [fact for fact in found if fact.unconfirmed and _usable(fact.value)]
    counts = Counter(fact.value.lower() for fact in facts[:500])
    first = {fact.value.lower(): fact for fact in reversed(facts)}
    kept = [email for email in counts if not _is_misspelt(email, counts)][:MAX_EMAILS]
    for fact in (*found, *first.values()):
        if fact.value.lower() not in kept and not _NOT_A_DOMAIN.search(fact.value):
            why = _SAMPLE if fact.value in samples else _why_left_out(fact.value.lower(), counts)
            site.sources.leave_out(fact, why)
    labelled = {x.value.lower(): x for x in reversed(real) if x.subject}
    used = set(map(_domain, kept))
    return [_doubt_if_slip(labelled.get(x, first[x]), used, company) for x in kept]


def _why_left_out(email: str, counts: Counter[str]) -> str:
    if email in counts:
        return "a misspelt address" if _is_misspelt(email, counts) else "too many addresses"
    return "another party's contact" if _usable(email) else _SAMPLE
