import os

import pytest

from kbcrawler import KnowledgeBase
from tests.retrieval.bakery import PAGES, publish
from tests.retrieval.endpoint import Endpoint


@pytest.fixture(autouse=True)
def own_settings(monkeypatch, tmp_path):
    """The developer's variables and .env stay out."""
    monkeypatch.chdir(tmp_path)
    for name in [name for name in os.environ if name.startswith(("KB_", "OPENAI_"))]:
        monkeypatch.delenv(name)


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "kb"


@pytest.fixture
def knowledge(folder):
    """Publishes pages as the next version, and opens the knowledge base."""
    opened = []

    def make(pages=PAGES, **options):
        opened.append(KnowledgeBase.open(publish(folder, pages, **options)))
        return opened[-1]

    yield make
    for kb in opened:
        kb.close()


@pytest.fixture
def keywords_only(monkeypatch):
    monkeypatch.setenv("KB_EMBEDDING_MODEL", "none")


@pytest.fixture
def server():
    with Endpoint() as started:
        yield started
        started.shutdown()


@pytest.fixture
def endpoint(server, monkeypatch):
    """Embeddings come from the scripted server, and nothing is reranked."""
    monkeypatch.setenv("KB_EMBEDDING_BASE_URL", server.url)
    monkeypatch.setenv("KB_EMBEDDING_MODEL", "counting")
    monkeypatch.setenv("KB_RERANK_MODEL", "none")
    return server
