"""Finds the contact form, and how soon the company promises to answer."""

import re
from collections.abc import Iterator

from kbcrawler.company.facts import Fact, Kind
from kbcrawler.company.finders.places import Place
from kbcrawler.company.reading.site import Site
from kbcrawler.text.contacts import EMAIL
from kbcrawler.text.sentences import sentences

# A form's field is named by its placeholder if it has no label, and that may be a sample or a hint.
_SAMPLE_ENTRY = re.compile(r"@|\d{3}|[#_]{3}|.{60}")


def find_response_time(site: Site, places: list[Place]) -> Iterator[Fact]:
    """Find the sentences that promise an answer within some time."""
    pattern = site.cues.pattern("response_time")
    for place in places:
        for line in place.lines:
            for sentence in sentences(line.text) if pattern.search(line.text) else ():
                if pattern.search(sentence):
                    if email := EMAIL.match(sentence):
                        sentence = sentence[email.end() :].lstrip(" -–|")
                    evidence = place.reading.cite(sentence)
                    yield Fact(Kind.RESPONSE_TIME, sentence, evidence=evidence, rank=place.rank)


def find_contact_form(site: Site) -> Iterator[Fact]:
    """Find the fields of the first form that asks for more than one thing."""
    mark = re.compile(rf" {site.cues.regex('field_mark')}$")
    for reading in site.about("contact", "home", "about"):
        forms = [
            [x for x in form if not (site.cues.starts("honeypot", x) or _SAMPLE_ENTRY.search(x))]
            for form in reading.forms
        ]
        if len(names := max(forms, key=len, default=[])) > 1:
            yield Fact(
                Kind.CONTACT_FORM,
                ", ".join(mark.sub("", x).rstrip(".…") for x in names),
                evidence=reading.cite(*names),
            )
            return
