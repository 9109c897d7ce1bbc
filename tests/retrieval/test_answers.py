import json

import pytest

from tests.retrieval.bakery import PAGES, paths
from tests.scripted_model import ScriptedModel
from tests.sites import page

PRICE = "Delivery costs £4.50 and is free for orders over £40."
MIXERS = "# Mixers\n\nThe XK-200 mixer costs ~~£120~~ £90. Mixers are not refundable."


def test_with_no_model_the_answer_is_a_quotation_with_its_source(knowledge):
    answer = knowledge().ask("How much is shipping?")
    first = answer.citations[0]
    assert (answer.answered, answer.model, first.path) == (True, None, "Delivery")
    assert (paths([first]), first.fetched[:10]) == (["/delivery"], "2026-03-02")
    assert PRICE in first.quote
    assert answer.answer.startswith("> ")
    assert "/team" not in paths(answer.citations)


def test_a_citation_names_the_quotes_own_section(knowledge):
    citation = knowledge().ask("How old must participants be?").citations[0]
    assert citation.path == "Classes > Age limit"


@pytest.mark.parametrize(
    "question",
    ["Is there car parking?", "Do you accept Bitcoin?", "How much does the XK-300 mixer cost?"],
)
def test_what_the_site_does_not_say_is_declined(knowledge, question):
    answer = knowledge(PAGES | {"/mixers": MIXERS}).ask(question)
    assert (answer.answered, answer.citations) == (False, [])


def test_a_code_is_not_made_up_of_words_from_different_places(knowledge):
    codes = "# Oven errors\n\nError E-104 means that the door is open. E 7 means overheating."
    kb = knowledge(PAGES | {"/errors": codes})
    assert not kb.ask("what does oven error e-14 mean").answered
    assert kb.ask("what does oven error e-7 mean").answered


def test_other_goods_do_not_answer_for_those_that_the_site_lacks(knowledge):
    kb = knowledge(PAGES | {"/faq": "# FAQs\n\n## Do you sell gift cards?\n\nYes, from £10."})
    assert not kb.ask("Do you sell kayaks?").answered
    near = kb.ask("Do you sell vouchers?")
    assert paths(near.citations + near.related)[0] == "/faq"


def test_a_question_with_no_words_is_declined(knowledge):
    assert not knowledge().ask("???").answered


def test_the_owners_answer_is_quoted_once(knowledge):
    faq = "# FAQs\n\n## Do you sell gift cards?\n\nYes, from £10."
    said = "**Q: Do you sell gift cards?**\nA: Yes, from £10. (supplied by the owner)"
    kb = knowledge(PAGES | {"/faq": faq}, document=f"# Bakery\n\n## FAQs\n\n{said}")
    assert kb.ask("Do you sell gift cards?").answer.count("£10") == 1


def test_what_the_company_document_repeats_is_quoted_once(knowledge):
    document = f"# Bakery\n\n## FAQs\n\n**Q: What does delivery cost?**\nA: {PRICE}"
    answer = knowledge(document=document).ask("How much is shipping?")
    assert answer.answer.count("£4.50") == 1


def test_keywords_alone_answer_and_decline_too(knowledge, keywords_only):
    kb = knowledge()
    assert PRICE in kb.ask("What does delivery cost?").answer
    assert not kb.ask("Is there parking for the car?").answered


@pytest.fixture
def model(monkeypatch, keywords_only):
    with ScriptedModel() as server:
        for name, value in server.env.items():
            monkeypatch.setenv(name, value)
        yield server


def says(text, quote, language="en", source=1):
    statement = {"text": text, "evidence": [{"source": source, "quote": quote}]}
    return {"language": language, "statements": [statement]}


def test_a_models_answer_cites_the_sites_own_sentence(knowledge, model):
    model.replies = [says("It costs £4.50. [7]", "delivery costs  £4.50")]
    answer = knowledge().ask("What does delivery cost?")
    assert (answer.answer, answer.model) == ("It costs £4.50. [1]", "scripted")
    assert [citation.quote for citation in answer.citations] == [PRICE]
    assert json.loads(model.prompts[0])["question"] == "What does delivery cost?"
    assert "bicycle" not in model.requests[0]["messages"][0]["content"]


def test_a_quote_cannot_leave_out_its_sentences_not(knowledge, model):
    model.replies = [says("Mixers are refundable.", "refundable")]
    answer = knowledge({"/mixers": MIXERS}).ask("Are mixers refundable?")
    assert answer.citations[0].quote == "Mixers are not refundable."


def test_a_refused_reply_may_be_mended(knowledge, model):
    model.replies = [says("It costs £5.", PRICE), says("It costs £4.50.", PRICE)]
    assert knowledge().ask("What does delivery cost?").answer == "It costs £4.50. [1]"
    assert "number not in its quote" in model.requests[1]["messages"][0]["content"]


def test_a_question_in_another_language_is_searched_in_the_sites(knowledge, model):
    model.replies = [
        {"language": "de", "statements": [], "search": "delivery costs"},
        says("Die Lieferung kostet £4.50.", PRICE, "de"),
    ]
    answer = knowledge().ask("Was kostet der Versand?")
    assert (answer.answer, paths(answer.citations)) == (
        "Die Lieferung kostet £4.50. [1]",
        ["/delivery"],
    )


def test_a_model_declines_in_the_questions_language(knowledge, model):
    model.replies = [{"language": "ru", "statements": [], "search": "parking"}]
    answer = knowledge().ask("Есть ли парковка?")
    assert (answer.answered, answer.answer) == (False, "На сайте не удалось найти ответ.")
    assert len(model.requests) == 1


def test_crawl_edit_refresh_and_roll_back_each_give_the_right_answer(serve, user):
    def delivery(price):
        return page("Delivery", f"<p>We deliver by bicycle. Delivery costs {price} an order.</p>")

    def asked():
        answer = user.run("ask", user.kb, "How much is shipping?", "--json").json
        assert answer["citations"][0]["source"] == site.url("/delivery")
        return [
            price for price in ("£4.50", "£6.25") if price in json.dumps(answer, ensure_ascii=False)
        ]

    links = ["/delivery", "/a", "/b"]
    routes = {path: page(f"Page {path}", links=links) for path in ("/", "/a", "/b")}
    site = serve(routes | {"/delivery": delivery("£4.50")})
    user.crawl(site.url())
    assert asked() == ["£4.50"]
    site.routes["/delivery"] = delivery("£6.25")
    user.crawl(site.url())
    assert asked() == ["£6.25"]
    user.run("rollback", user.kb)
    assert asked() == ["£4.50"]
    assert user.run("index", user.kb, "--json").json["embedded"] == 0
