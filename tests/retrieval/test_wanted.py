"""A reply has the value and the words that were asked for, and not those of a neighbour."""

import pytest

from kbcrawler import KnowledgeBase
from kbcrawler.company.facts import Kind
from kbcrawler.company.facts_file import write_facts
from kbcrawler.providers.search_models import Models
from kbcrawler.retrieval.expectations import ANYTHING, expectation_of
from kbcrawler.retrieval.intents import phrasebooks
from kbcrawler.retrieval.searcher import Searcher
from kbcrawler.retrieval.wanted import Excerpt, Wanted
from kbcrawler.store.versions import current
from tests.retrieval.bakery import SITE, publish
from tests.retrieval.test_dialogue import fact

PAGES = {
    "/steps": "# How we work\n\n1\n\n## Survey\n\nA survey of the roof takes two hours.\n\n2\n\n"
    "## Report\n\nThe report follows by post.\n\n3\n\n## Repairs\n\nWe start within a week.",
    "/shop": "# Shop\n\n## Stock\n\nSlate tiles\n\n£4 each\n\nRidge caps\n\nAlso in stock\n\n"
    "Gutter brackets\n\nLead strips",
    "/offers": "# Offers\n\n## New customers\n\nChimney sweeping is £10 off in your first year.",
    "/ladders": "# Ladders\n\n## Ladder hire\n\n### £15 a day\n\n### Call to reserve\n\n"
    "Bring a van that is long enough.",
    "/crew": "# Crew\n\n## Ilse Marrow\n\nI do the thatching. Our insurance covers your garden.",
    "/terms": "# Terms\n\n## Settling up\n\nCash or cheque only, on the day.",
    "/yard": "# Yard\n\n## Visitors\n\nThe yard has Wi-Fi and a kettle.",
    "/prices": "# Prices\n\nMoss removal\n\n£90",
}


@pytest.fixture(scope="module")
def roofer(tmp_path_factory):
    price = fact(Kind.PRICE, "£90", "/prices", "£90", "Moss removal")
    facts = write_facts("Marrow Roofing", SITE, [price], [], [])
    return publish(tmp_path_factory.mktemp("roofer"), PAGES, facts=facts)


@pytest.fixture(scope="module")
def kb(roofer):
    with KnowledgeBase.open(roofer) as opened:
        yield opened


def best_match(kb, question):
    ranking = Searcher(current(kb.store), Models({})).rank(question)
    return expectation_of(question, next(phrasebooks("en")), ANYTHING), ranking, ranking.matches[0]


@pytest.mark.parametrize(
    "question",
    [
        "how much is a survey",
        "how much are gutter brackets",
        "how much is chimney sweeping",
        "how big is the yard",
    ],
)
def test_a_step_a_discount_or_a_neighbours_amount_is_not_the_value(kb, question):
    expected, ranking, match = best_match(kb, question)
    assert not expected.is_met(ranking, match)
    assert not kb.ask(question).answered


@pytest.mark.parametrize(
    ("question", "said"),
    [
        ("how much are slate tiles", "£4 each"),
        ("how much is ladder hire", "£15 a day"),
        ("who does the thatching", "Ilse Marrow"),
        ("Can I pay by card?", "Cash or cheque only"),
        ("do u do moss removal", "**Moss removal**: £90"),
    ],
)
def test_the_reply_shows_what_was_asked_for(kb, question, said):
    assert said in kb.ask(question).answer


@pytest.mark.parametrize(("text", "has_sum"), [("TK 40 mower", False), ("TK 40: R 950", True)])
def test_the_model_that_is_asked_about_is_no_sum(text, has_sum):
    assert Excerpt(text, text, "en").has(Wanted.SUM, ("tk", "40")) == has_sum


@pytest.mark.parametrize(
    ("language", "text", "wanted", "is_held"),
    [
        ("de", "Genießen Sie ein Stück Kuchen.", Wanted.MOMENT, False),
        ("de", "Kuchen gibt es ab 15 Uhr.", Wanted.MOMENT, True),
        ("en", "Start your day with a roll.", Wanted.MOMENT, False),
        ("en", "The fair is in October.", Wanted.MOMENT, True),
        ("en", "Open 9:00-17:00", Wanted.MEASURE, False),
    ],
)
def test_a_text_has_a_kind_of_value(language, text, wanted, is_held):
    assert Excerpt(text, text, language).has(wanted, ()) == is_held
