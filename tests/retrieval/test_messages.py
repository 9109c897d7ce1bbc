"""Messages as visitors type them: several questions in one, follow-ups, and other languages."""

import pytest

from kbcrawler import KnowledgeBase
from kbcrawler.company.facts import Kind
from kbcrawler.company.facts_file import write_facts
from kbcrawler.retrieval.intents import phrasebooks
from kbcrawler.retrieval.messages import Splitter
from kbcrawler.retrieval.queries import FOR_INFORMAL, Query, query_of
from tests.retrieval.bakery import PAGES, SITE, paths, publish
from tests.retrieval.test_dialogue import after, bakery, fact, kb  # noqa: F401


def read(language, *messages):
    query = Query()
    for message in messages:
        query = query_of(message, next(phrasebooks(language)), query)
    return query


@pytest.mark.parametrize(
    ("language", "message", "questions"),
    [
        ("en", "hi do you deliver? also can i pay later", ["do you deliver?", "can i pay later"]),
        ("en", "how long is it, can i bring a dog", ["how long is it", "can i bring a dog"]),
        ("en", "sauna prices and is there a lift", ["sauna prices", "is there a lift"]),
        ("fr", "c'est quand et il y a un parking", ["c'est quand", "il y a un parking"]),
        ("en", "do you have wifi and parking", ["do you have wifi", "do you have parking"]),
        ("en", "What is rye and how is it baked?", ["What is rye?", "how is it baked?"]),
        ("fr", "vous faites des cours en ligne", None),
        ("en", "When I arrive, where do I park?", None),
        ("en", "I have a dog and can I bring him?", None),
        ("en", "do you sell salt and pepper", None),
    ],
)
def test_a_message_is_split_into_its_questions(language, message, questions):
    splitter = Splitter(language, lambda _: False, lambda words: words == "salt pepper")
    assert splitter.questions(message) == (questions or [message])


@pytest.mark.parametrize(
    ("language", "messages", "searched"),
    [
        ("en", ["is there a class for kids", "and for adults?"], "is there a class for adults?"),
        ("en", ["do you do ballet", "what about tango"], "do you do tango?"),
        ("en", ["what do i wear for tango", "and ballet"], "what do i wear for ballet?"),
        ("en", ["do you have bikes", "how far is it to town"], "how far is it to town?"),
        ("es", ["cuanto cuesta para 4", "y para 6?"], "cuanto cuesta para 6?"),
        ("pt", ["tem estacionamento?", "é pago?"], "estacionamento: é pago?"),
        ("en", ["do you teach ballet", "is there a lift?"], "is there a lift?"),
    ],
)
def test_a_follow_up_is_made_whole(language, messages, searched):
    assert read(language, *messages).text == searched


@pytest.mark.parametrize("messages", [["why?"], ["how much is a class", "what if she does 2?"]])
def test_a_follow_up_with_no_topic_word_is_not_answered(kb, messages):  # noqa: F811
    assert not read("en", *messages).is_clear
    assert not kb.ask(messages[-1], after(*messages[:-1])).answered


def test_the_less_a_message_is_one_whole_question_the_surer_its_answer_must_be():
    messages = ["Is the rye sliced?", "My aunt is coming. Is the rye sliced?", "is the rye sliced"]
    whole, with_story, informal = (read("en", message).margin for message in messages)
    assert 0 == whole < with_story < informal == FOR_INFORMAL
    assert read("en", "I would like a loaf of rye.").margin == 0


@pytest.mark.parametrize(
    ("message", "said"),
    [
        ("do u give refnuds", "refund the full price"),
        ("roughly how much per person", "Small box: £6"),
        ("how much is a box", "- Family box: £14 [1]\n- Small box: £6 [1]"),
        ("when is the sourdough class", "first Saturday"),
        ("where are you, do you deliver by bicycle", "5 Mill Lane"),
    ],
)
def test_a_typed_message_is_answered(kb, message, said):  # noqa: F811
    assert said in kb.ask(message).answer


@pytest.mark.parametrize("message", ["book me in for the class", "where is my order"])
def test_what_only_staff_can_do_is_handed_to_them(kb, message):  # noqa: F811
    answer = kb.ask(message)
    assert (answer.kind, answer.answered) == ("handoff", False)


@pytest.mark.parametrize("message", ["when is the recital", "how much is the cottage"])
def test_a_passage_beside_the_point_is_only_related(knowledge, keywords_only, message):
    pages = {
        "/recital": "# Recital\n\nThe recital costs £12, and every dancer is in the recital.",
        "/faq": "# The cottage\n\n## Are dogs allowed?\n\nYes, they cost £6 a night.",
    }
    answer = knowledge(PAGES | pages).ask(message)
    assert not answer.answered and answer.related


def test_a_price_that_is_not_found_has_the_price_list_as_related(kb):  # noqa: F811
    answer = kb.ask("how much is a hamper")
    assert not answer.answered and "/prices" in paths(answer.related)


def test_one_plan_does_not_stand_for_all(knowledge, keywords_only):
    plans = {"Gold": "£50", "Silver": "£30"}
    page = "# Prices\n\n## Gold\n\nUse the gym for £50.\n\n## Silver\n\nMornings cost £30."
    rows = [fact(Kind.PRICE, x, "/plans", x, name, group="Plans") for name, x in plans.items()]
    facts = write_facts("Bakery", SITE, rows, [], [])
    answer = knowledge(PAGES | {"/plans": page}, facts=facts).ask("how much is the gym")
    assert "Use the gym for £50." in answer.answer and "Silver: £30" in answer.answer


def test_the_companys_name_does_not_say_that_it_has_the_thing(knowledge, keywords_only):
    pages = {"/rooms": "# Rooms\n\nThe Garden Hotel has nine rooms."}
    assert not knowledge(PAGES | pages, company="Garden Hotel").ask("Is there a garden?").answered
    pages["/rooms"] += " Each opens on the garden."
    assert knowledge(PAGES | pages, company="Garden Hotel").ask("Is there a garden?").answered


def test_an_answer_shows_the_heading_that_names_its_topic(knowledge, keywords_only):
    pages = {"/visit": "# Visit\n\nCome by.\n\n## Free tastings\n\nAsk at the counter for one."}
    assert "**Free tastings**" in knowledge(PAGES | pages).ask("Do you do tastings?").answer


def test_an_answer_is_not_taken_from_a_translation(tmp_path, keywords_only):
    pages = {path: (text, {"language": "fr"}) for path, text in PAGES.items()} | {
        "/de/yoga": ("# Yoga\n\nYoga und Pilates im Studio. Yoga, Pilates!", {"language": "de"}),
        "/yoga": (
            "# Yoga\n\nDes cours de yoga et de pilates.",
            {"language": "fr"},
        ),
    }
    with KnowledgeBase.open(publish(tmp_path, pages, language="fr")) as site:
        assert paths(site.search("yoga pilates ?", 1)) == ["/de/yoga"]
        assert paths(site.ask("yoga pilates ?").citations)[0] == "/yoga"
