"""Every finder, in the order of the document."""

from kbcrawler.company.facts import Fact
from kbcrawler.company.reading.site import Site


def find_facts(site: Site, company: str) -> list[Fact]:
    return []
