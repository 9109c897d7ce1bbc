"""Endpoints differ in their limits and in the parameters that they take."""

import ssl

import pytest
import trustme

from kbcrawler.providers.bert import ModelUnavailable
from kbcrawler.providers.llm import LanguageModel
from kbcrawler.providers.llm_settings import ModelSettings
from kbcrawler.providers.search_models import Models
from tests.scripted_model import Raw, ScriptedModel

TEXTS = [f"cake number{n}" for n in range(32)]
VECTOR = Raw(200, {"data": [{"embedding": [1, 0]}]})


def embedder(url, **settings):
    return Models({"KB_EMBEDDING_BASE_URL": url, "KB_EMBEDDING_MODEL": "m"} | settings).embedder(
        True
    )


@pytest.fixture(autouse=True)
def waits(monkeypatch):
    slept = []
    monkeypatch.setattr("tenacity.nap.time", type("Clock", (), {"sleep": slept.append}))
    return slept


@pytest.mark.parametrize(("status", "most"), [(400, 10), (413, 16), (422, 1)])
def test_a_batch_limit_is_learned_once(server, status, most):
    expected = embedder(server.url).embed(TEXTS)
    server.script = lambda request: len(request["input"]) > most and (status, {"error": "no"})
    limited = embedder(server.url)
    assert (limited.embed(TEXTS) == expected).all()
    server.requests.clear()
    assert (limited.embed(TEXTS[:27]) == expected[:27]).all()
    assert server.embedded("cake") == 27


def test_a_request_that_is_refused_at_any_size_fails_soon(server):
    server.script = lambda request: (400, {"error": "no such model"})
    with pytest.raises(ModelUnavailable, match="no such model"):
        embedder(server.url).embed(TEXTS)
    assert [len(request["input"]) for request in server.requests] == [32, 16, 8, 4, 2, 1]


def test_encoding_format_is_given_up_when_it_is_refused(server):
    refusal = 400, {"detail": "Value 'float' supplied for argument 'encoding_format' is not valid"}
    server.script = lambda request: "encoding_format" in request and refusal
    voyage = embedder(server.url)
    assert [len(voyage.embed(TEXTS)) for _ in range(2)] == [32, 32]
    assert len(server.requests) == 3


def test_the_wait_that_an_endpoint_asks_for_is_kept(waits):
    limited, inside = Raw(429, "", {"Retry-After": "20"}), {"code": 429, "message": "retry in 7s"}
    with ScriptedModel(limited, Raw(200, {"error": inside}), VECTOR, limited) as server:
        assert embedder(server.url).embed(["cake"]).tolist() == [[1, 0]]
        # A question is not kept waiting: search goes on by keywords.
        with pytest.raises(ModelUnavailable, match="429"):
            embedder(server.url).embed(["cake"], questions=True)
    assert waits == [20, 7]


def test_extra_fields_are_sent_and_set_the_vectors_apart(server):
    short = embedder(server.url, KB_EMBEDDING_EXTRA_BODY='{"dimensions": 256}')
    short.embed(["cake"])
    assert server.requests[0]["dimensions"] == 256
    assert short.identity != embedder(server.url).identity


def test_an_endpoint_keeps_the_identity_that_stored_vectors_have():
    assert embedder("http://127.0.0.1:1/v1").identity == "m 877958083aed"


def test_both_kinds_of_endpoint_trust_the_certificates_named_in_dotenv(tmp_path, monkeypatch):
    authority, context = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    authority.cert_pem.write_to_path(tmp_path / "own.pem")
    monkeypatch.delenv("SSL_CERT_FILE", raising=False)
    (tmp_path / ".env").write_text("SSL_CERT_FILE=own.pem")
    with ScriptedModel(VECTOR, {"word": 1}) as server:
        accept = server.get_request

        def accept_tls():
            connection, address = accept()
            return context.wrap_socket(connection, server_side=True), address

        server.get_request, url = accept_tls, server.url.replace("http:", "https:")
        assert embedder(url).embed(["cake"]).tolist() == [[1, 0]]
        assert LanguageModel(ModelSettings("m", url)).ask("JSON", "text", dict) == {"word": 1}
