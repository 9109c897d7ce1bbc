"""Local models run as their own configuration says, or are refused."""

import json
import shutil
import tracemalloc
from types import SimpleNamespace

import numpy as np
import pytest
from safetensors.numpy import load_file, save_file
from tokenizers import Tokenizer, models, pre_tokenizers

from kbcrawler.providers import bert, search_models
from kbcrawler.providers.bert_graph import convert
from kbcrawler.providers.embeddings import LocalEmbedder, unit
from kbcrawler.providers.model_config import read_config

SIZE = 16
RANDOM = np.random.default_rng(0)
WORDS = ["?", "rye", "bun", "tart", "find", "text"]
TABLE = RANDOM.normal(size=(len(WORDS), SIZE))
WEIGHT, BIAS = RANDOM.normal(size=(4, SIZE)) / 4, RANDOM.normal(size=4)
BERT = {"model_type": "bert", "hidden_act": "gelu", "hidden_size": SIZE}
BERT |= {"num_hidden_layers": 1, "num_attention_heads": 2, "max_position_embeddings": 400}
POOLING, DENSE = "1_Pooling/config.json", "2_Dense/config.json"
SETTINGS, PROMPTS = "sentence_bert_config.json", "config_sentence_transformers.json"


def states(text):
    """With all its linear parts at zero, the model only standardizes each word's vector."""
    rows = TABLE[[WORDS.index(word) for word in text.split()]]
    return (rows - rows.mean(1, keepdims=True)) / rows.std(1, keepdims=True)


def modules(*kinds):
    paths = ["", *(f"{n}_{kind}" for n, kind in enumerate(kinds, 1))]
    types = [f"sentence_transformers.models.{kind}" for kind in ("Transformer", *kinds)]
    return {"modules.json": [{"path": p, "type": t} for p, t in zip(paths, types, strict=True)]}


@pytest.fixture
def model(tmp_path, monkeypatch):
    """Writes a tiny model with these files beside the usual ones, and returns its folder."""
    monkeypatch.setattr("huggingface_hub.constants.HF_ASSETS_CACHE", str(tmp_path / "assets"))
    folder = tmp_path / "model"
    weights = {
        "embeddings.word_embeddings.weight": TABLE,
        "embeddings.position_embeddings.weight": np.zeros((400, SIZE)),
        "embeddings.token_type_embeddings.weight": np.zeros((2, SIZE)),
    }
    attention = [f"attention.{n}" for n in ("self.query", "self.key", "self.value", "output.dense")]
    for name in [*attention, "intermediate.dense", "output.dense"]:
        weights[f"encoder.layer.0.{name}.weight"] = np.zeros((SIZE, SIZE))
        weights[f"encoder.layer.0.{name}.bias"] = np.zeros(SIZE)
    for name in ["embeddings", "encoder.layer.0.attention.output", "encoder.layer.0.output"]:
        weights[f"{name}.LayerNorm.weight"] = np.ones(SIZE)
        weights[f"{name}.LayerNorm.bias"] = np.zeros(SIZE)
    for dense in ("2_Dense", "3_Dense"):
        (folder / dense).mkdir(parents=True)
        save_file({"linear.weight": WEIGHT, "linear.bias": BIAS}, folder / dense / bert.WEIGHTS)
    save_file(weights, folder / bert.WEIGHTS)
    tokenizer = Tokenizer(models.WordLevel({word: n for n, word in enumerate(WORDS)}, "?"))
    tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
    tokenizer.save(str(folder / "tokenizer.json"))

    def write(files):
        for name, value in (
            {"config.json": BERT, POOLING: {}} | modules("Pooling") | files
        ).items():
            (folder / name).parent.mkdir(exist_ok=True)
            (folder / name).write_text(json.dumps(value))
        return folder

    return write


X = states("rye bun tart")


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({POOLING: {"pooling_mode": "cls"}}, X[0]),
        ({POOLING: {"pooling_mode": "lasttoken"}}, X[-1]),
        ({POOLING: {"pooling_mode": "weightedmean"}}, np.array([1, 2, 3]) @ X),
        ({POOLING: {"pooling_mode_max_tokens": True}}, X.max(0)),
        (
            {POOLING: {"pooling_mode": ["mean_sqrt_len_tokens", "cls"]}},
            np.concatenate([X.sum(0) / 3**0.5, X[0]]),
        ),
        (
            modules("Pooling", "Dense", "Normalize") | {DENSE: {}},
            np.tanh(WEIGHT @ X.mean(0) + BIAS),
        ),
        (
            modules("Pooling", "Normalize", "Dense")
            | {"3_Dense/config.json": {"activation_function": "torch.nn.modules.linear.Identity"}},
            WEIGHT @ unit(X.mean(0)) + BIAS,
        ),
        ({SETTINGS: {"max_seq_length": 2}}, X[:2].mean(0)),
        ({"tokenizer_config.json": {"model_max_length": 2}}, X[:2].mean(0)),
        ({PROMPTS: {"truncate_dim": 8}}, X.mean(0)[:8]),
        ({PROMPTS: {"prompts": {"passage": "text "}}}, states("text rye bun tart").mean(0)),
    ],
)
def test_the_vector_is_what_the_configuration_says(model, files, expected):
    plain = LocalEmbedder(str(model({})))
    embedder = LocalEmbedder(str(model(files)))
    assert embedder.embed(["rye bun tart"])[0] == pytest.approx(unit(expected), abs=0.005)
    only_the_length_differs = "length" in str(files)
    assert (embedder.identity == plain.identity) == only_the_length_differs


def test_a_model_is_converted_with_few_of_its_weights_in_memory(model, tmp_path):
    layers, size = 30, 256
    folder = model({"config.json": BERT | {"num_hidden_layers": layers}})
    weights = load_file(folder / bert.WEIGHTS)
    for name in [name for name in weights if "layer.0" in name]:
        wide = np.ones((size,) * weights[name].ndim, np.float32)
        weights |= {name.replace("layer.0", f"layer.{n}"): wide for n in range(layers)}
    save_file(weights, folder / bert.WEIGHTS)
    tracemalloc.start()
    try:
        convert(folder, read_config(folder), tmp_path)
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert peak < (folder / bert.WEIGHTS).stat().st_size / 10


def test_a_question_gets_the_models_own_prompt(model):
    files = {PROMPTS: {"prompts": {"query": "find ", "document": ""}}}
    embedder = LocalEmbedder(str(model(files | {SETTINGS: {"do_lower_case": True}})))
    question, passage = (embedder.embed(["Rye"], questions=asked)[0] for asked in (True, False))
    assert question == pytest.approx(unit(states("find rye").mean(0)), abs=0.005)
    assert passage == pytest.approx(unit(states("rye")[0]), abs=0.005)


def test_a_long_text_is_read_as_far_as_the_model_has_positions(model):
    embedder = LocalEmbedder(str(model({"tokenizer_config.json": {"model_max_length": 1e30}})))
    expected = unit(states("rye " * 200 + "bun " * 200).mean(0))
    assert embedder.embed(["rye " * 200 + "bun " * 900])[0] == pytest.approx(expected, abs=0.005)


@pytest.fixture
def hub(tmp_path, monkeypatch):
    """Serves the tiny model under any name, and lists what was fetched."""
    from huggingface_hub.utils import filter_repo_objects

    source, fetched = tmp_path / "model", []

    def files():
        return [p.relative_to(source).as_posix() for p in source.rglob("*") if p.is_file()]

    def info(name, revision):
        return SimpleNamespace(siblings=[SimpleNamespace(rfilename=file) for file in files()])

    def download(name, revision, allow_patterns, tqdm_class, local_dir=None):
        snapshot = local_dir or tmp_path / (revision or "commit")
        for file in filter_repo_objects(files(), allow_patterns=allow_patterns):
            (snapshot / file).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(source / file, snapshot / file)
            fetched.append((file, revision))
        return snapshot

    monkeypatch.setattr(bert, "_hub_failure", lambda _: None)
    monkeypatch.setattr("huggingface_hub.model_info", info)
    monkeypatch.setattr("huggingface_hub.snapshot_download", download)
    return fetched


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"config.json": {"model_type": "mpnet"}}, "but mpnet"),
        ({"config.json": BERT | {"position_embedding_type": "alibi"}}, "alibi"),
        ({"config.json": BERT | {"auto_map": {"AutoModel": "own.Model"}}}, "code of its own"),
        ({POOLING: {"pooling_mode": "attention"}}, "pooling mode, attention"),
        ({POOLING: []}, "1_Pooling/config.json is not understood"),
        ({POOLING: {"include_prompt": False}, PROMPTS: {"prompts": {"query": "a"}}}, "its prompt"),
        (modules("Pooling", "LayerNorm"), "LayerNorm module"),
        (modules("Pooling", "Dense") | {DENSE: {"activation_function": "nn.Mish"}}, "Mish"),
        (modules("Pooling", "Dense") | {DENSE: {"use_residual": True}}, "more than a linear"),
        (
            modules("Pooling", "Normalize", "Normalize", "Dense") | {"4_Dense/config.json": {}},
            "no 4_Dense/model.safetensors",
        ),
    ],
)
def test_an_unsupported_model_is_refused_before_its_weights_are_fetched(model, hub, files, cause):
    model(files)
    with pytest.raises(bert.ModelUnavailable, match=cause):
        LocalEmbedder("someone/model")
    assert not [file for file, _ in hub if file == "tokenizer.json" or "safetensors" in file]


@pytest.mark.parametrize(("labels", "cause"), [(1, "is a reranker"), (2, "is a classifier")])
def test_a_classifier_is_no_embedding_model(model, hub, labels, cause):
    head = {"architectures": ["BertForSequenceClassification"], "num_labels": labels}
    shutil.rmtree(model({"config.json": BERT | head, **modules()}) / "1_Pooling")
    with pytest.raises(bert.ModelUnavailable, match=cause):
        LocalEmbedder("someone/model")
    assert bert.WEIGHTS not in dict(hub)


def test_the_default_models_are_fetched_at_their_pinned_commits(model, hub):
    defaults = {v for k, v in vars(search_models).items() if k.endswith(("EMBEDDER", "RERANKER"))}
    assert defaults <= bert.PINNED_REVISIONS.keys()
    model({})
    LocalEmbedder(search_models.ENGLISH_EMBEDDER)
    assert set(dict(hub).values()) == {bert.PINNED_REVISIONS[search_models.ENGLISH_EMBEDDER]}


def test_the_default_model_keeps_the_identity_that_stored_vectors_have():
    assert LocalEmbedder(search_models.ENGLISH_EMBEDDER).identity == "53aa51172d14.1"


def test_downloaded_weights_are_not_kept_once_they_are_converted(model, hub, tmp_path):
    source = model({})
    LocalEmbedder("someone/model")
    assert bert.WEIGHTS in dict(hub)
    assert set(tmp_path.rglob(bert.WEIGHTS)) == set(source.rglob(bert.WEIGHTS))
