"""What the document only guesses is not written into the site's own pages."""

from kbcrawler.company.facts import Fact, Kind
from kbcrawler.company.found import _written
from kbcrawler.content.blocks import to_markdown


def test_a_guessed_service_gives_its_page_only_the_sites_own_words():
    sure = Fact(Kind.SERVICE, subject="Wheel truing")
    guess = Fact(Kind.SERVICE, subject="Summer rides").doubted("not called a service")
    assert to_markdown(_written([sure, guess], "en")).split("\n\n")[1:] == [
        "Service: Wheel truing",
        "Summer rides",
    ]
