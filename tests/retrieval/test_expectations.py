import pytest

from kbcrawler import KnowledgeBase
from kbcrawler.company.facts import Kind
from kbcrawler.company.facts_file import write_facts
from kbcrawler.retrieval.expectations import Expectation, expectation_of
from kbcrawler.retrieval.intents import phrasebooks
from kbcrawler.retrieval.wanted import Wanted
from tests.retrieval.bakery import PAGES, SITE, paths, publish
from tests.retrieval.test_dialogue import after, fact

STUDIO = {
    "/massage": "# Massage\n\nA massage eases the back. Our massage is the best in town.\n\n"
    "## Details\n\nAllow an hour.\n\n## Booking\n\nA visit is £60.",
    "/sauna": "# Sauna\n\nThe sauna is by the garden. Cancel a sauna 48 hours in advance.",
    "/menu": "# Menu\n\n## Lentil soup\n\n7.50\n\n## Green salad\n\n9",
    "/pool": "# Pool\n\nThe pool is staffed 9h-19h, and cleaned 2 times per week.",
    "/api": "# Limits\n\nThe rate limit is generous. The client is open source.",
    "/contact": "# Contact\n\nCall 020 7946 0000.",
}
FACTS = [
    fact(Kind.PHONE, "020 7946 0000", "/contact", "020 7946 0000"),
    fact(Kind.SERVICE, "A massage eases the back.", "/massage", "Massage", "Massage"),
]


@pytest.fixture(scope="module")
def studio(tmp_path_factory):
    facts = write_facts("Studio", SITE, FACTS, [], [])
    return publish(tmp_path_factory.mktemp("studio"), PAGES | STUDIO, facts=facts)


@pytest.fixture
def kb(studio, keywords_only):
    with KnowledgeBase.open(studio) as opened:
        yield opened


@pytest.mark.parametrize(
    ("language", "messages", "wanted", "words"),
    [
        ("en", ["how much is whitening"], Wanted.SUM, "whitening"),
        ("en", ["How much notice do you need?"], None, "notice"),
        ("en", ["hi how many lanes"], Wanted.NUMBER, "lanes"),
        ("en", ["Does it cost anything to cancel?"], None, "cost cancel"),
        ("en", ["Can I cancel my booking?"], None, "cancel booking"),
        ("en", ["can i book a table for 6 saturday night"], Wanted.CONTACT, "6"),
        ("en", ["do u do implants", "does it hurt", "how much"], Wanted.SUM, "implants"),
        ("en", ["how much is the lasagna", "and the caprese?"], Wanted.SUM, "caprese"),
        ("en", ["how much is the lasagna", "and do you deliver?"], None, "deliver"),
        ("en", ["do you do implants", "where are you"], Wanted.PLACE, ""),
        ("de", ["wie lange habt ihr an Ostern offen"], Wanted.TIME, "ostern"),
        ("de", ["bieten sie schröpfen an", "was kostet das"], Wanted.SUM, "schröpfen"),
        ("fr", ["vous faites du reiki", "ca dure combien de temps"], Wanted.DURATION, "reiki"),
        ("es", ["cuanto cobran x el delivery"], Wanted.SUM, "delivery"),
        ("ru", ["вы делаете массаж", "а сколько стоит"], Wanted.SUM, "массаж"),
        ("zh", ["植牙多少钱"], Wanted.SUM, "植牙"),
        ("en", ["where r u"], Wanted.PLACE, ""),
        ("en", ["how big is the sauna"], Wanted.MEASURE, "sauna"),
        ("it", ["da quanto siete aperti"], Wanted.MEASURE, "aperti"),
        ("fr", ["on peut venir sans rdv"], None, "rdv"),
        ("ja", ["所要時間は？"], Wanted.DURATION, ""),
    ],
)
def test_a_question_is_read_with_those_before_it(language, messages, wanted, words):
    found = Expectation()
    for message in messages:
        found = expectation_of(message, next(phrasebooks(language)), found)
    assert (found.wanted, " ".join([*found.earlier, *found.topic])) == (wanted, words)


@pytest.mark.parametrize(
    ("messages", "said"),
    [
        (["how much is a massage"], "£60"),
        (["how long is a massage"], "an hour"),
        (["do you do massages", "Yes.", "how long is it"], "an hour"),
        (["how much is the lentil soup", "7.50", "and the salad?"], "9"),
        (["how long in advance must I cancel the sauna"], "48 hours"),
        (["Is there delivery on Sundays?", "No.", "And how much is that?"], "£4.50"),
        (["what is the rate limit"], "generous"),
        (["is the client open source"], "open source"),
        (["do u do massages"], "Massage — A massage eases the back."),
    ],
)
def test_the_answer_holds_what_was_asked_for(kb, messages, said):
    assert said in kb.ask(messages[-1], after(*messages[:-1])).answer


@pytest.mark.parametrize(
    "messages",
    [
        ["how much is the sauna"],
        ["how long is the sauna"],
        ["how long is the pool"],
        ["is there a sauna", "Yes.", "how much"],
        ["is there a sauna", "Yes.", "is it damaged"],
        ["do you have a kids sauna"],
        ["is the shop open on new years eve"],
        ["can i pay by phone call"],
        ["how much is tomato soup"],
    ],
)
def test_a_passage_without_the_value_or_the_thing_is_only_offered(kb, messages):
    answer = kb.ask(messages[-1], after(*messages[:-1]))
    assert not answer.answered and answer.related


def test_a_booking_goes_to_a_person_unless_the_site_says_how(kb, knowledge):
    answer = kb.ask("i want to book for saturday")
    assert answer.kind == "handoff" and "7946 0000" in answer.answer
    page = "# Appointments\n\nTo make an appointment, write to desk@bakery.example."
    told = knowledge(PAGES | {"/book": page}).ask("i need an appointment")
    assert paths(told.citations)[:1] == ["/book"]


def test_a_second_question_takes_its_topic_from_the_first(kb):
    answer = kb.ask("do you do massages and how much is it")
    assert answer.answer.index("eases the back") < answer.answer.index("£60")
