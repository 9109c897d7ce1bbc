"""When the company was founded, where it sits, and its industry and legal form."""

import re
from collections.abc import Iterator

from kbcrawler.company.facts import Fact, Kind, Rank
from kbcrawler.company.finders.name import bare_name
from kbcrawler.company.finders.overview import names_company
from kbcrawler.company.finders.structured_data import ORGANIZATION_ENDINGS, organizations
from kbcrawler.company.reading.outline import is_testimonial
from kbcrawler.company.reading.page import Reading, strings
from kbcrawler.company.reading.site import Site
from kbcrawler.text.normalize import fold
from kbcrawler.text.sentences import sentences
from kbcrawler.text.words import share_of_name

# The share of a type's words that its page must have.
_SAID = 0.5
_GENERAL_TYPES = {
    "Organization",
    "Corporation",
    "LocalBusiness",
    "OnlineBusiness",
    "ProfessionalService",
}


def stated(site: Site, company: str, kind: Kind, name: str, reading: Reading) -> Iterator[Fact]:
    """Yield what a named pattern finds in sentences about the company, and on labelled lines."""
    cues = site.cues
    pattern = cues.pattern(name)
    for line in reading.lines:
        if not pattern.search(line.text) or is_testimonial(line):
            continue
        for sentence in sentences(line.text):
            if not (found := pattern.search(sentence)):
                continue
            before = sentence[: found.end()]
            after = " ".join(sentence[found.end() :].split()[:8])
            subject = before if found.start() else f"{before} {after}"
            if site.cues.starts("pronoun", sentence):
                subject = " ".join(line.text.split()[:6])
            is_ours = names_company(subject, company, site) or cues.contains("the_company", subject)
            if (is_ours and not cues.contains("role", before)) or (
                not found.start() and line.words <= 8
            ):
                value = next(group for group in found.groups() if group)
                rank = site.rank(reading, "about")
                yield Fact(kind, value, evidence=reading.cite(sentence), rank=rank)


def _legal_form(site: Site, company: str) -> Iterator[Fact]:
    name = bare_name(company, site.cues)
    for reading in site.about("imprint", "contact", "about", "home"):
        for line in reading.lines:
            before, found, after = f" {fold(line.text)} ".partition(f" {name} ")
            beside = [" ".join(after.split()[:n]) for n in (3, 2, 1)] + before.split()[-1:]
            form = next((x for x in beside if found and site.cues.equals("legal_form", x)), None)
            written = form and re.search(rf"(?i)\b{form.replace(' ', '[ .&]+')}\b", line.text)
            if written and not written[0].islower():
                yield Fact(Kind.COMPANY_TYPE, written[0], evidence=reading.cite(line))
                return


def find_profile(site: Site, company: str) -> Iterator[Fact]:
    """Find the founding year, the headquarters, the industry and the legal form."""
    for reading in site.about("about", "home", "imprint"):
        years = list(stated(site, company, Kind.FOUNDED, "founded", reading))
        # One page may give the years of several companies of a group.
        is_clear = len({fact.value for fact in years}) == 1
        yield from (x if is_clear else x.doubted("the page gives several years") for x in years)
        yield from stated(site, company, Kind.HEADQUARTERS, "headquarters", reading)
    for reading in site.about("home"):
        for node in organizations(reading):
            for date in strings(node.get("foundingDate")):
                if year := re.match(r"(?!1969-12-31|1970-01-01)\d{4}\b", date):
                    yield Fact(Kind.FOUNDED, year[0], evidence=reading.cite(date), rank=Rank.HOME)
            for kind in strings(node.get("@type")):
                if kind.endswith(ORGANIZATION_ENDINGS) and kind not in _GENERAL_TYPES:
                    words = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", kind)
                    fact = Fact(Kind.INDUSTRY, words, evidence=reading.cite(kind))
                    # Markup must pick from a fixed list, whose nearest type may be another trade.
                    text = " ".join([reading.title, *(line.text for line in reading.lines)])
                    is_said = share_of_name(words, text) >= _SAID
                    yield fact if is_said else fact.doubted("only the page's markup gives it")
    yield from _legal_form(site, company)
