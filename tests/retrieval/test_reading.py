"""The three replies without a language model: an answer, what comes close, or nothing."""

import json
from dataclasses import replace

import numpy as np
import pytest

from kbcrawler import KnowledgeBase
from kbcrawler.errors import UsageError
from kbcrawler.providers import bert
from kbcrawler.providers.search_models import READER, Models
from kbcrawler.refine.chunking import chunk_markdown
from kbcrawler.retrieval.answerability import judge
from kbcrawler.retrieval.answers import quoted_answer
from kbcrawler.retrieval.expectations import Expectation, expectation_of
from kbcrawler.retrieval.intents import phrasebooks
from kbcrawler.retrieval.passages import passages_of
from kbcrawler.retrieval.ranking import Match
from kbcrawler.retrieval.searcher import Searcher
from kbcrawler.store.database import Store
from kbcrawler.store.versions import current
from tests.retrieval.bakery import PAGES, candidate, paths, publish

HEADER = "| Cake | Serves | Price |\n| --- | --- | --- |"
CAKES = f"# Cakes\n\n{HEADER}\n| Lemon | 8 | £18 |\n| Walnut | 12 | £27 |\n| Plum | 6 | £15 |"
OVEN = (
    "# The bakehouse\n\nThe building was once a stable. Its beams are of oak. "
    "Our oven burns beech wood."
)
MORE = {
    "/cakes": CAKES,
    "/oven": (OVEN, {"published": "2021-04-06"}),
}
DOCUMENT = """## Contact Information

**Address:** 4 Mill Lane
**Parking:** There are six free parking spaces behind the shop. (supplied by the owner)
**Email:** odile@bakery.example"""


@pytest.fixture(scope="module")
def searcher(tmp_path_factory):
    folder = publish(tmp_path_factory.mktemp("reading"), PAGES | MORE, document=DOCUMENT)
    with KnowledgeBase.open(folder) as kb:
        yield Searcher(current(kb.store), Models({}))


def ask(searcher, question):
    expected = expectation_of(question, next(phrasebooks("en")), Expectation())
    return quoted_answer(searcher.rank(question, thorough=True), expected)


def test_an_answer_leads_with_its_sentence_and_an_updated_page_has_no_old_date(searcher):
    answer = ask(searcher, "What fuel does the oven burn?")
    assert answer.answer.startswith("> Our oven burns beech wood.\n\n[1]")
    first = answer.citations[0]
    assert (first.quote, first.published) == (OVEN.rpartition("\n")[2], None)


def test_the_answer_to_a_price_question_shows_the_sum(tmp_path):
    page = (
        "# Rooms\n\n## The loft room\n\nIt sleeps two.\n\n### £70 a night!\n\n### With breakfast"
        "\n\n### Please ask us about dates\n\nRead our house rules first."
    )
    with KnowledgeBase.open(publish(tmp_path, PAGES | {"/rooms": page})) as kb:
        assert "£70" in kb.ask("How much is a room for a night?").answer


@pytest.mark.parametrize(
    ("text", "is_answered"), [("", False), ("\n\nThe terrace is behind the shop.", True)]
)
def test_the_description_of_a_picture_is_no_answer(tmp_path, text, is_answered):
    page = f"# Where the terrace is\n\n(Image: Map of where our terrace is){text}"
    with KnowledgeBase.open(publish(tmp_path, PAGES | {"/terrace": page})) as kb:
        assert kb.ask("Where is the terrace?").answered == is_answered


def test_a_row_comes_with_its_header(searcher):
    answer = ask(searcher, "How many people does the walnut cake serve?")
    rows = f"{HEADER}\n| Walnut | 12 | £27 |"
    assert answer.answer.startswith("> " + rows.replace("\n", "\n> ") + "\n\n[1]")


def test_a_passage_that_is_only_on_the_topic_is_offered_as_related(searcher):
    answer = ask(searcher, "How much does the sourdough class cost?")
    assert (answer.answered, answer.citations) == (False, [])
    assert paths(answer.related)[:1] == ["/classes"]


@pytest.mark.parametrize(
    "question",
    [
        "Is the sourdough class vegan?",
        "Does the sourdough class include lunch?",
        "Can the walnut cake be frozen?",
        "Can I bring my own flour to the class?",
    ],
)
def test_a_passage_on_the_thing_that_lacks_the_detail_is_no_answer(searcher, question):
    answer = ask(searcher, question)
    assert (answer.answered, bool(answer.related)) == (False, True)


def test_nothing_is_offered_or_found_for_another_subject(searcher):
    answer = ask(searcher, "quantum chromodynamics")
    assert (answer.answered, answer.related) == (False, [])
    assert searcher.search("quantum chromodynamics") == []


def test_what_only_the_owner_said_is_cited_as_the_owners(searcher):
    first = ask(searcher, "Is there parking at the shop?").citations[0]
    assert (first.source, first.kind, first.link) == ("owner", "owner", "")
    assert first.quote == "**Parking:** There are six free parking spaces behind the shop."


def test_each_paragraph_of_an_owners_fact_is_searched(tmp_path):
    document = "## Notes\n\nWe lend umbrellas.\n\nAsk at the till. (supplied by the owner)"
    facts = {"facts": [{"origin": "owner", "lines": [3, 5], "evidence": []}]}
    with Store.create(tmp_path) as store:
        candidate(store, PAGES, document=document).publish()
        store.db.execute("UPDATE versions SET facts = ?", (json.dumps(facts),))
        hits = Searcher(current(store), Models({"KB_EMBEDDING_MODEL": "none"})).search("umbrella")
    assert "We lend umbrellas." in hits[0].passage


def test_without_a_reader_ask_says_so_and_still_answers(searcher, monkeypatch, capsys):
    load = bert.load

    def without_reader(name, *task):
        if name == READER:
            raise bert.ModelUnavailable("Hugging Face cannot be reached.")
        return load(name, *task)

    monkeypatch.setattr(bert, "load", without_reader)
    assert "£4.50" in ask(Searcher(searcher.version, Models({})), "What does delivery cost?").answer
    assert "without the reader" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("question", "answer", "on_topic"),
    [
        (
            "How early must I order a wedding cake?",
            "Cakes: Please give us three weeks' notice for a wedding.",
            "Cakes: You can order a wedding cake with up to four tiers.",
        ),
        (
            "Wie früh muss ich eine Hochzeitstorte bestellen?",
            "Torten: Für eine Hochzeit brauchen wir drei Wochen Vorlauf.",
            "Torten: Sie können eine Hochzeitstorte mit bis zu vier Etagen bestellen.",
        ),
        (
            "駐車場は何台とめられますか？",
            "アクセス: 店の裏に6台分の駐車スペースがあります。",
            "アクセス: 駐車場での事故には責任を負いません。",
        ),
    ],
)
def test_the_reader_tells_an_answer_from_a_passage_with_the_questions_words(
    question, answer, on_topic
):
    right, wrong = Models({}).reader().score(question, [answer, on_topic])
    assert wrong < min(right, 0) - 2


def test_a_long_passage_leaves_room_for_the_question():
    reader, passage = Models({}).reader(), "We bake rye bread. " * 120
    right, wrong = (
        reader.score(x, [passage])[0] for x in ("Do you bake rye bread?", "Do you repair bicycles?")
    )
    assert right > wrong + 2


def test_the_reader_can_be_turned_off_but_not_replaced():
    assert Models({"KB_READER_MODEL": "none"}).reader() is None
    with pytest.raises(UsageError, match="KB_READER_MODEL"):
        Models({"KB_READER_MODEL": "someone/model"})


@pytest.mark.parametrize(
    ("language", "question", "text", "is_lacking"),
    [
        ("es", "¿Cuánto cuesta el lavado?", "Lavamos tu bici a mano.", True),
        ("es", "cuanto cuesta el lavado", "Lavamos tu bici a mano por 12 €.", False),
        ("es", "lavan bicis", "Lavamos tu bici a mano.", False),
        ("fr", "combien coute le lavage", "Lavamos tu bici a mano.", True),
        ("en", "Does it cost anything to park?", "Our yard is free for guests.", False),
        ("en", "How much is the soup?", "## Soup\n\n7.50", False),
    ],
)
def test_a_price_question_needs_a_sum_however_it_is_typed(language, question, text, is_lacking):
    (record,) = chunk_markdown(text, "https://bakery.example/", "Bakery")
    passages = passages_of(record)
    match = Match(
        record=record, passages=passages, position=0, coverage=0, identifiers=0, strength=0
    )
    expected = expectation_of(question, next(phrasebooks(language)), Expectation())
    assert expected.lacks_price(match) == is_lacking


class NoBeech(Expectation):
    def is_met(self, ranking, match):
        return "beech" not in match.passage.text


def test_a_passage_that_lacks_what_a_follow_up_is_about_is_related_and_no_answer(searcher):
    ranking = searcher.rank("What fuel does the oven burn?", thorough=True)
    answer = quoted_answer(ranking, NoBeech(earlier=("pizza",)))
    assert (answer.answered, paths(answer.related)[0]) == (False, "/oven")


def test_the_reader_stops_at_a_sure_answer(searcher):
    ranking, read = searcher.rank("When can I get a cake?", thorough=True), []

    def count_read(log_odds):
        read.clear()
        scores = np.full(2, log_odds)
        judge(replace(ranking, read=lambda _, texts: read.extend(texts) or scores[: len(texts)]))
        return len(read)

    assert count_read(5) == 2 < count_read(0) <= 6


def test_a_list_of_questions_without_their_answers_is_no_answer(tmp_path):
    page = "# Help\n\n**Is the oven hot?**\n\n**Comfort**\n\n**Does kneading hurt the wrists?**"
    with KnowledgeBase.open(publish(tmp_path, PAGES | {"/help": page})) as kb:
        assert not kb.ask("Does kneading hurt the wrists?").answered


def test_a_bare_question_for_an_amount_is_about_the_last_topic(tmp_path):
    page = "# Odile\n\nOdile once worked at a school that taught pupils from 4 to 18 years old."
    history = [{"role": "user", "content": "do you do sourdough classes"}]
    with KnowledgeBase.open(publish(tmp_path, PAGES | {"/odile": page})) as kb:
        assert not kb.ask("up to what age", history).answered


def test_an_informal_message_is_answered_in_other_words(tmp_path):
    page = "# Visiting\n\nDogs are welcome on the terrace and in the shop."
    with KnowledgeBase.open(publish(tmp_path, PAGES | {"/visit": page})) as kb:
        assert "Dogs are welcome" in kb.ask("can i bring my puppy").answer
