import json
import socket

import numpy as np
import pytest
from safetensors.numpy import save_file
from tokenizers import Tokenizer, models, pre_tokenizers

from kbcrawler import KnowledgeBase
from kbcrawler.errors import UsageError
from kbcrawler.providers import bert
from kbcrawler.providers.search_models import ENGLISH_EMBEDDER, ENGLISH_RERANKER, Models
from tests.retrieval.bakery import paths, publish


def test_the_converted_reranker_gives_the_scores_on_its_model_card():
    passages = [
        "Berlin had a population of 3,520,031 registered inhabitants in an area of 891.82 square "
        "kilometers.",
        "Berlin is well known for its museums.",
    ]
    scores = Models().reranker(english=True).score("How many people live in Berlin?", passages)
    assert scores == pytest.approx([8.61, -4.32], abs=0.5)


def test_a_vector_does_not_depend_on_the_texts_beside_it():
    embedder = Models().embedder(english=True)
    together = embedder.embed(["rye bread", "a very long text " * 500])
    assert (together[0] == embedder.embed(["rye bread"])[0]).all()


def test_a_model_that_was_fetched_loads_without_the_network(user, serve):
    Models().embedder(english=True), Models().reranker(english=True)
    publish(user.kb)
    hub = serve()
    result = user.run("search", user.kb, "shipping", "--json", env={"HF_ENDPOINT": hub.origin})
    assert (result.json[0]["method"], result.stderr, hub.hits) == ("hybrid", "", [])


def test_with_no_model_to_be_had_search_uses_keywords_and_says_so(user, tmp_path):
    publish(user.kb)
    offline = {"HF_HOME": str(tmp_path / "empty"), "HF_HUB_OFFLINE": "1"}
    result = user.run("search", user.kb, "refunded", "--json", env=offline)
    assert [(hit["title"], hit["method"]) for hit in result.json] == [("Refunds", "keywords")]
    assert "by keywords alone" in result.stderr
    assert ENGLISH_EMBEDDER in user.run("index", user.kb, env=offline, code=1).stderr


def test_a_hub_that_never_answers_is_waited_for_once(knowledge, tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(bert, "HUB_SECONDS", 0.1)
    monkeypatch.setattr(bert, "_REMEMBERED_SECONDS", 10**12)
    for cache in ("HF_ASSETS_CACHE", "HF_HUB_CACHE"):
        monkeypatch.setattr(f"huggingface_hub.constants.{cache}", str(tmp_path / cache))
    bert._hub_failure.cache_clear()
    with socket.create_server(("127.0.0.1", 0)) as silent:
        address = f"http://127.0.0.1:{silent.getsockname()[1]}"
        monkeypatch.setattr("huggingface_hub.constants.ENDPOINT", address)
        hits = knowledge().search("refunded")
    attempts = bert._hub_failure.cache_info().misses
    bert._hub_failure.cache_clear()
    assert ([hit.method for hit in hits], attempts) == (["keywords"], 1)
    assert "Hugging Face cannot be reached" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("setting", "model", "cause"),
    [
        ("KB_EMBEDDING_MODEL", ENGLISH_RERANKER, "not an embedding model"),
        ("KB_RERANK_MODEL", ENGLISH_EMBEDDER, "not a reranker"),
        ("KB_EMBEDDING_MODEL", ".", "model.safetensors"),
    ],
)
def test_the_wrong_kind_of_model_is_named(knowledge, monkeypatch, capsys, setting, model, cause):
    monkeypatch.setenv(setting, model)
    assert paths(knowledge().search("refund", 1)) == ["/refunds"]
    assert cause in capsys.readouterr().err


def test_a_model_in_a_folder_computes_what_its_weights_say(tmp_path, monkeypatch):
    monkeypatch.setattr("huggingface_hub.constants.HF_ASSETS_CACHE", str(tmp_path / "assets"))
    size, rng = 16, np.random.default_rng(0)
    words = rng.normal(size=(3, size))
    weights = {
        "embeddings.word_embeddings.weight": words,
        "embeddings.position_embeddings.weight": np.zeros((300, size)),
        "embeddings.token_type_embeddings.weight": np.zeros((2, size)),
    }
    # With all its linear parts at zero, a layer only normalises.
    linear = ["self.query", "self.key", "self.value", "output.dense"]
    for name in [*(f"attention.{n}" for n in linear), "intermediate.dense", "output.dense"]:
        weights[f"encoder.layer.0.{name}.weight"] = np.zeros((size, size))
        weights[f"encoder.layer.0.{name}.bias"] = np.zeros(size)
    for name in ["embeddings", "encoder.layer.0.attention.output", "encoder.layer.0.output"]:
        weights |= {
            f"{name}.LayerNorm.weight": np.ones(size),
            f"{name}.LayerNorm.bias": np.zeros(size),
        }
    save_file(weights, tmp_path / "model.safetensors")
    config = {"model_type": "bert", "hidden_act": "gelu", "layer_norm_eps": 1e-12}
    config |= {"hidden_size": size, "num_hidden_layers": 1, "num_attention_heads": 2}
    (tmp_path / "config.json").write_text(json.dumps(config))
    (tmp_path / "1_Pooling").mkdir()
    (tmp_path / "1_Pooling/config.json").write_text('{"pooling_mode_cls_token": true}')
    tokenizer = Tokenizer(models.WordLevel({"?": 0, "rye": 1, "bun": 2}, "?"))
    tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
    tokenizer.save(str(tmp_path / "tokenizer.json"))
    first_word = (words[2] - words[2].mean()) / words[2].std()
    assert bert.load(str(tmp_path)).run(["bun rye"])[0] == pytest.approx(first_word, abs=0.01)


def test_only_the_embedding_key_goes_to_the_endpoint(knowledge, endpoint, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "for-another-service")
    monkeypatch.setenv("KB_LLM_API_KEY", "for-another-service")
    assert paths(knowledge().search("sesame", 1)) == ["/allergens"]
    assert "another" not in str(endpoint.headers)
    monkeypatch.setenv("KB_EMBEDDING_API_KEY", "own-key")
    knowledge().search("sesame")
    assert endpoint.headers[-1]["Authorization"] == "Bearer own-key"


@pytest.mark.parametrize("change", [{"salt": "x"}, {"size": 128}])
def test_another_model_under_the_same_name_shares_no_vectors(knowledge, endpoint, change):
    knowledge().search("sesame")
    vars(endpoint).update(change)
    assert paths(knowledge().search("sesame", 1)) == ["/allergens"]
    assert endpoint.embedded("Odile") == 2


def test_a_busy_endpoint_is_tried_again(knowledge, endpoint):
    endpoint.script = lambda request: (429, {}) if len(endpoint.requests) == 1 else None
    assert knowledge().search("sesame")[0].method == "hybrid"


@pytest.mark.parametrize(
    "reply",
    [
        (401, {"error": "own-key is wrong"}),
        (200, {"data": []}),
        (200, {"data": [{"embedding": []}]}),
        (200, "a page"),
    ],
)
def test_a_failing_endpoint_leaves_keywords(knowledge, endpoint, monkeypatch, capsys, reply):
    monkeypatch.setenv("KB_EMBEDDING_API_KEY", "own-key")
    endpoint.script = lambda request: reply
    kb = knowledge()
    assert [hit.method for hit in kb.search("sesame") + kb.search("bicycle")] == ["keywords"] * 2
    said = capsys.readouterr().err
    assert said.count("by keywords alone") == 1
    assert "own-key" not in said


def test_an_endpoint_that_is_back_is_used_again(knowledge, endpoint, monkeypatch):
    monkeypatch.setattr("kbcrawler.retrieval.searcher.RETRY_SECONDS", 0)
    endpoint.script = lambda request: (401, {}) if len(endpoint.requests) == 1 else None
    kb = knowledge()
    assert [kb.search("sesame")[0].method for _ in range(2)] == ["keywords", "hybrid"]


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"KB_EMBEDDING_BASE_URL": "http://127.0.0.1/v1"}, "KB_EMBEDDING_MODEL"),
        ({"KB_EMBEDDING_BASE_URL": "localhost", "KB_EMBEDDING_MODEL": "m"}, "http://"),
    ],
)
def test_wrong_settings_are_refused(folder, monkeypatch, settings, cause):
    for name, value in settings.items():
        monkeypatch.setenv(name, value)
    with pytest.raises(UsageError, match=cause):
        KnowledgeBase.open(publish(folder))
