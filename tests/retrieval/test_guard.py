import pytest

from kbcrawler.providers.search_models import Models
from kbcrawler.retrieval.evaluation import evaluate, objection
from kbcrawler.retrieval.questions import Question
from kbcrawler.retrieval.searcher import Searcher
from kbcrawler.store.versions import current
from tests.retrieval.bakery import PAGES, candidate, publish

QUESTIONS = """question,expected
What does delivery cost?,£4.50
When is the shop open?,/hours
Who founded the bakery?,Odile Marchetti
Is a damaged cake refunded?,https://bakery.example/refunds
Do you handle nuts?,/allergens
"""
GUTTED = PAGES | {"/team": "# Team\n\nPlease log in.", "/delivery": "# Delivery\n\nPlease log in."}


@pytest.fixture
def questions(tmp_path):
    (tmp_path / "questions.csv").write_text(QUESTIONS, "utf-8")
    return tmp_path / "questions.csv"


def judge(kb, pages, questions):
    return objection(candidate(kb.store, pages).version, current(kb.store), questions)


def test_a_refresh_that_loses_answers_is_objected_to(knowledge, questions):
    kb = knowledge()
    reason = judge(kb, GUTTED, questions)
    assert "3 of the 5" in reason
    assert '"Who founded the bakery?"' in reason
    assert "£4.50" in kb.search("delivery")[0].content


def test_one_changed_price_is_no_objection(knowledge, questions, endpoint):
    dearer = PAGES | {"/delivery": PAGES["/delivery"].replace("4.50", "14.50")}
    assert judge(knowledge(), dearer, questions) is None


def test_a_model_that_fails_halfway_does_not_count_against_the_candidate(
    knowledge, tmp_path, endpoint
):
    (tmp_path / "vague.csv").write_text("Shipping?,/\nPostage?,/", "utf-8")
    kb = knowledge({"/": PAGES["/delivery"]})
    endpoint.script = lambda request: (400, {}) if "tricycle" in str(request) else None
    pages = {"/": PAGES["/delivery"].replace("bicycle", "tricycle")}
    assert judge(kb, pages, tmp_path / "vague.csv") is None


@pytest.mark.parametrize(
    ("page", "text", "found"),
    [
        ("/help/caf%C3%A9", "", True),
        ("help/café/", "", True),
        ("http://www.Bakery.example/help/café/index.html#top", "", True),
        ("/café", "", False),
        ("/", "", False),
        ("https://other.example/help/café", "", False),
        ("", "COSTS  £4.50 a cup", True),
        ("", "£4", False),
        ("/help/café", "£5", False),
    ],
)
def test_expectations_match_as_people_write_them(knowledge, keywords_only, page, text, found):
    kb = knowledge({"/help/caf%C3%A9/": "# Coffee\n\nIt costs **£4.50** a [cup](/cups)."})
    result = evaluate(Searcher(current(kb.store), Models()), [Question("coffee", page, text)])
    assert result.found == found


def test_eval_compares_the_last_two_versions(user, questions):
    publish(publish(user.kb), GUTTED)
    keywords = {"KB_EMBEDDING_MODEL": "none"}
    result = user.run("eval", user.kb, questions, "--json", env=keywords).json
    assert [(v["version"], v["found"]) for v in result["versions"]] == [(1, 5), (2, 3)]
    assert result["comparison"]["lost"] == ["What does delivery cost?", "Who founded the bakery?"]
    said = user.run("eval", user.kb, questions, 2, 1, env=keywords).stdout
    assert "Version 1 is not clearly worse than version 2" in said
    assert "gained: Who founded the bakery?" in said
    assert "Cannot read" in user.run("eval", user.kb, "missing.csv", code=2).stderr
