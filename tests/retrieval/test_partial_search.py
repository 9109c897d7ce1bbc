"""A site with too much to embed is searched partially. Here, "too much" is a few passages."""

import asyncio
import threading

import pytest
from click.testing import CliRunner

from kbcrawler.background_index import BackgroundIndex
from kbcrawler.bot.chat import Chat, Question
from kbcrawler.bot.limits import Limits
from kbcrawler.bot.sites import PublicSite
from kbcrawler.cli.main import main
from kbcrawler.fleet.schedule import _index_if_searched
from kbcrawler.fleet.tasks import Task
from tests.retrieval.bakery import PAGES, paths, publish

LARGE = PAGES | {f"/loaf{n}": f"# Loaf {n}\n\nThis takes {n} grams of rye." for n in range(70)}
DELIVERY, UNKNOWN = "How much does delivery cost?", "Which telescopes measure quasar redshift?"


@pytest.fixture(autouse=True)
def few_are_many(monkeypatch):
    monkeypatch.setattr("kbcrawler.api.QUICKLY_EMBEDDED", 5)
    monkeypatch.setenv("KB_READER_MODEL", "none")


def vectors(kb):
    return kb.store.db.execute("SELECT count(*) FROM search_vectors").fetchone()[0]


def test_only_candidates_are_embedded_until_the_index_is_asked_for(knowledge, folder):
    kb, threads = knowledge(), set(threading.enumerate())
    assert kb.search("quasar") == [] and vectors(kb) == 0
    hits = kb.search("bicycle")
    assert (paths(hits), hits[0].method, vectors(kb)) == (["/delivery"], "partial", 1)
    assert kb.search("bicycle", language="de") == []
    assert set(threading.enumerate()) <= threads

    answer = kb.ask(DELIVERY)
    assert answer.partial and "£4.50" in answer.answer
    assert f"kbcrawler index {folder}" in answer.notice
    declined = kb.ask(f"{UNKNOWN} Do you rent submarines?")
    assert declined.partial and not declined.answered
    assert "only part of the site" in declined.answer and "on the site." not in declined.answer
    turns = [{"role": "user", "content": DELIVERY}]
    assert paths(kb.search("When is it free?", history=turns))[0] == "/delivery"
    for command in ("search", "ask"):
        assert "kbcrawler index" in CliRunner().invoke(main, [command, str(folder), UNKNOWN]).stderr

    assert CliRunner().invoke(main, ["index", str(folder)]).exit_code == 0
    assert kb.search("bicycle")[0].method == "hybrid"
    publish(folder, PAGES | {"/delivery": PAGES["/delivery"].replace("4.50", "6.00")})
    declined = kb.ask(UNKNOWN)
    assert (declined.partial, declined.notice) == (False, None)
    assert declined.answer.startswith("I found no answer on the site.")


def test_a_server_answers_while_it_indexes_and_pays_for_each_text_once(knowledge, endpoint):
    stuck, go = threading.Event(), threading.Event()

    def hold(request):
        if len(endpoint.requests) == 4:  # the sample, two batches, and then the last
            stuck.set()
            go.wait(60)

    endpoint.script = hold
    index = BackgroundIndex(knowledge(LARGE))
    try:
        index.progress()
        assert stuck.wait(60)
        assert index.search("bicycle", 4, wait=0)[0].method == "partial"
        assert "is being built" in index.ask(DELIVERY, wait=0).notice
        assert len(endpoint.requests) == 4
    finally:
        go.set()
    assert index.progress(wait=60).ready
    assert index.search("bicycle", 4)[0].method == "hybrid"
    assert endpoint.embedded("grams of rye") == 70 and endpoint.embedded("volcano") == 1


def test_a_server_indexes_again_after_its_model_has_failed(knowledge, endpoint, monkeypatch):
    monkeypatch.setattr("kbcrawler.background_index.RETRY_SECONDS", 0)
    endpoint.script = lambda _: (401, {}) if len(endpoint.requests) == 2 else None
    index = BackgroundIndex(knowledge(LARGE))
    assert index.progress(wait=60).ready and index.kb.partial_notice()
    assert index.progress(wait=60).ready and not index.kb.partial_notice()


def test_a_round_indexes_only_a_site_that_has_been_searched(knowledge, folder, endpoint):
    kb, task = knowledge(LARGE), Task(name="bakery", source="bakery", folder=folder)
    _index_if_searched(task)
    assert not endpoint.requests
    assert kb.search("bicycle")[0].method == "partial"
    _index_if_searched(task)
    calls = len(endpoint.requests)
    _index_if_searched(task)
    assert len(endpoint.requests) == calls
    assert kb.search("bicycle")[0].method == "hybrid"


def test_the_bot_keeps_no_partial_decline_in_its_cache_or_as_a_gap(folder, endpoint):
    go = threading.Event()
    endpoint.script = lambda _: None if len(endpoint.requests) == 1 or go.wait(60) else (500, {})
    site = PublicSite(publish(folder, LARGE), None, {"public": True, "fallback": "We have none."})
    chat = Chat(site, Limits(), has_model=False)
    question = Question(UNKNOWN, [], "visitor", None)
    try:
        _, reply = asyncio.run(chat.ask(question))
    finally:
        go.set()
    assert "only part of the site" in reply.text and "being indexed" in reply.notice
    assert len(site.log.exchanges()) == 1 and not site.log.gaps()
    assert site.index.progress(wait=60).ready
    _, reply = asyncio.run(chat.ask(question))
    assert reply.text == "We have none." and len(site.log.gaps()) == 1
    site.index.close()
