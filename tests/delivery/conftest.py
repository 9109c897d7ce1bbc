import os
import uuid

import pytest

from tests.delivery import servers
from tests.retrieval.endpoint import Endpoint


@pytest.fixture(autouse=True)
def own_settings(monkeypatch, tmp_path):
    """The developer's variables, .env and sites.toml stay out."""
    monkeypatch.chdir(tmp_path)
    for name in list(os.environ):
        if name.startswith(("KB_", "OPENAI_")) or name.lower().endswith("_proxy"):
            monkeypatch.delenv(name)


@pytest.fixture
def endpoint(monkeypatch):
    """Embeddings come from a scripted server. `env` says so to another process."""
    with Endpoint() as server:
        server.env = {"KB_EMBEDDING_BASE_URL": server.url, "KB_EMBEDDING_MODEL": "counting"}
        for name, value in server.env.items():
            monkeypatch.setenv(name, value)
        yield server
        server.shutdown()


@pytest.fixture(scope="session")
def postgres_port():
    with servers.postgres_server() as port:
        yield port


@pytest.fixture(scope="session")
def chroma_port(tmp_path_factory):
    with servers.chroma_server(tmp_path_factory.mktemp("chroma")) as port:
        yield port


@pytest.fixture
def postgres(postgres_port):
    return servers.Postgres(postgres_port, f"t{uuid.uuid4().hex}")


@pytest.fixture
def chroma(chroma_port):
    return servers.Chroma(chroma_port, f"c{uuid.uuid4().hex}")


@pytest.fixture
def qdrant(tmp_path):
    return servers.Qdrant(tmp_path / "qdrant")


@pytest.fixture(params=["postgres", "chroma", "qdrant"])
def database(request):
    return request.getfixturevalue(request.param)
