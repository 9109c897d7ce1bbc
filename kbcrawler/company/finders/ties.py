"""Tells whether a contact is the company's or someone else's, by what ties it to a name."""

from itertools import takewhile

from kbcrawler.company.facts import Fact
from kbcrawler.company.reading.page import Reading
from kbcrawler.company.reading.site import Site
from kbcrawler.company.reading.urls import host_of
from kbcrawler.content.features import COPYRIGHT
from kbcrawler.html.layout import Line
from kbcrawler.text.contacts import EMAIL, find_emails, find_phones, phone_key
from kbcrawler.text.lexicon import ANY_LANGUAGE, Lexicon
from kbcrawler.text.normalize import fold, strip_accents

# In letters. A first word of this length stands for the name. A shorter one needs the next.
_DISTINCTIVE = 6
# In letters. Initials and words such as "of" match by chance.
_SHORTEST_WORD = 3
# A text with this share of a name's letters is made from it. It may lack a first name or a trade.
_MOST_OF_NAME = 0.7
# In lines: how near to a contact its owner is named.
_BESIDE_LINES = 4


def _words(text: str) -> list[str]:
    return strip_accents(fold(text)).split()


def share_in(name: str, text: str) -> float:
    """Return how much of a name, in letters, a text has, with or without spaces between words."""
    words, joined = _words(name), "".join(_words(text))
    if "".join(words) in joined:
        return float(bool(words))
    return sum(len(x) for x in words if x[_SHORTEST_WORD:] and x in joined) / len("".join(words))


def has_name(text: str, name: str) -> bool:
    """Tell whether a text has most of a name. A legal form is no part of a name."""
    return share_in(ANY_LANGUAGE.without("legal_form", name) or name, text) >= _MOST_OF_NAME


def is_tied(text: str, *names: str) -> bool:
    """Tell whether a domain, a mailbox, a handle or a passage bears any of these names.

    It does if it has the start of the name, or most of it.
    """
    joined = "".join(_words(text))
    for name in names:
        words = _words(ANY_LANGUAGE.without("legal_form", name) or name)
        start = "".join(words[: 1 if words and len(words[0]) >= _DISTINCTIVE else 2])
        is_long = len(start) >= _SHORTEST_WORD or not (start.isascii() or len(start) < 2)
        if is_long and (start in joined or has_name(text, name)):
            return True
    return False


def own_names(site: Site, company: str) -> tuple[str, str]:
    """Return the company's name, and its site's host as one word."""
    host = host_of(site.version.source)
    return company, fold(host).replace(" ", "") if any(map(str.isalpha, host)) else ""


def is_others(text: str, company: str, cues: Lexicon) -> bool:
    """Tell whether a text speaks of another party, such as a regulator or the site's designer."""
    # The words in an address, such as "webmaster@", say nothing of whose it is.
    words = EMAIL.sub(" ", text) if "@" in text else text
    return cues.contains("third_party", words) and not is_tied(text, company)


def is_credit(text: str, cues: Lexicon) -> bool:
    """Tell whether a line may name the site's maker, as a credit or a copyright line does."""
    return COPYRIGHT.search(text) is not None or cues.contains("third_party", text)


def is_named_beside(fact: Fact, site: Site, company: str) -> bool:
    """Tell whether the company is named near a contact, in the content of its page."""
    quoted = fact.evidence[0].quote.split("\n")
    near = (
        beside.text
        for reading in site.pages
        if reading.url == fact.source
        for line in reading.content
        if line.text in quoted
        for beside in reading.lines[max(0, line.index - _BESIDE_LINES) : line.index + _BESIDE_LINES]
        if beside.box.zone == "main"
    )
    return is_tied(" ".join(near), *own_names(site, company))


def contact_keys(line: Line) -> set[str]:
    """Return the e-mail addresses that a line shows or links to, and the keys of its phones."""
    texts = " ".join([line.text, *(x.href for x in line.links)])
    emails = {found[0].lower() for found in find_emails(texts)}
    return emails | {phone_key(found[0]) for found in find_phones(line.text)}


def is_beside(line: Line, reading: Reading, known: set[str]) -> bool:
    """Tell whether a line is in one run of contacts with any of the `known` keys."""
    near = [line]
    for step in (-1, 1):
        indexes = range(line.index + step, line.index + step * _BESIDE_LINES, step)
        others = (reading.lines[n] for n in indexes if 0 <= n < len(reading.lines))
        near += takewhile(lambda x: x.box.zone == line.box.zone and contact_keys(x), others)
    return any(contact_keys(x) & known for x in near)


def doubt_if_untied(fact: Fact, site: Site, company: str) -> Fact:
    """Doubt a contact that only a policy's text gives, with no name of the company beside it."""
    policies = [x for x in site.about("policy") if x.topics.isdisjoint(("contact", "imprint"))]
    if all(x.url != fact.source for x in policies) or is_named_beside(fact, site, company):
        return fact
    quoted = fact.evidence[0].quote.split("\n")
    others = (
        line.text
        for page in site.pages
        for line in page.lines
        if page not in policies or line.repeated or line.box.zone != "main"
    )
    if not fact.evidence[0].quote.startswith("mailto:") and not any(
        fact.value in x or x in quoted for x in others
    ):
        return fact.doubted("only a legal page gives it, and does not say whose it is")
    return fact
