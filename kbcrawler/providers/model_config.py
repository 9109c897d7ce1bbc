"""What a local model's own configuration files say about how to run it.

The files are those of transformers and sentence-transformers. They are small, so a model that
cannot be run faithfully is refused before its weights are downloaded.
"""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal, TypeVar

import msgspec

CONFIG_FILES = ["*config*.json", "modules.json"]
WEIGHTS = "model.safetensors"
# For a reranker, which reads 30 passages for each question, and for a model that states no length.
MAX_TOKENS = 256
# A reader stops after so many layers. Later ones keep little but the classifier's own labels.
_READER_LAYERS = 20

# The module that builds the graph of each `model_type`. It has the function `encode`.
GRAPH_MODULES = {
    "bert": "bert_graph",
    "roberta": "bert_graph",
    "xlm-roberta": "bert_graph",
    "deberta-v2": "deberta_graph",
}

# In the order in which sentence-transformers joins them, by the flags of its older releases.
_POOLING_FLAGS = {
    "pooling_mode_cls_token": "cls",
    "pooling_mode_max_tokens": "max",
    "pooling_mode_mean_tokens": "mean",
    "pooling_mode_mean_sqrt_len_tokens": "mean_sqrt_len_tokens",
    "pooling_mode_weightedmean_tokens": "weightedmean",
    "pooling_mode_lasttoken": "lasttoken",
}
_ACTIVATIONS = ("Identity", "Tanh", "ReLU", "GELU", "Sigmoid")
_QUESTION_PROMPTS = ("query", "search_query", "retrieval.query", "question")
_PASSAGE_PROMPTS = ("document", "passage", "corpus", "search_document", "retrieval.passage")

T = TypeVar("T")
# What a model gives for a text or a pair of texts: a vector, one score, a score for each of its
# labels, or the state of each token.
Task = Literal["embedding model", "reranker", "classifier", "reader"]


class Prompts(msgspec.Struct, frozen=True):
    """What a model was trained to see in front of a question and of a passage."""

    question: str = ""
    passage: str = ""

    def apply(self, texts: Sequence[str], questions: bool) -> list[str]:
        """Put the right prompt in front of each text."""
        return [(self.question if questions else self.passage) + text for text in texts]


class InputConfig(msgspec.Struct, frozen=True):
    """How a text is prepared for the model."""

    max_tokens: int = MAX_TOKENS
    lower_case: bool = False
    prompts: Prompts | None = None


@dataclass(frozen=True)
class Dense:
    """A linear layer after pooling. `weights` is its file in the model's folder."""

    weights: str
    activation: str


@dataclass(frozen=True)
class Normalize:
    """Scaling to length 1."""


@dataclass(frozen=True)
class ModelConfig:
    """`transformer` is config.json. Only an embedding model has `pooling`, and `layers` after it.

    `is_basic` says that the weights alone fix the embedding: nothing follows pooling, which is
    the mean, or the first token under the flag `pooling_mode_cls_token`.
    """

    transformer: dict[str, Any]
    inputs: InputConfig
    pooling: tuple[str, ...] = ()
    layers: tuple[Dense | Normalize, ...] = ()
    dimensions: int | None = None
    is_basic: bool = True
    task: Task = "embedding model"

    @property
    def labels(self) -> list[str]:
        """List a classifier's labels, in the order of its outputs."""
        names = self.transformer.get("id2label") or {}
        return [names[number].lower() for number in sorted(names, key=int)]

    def for_task(self, task: Task) -> "ModelConfig":
        """Cut a classifier down to a reader, if that is the task."""
        if (self.task, task) != ("classifier", "reader"):
            return self
        layers = {"num_hidden_layers": _READER_LAYERS}
        return replace(self, transformer=self.transformer | layers, task=task)

    @property
    def weight_files(self) -> list[str]:
        """List the files that hold the model's weights."""
        return [WEIGHTS, *(layer.weights for layer in self.layers if isinstance(layer, Dense))]


class _Module(msgspec.Struct):
    type: str
    path: str = ""

    @property
    def kind(self) -> str:
        is_standard = self.type.startswith("sentence_transformers.")
        return self.type.rpartition(".")[2] if is_standard else self.type


class _DenseFile(msgspec.Struct):
    activation_function: str = "Tanh"
    module_input_name: str = "sentence_embedding"
    module_output_name: str | None = None
    use_residual: bool = False


class _InputFile(msgspec.Struct):
    max_seq_length: int | None = None
    model_max_length: float | None = None
    do_lower_case: bool | None = None


class _ModelFile(msgspec.Struct):
    prompts: dict[str, str | None] | None = None
    default_prompt_name: str | None = None
    truncate_dim: int | None = None


def read_config(folder: Path, files: Collection[str] | None = None) -> ModelConfig:
    """Read a model's configuration. Raises ValueError if the model is not supported.

    `files` lists the model's files when not all of them are in `folder` yet.
    """

    def require(names: Sequence[str]) -> None:
        has = files.__contains__ if files else lambda name: (folder / name).is_file()
        if missing := [name for name in names if not has(name)]:
            raise ValueError(f"it has no {' and no '.join(missing)}")

    if not (folder / "config.json").is_file():
        require([WEIGHTS, "config.json"])
    transformer = _read(folder, "config.json", dict[str, Any])
    positions = _check_transformer(transformer)
    modules = _modules(folder)
    if not modules and (task := _task(transformer)) != "embedding model":
        length = min(MAX_TOKENS, positions) if task == "reranker" else positions
        config = ModelConfig(transformer, InputConfig(length), task=task)
    else:
        config = _embedder(folder, transformer, modules, positions)
    require(["tokenizer.json", *config.weight_files])
    return config


def _read(folder: Path, name: str, shape: type[T], default: bytes = b"{}") -> T:
    path = folder / name
    text = path.read_bytes().removeprefix(b"\xef\xbb\xbf") if path.is_file() else default
    try:
        return msgspec.json.decode(text, type=shape)
    except msgspec.DecodeError as error:
        raise ValueError(f"its {name} is not understood ({error})") from None


def _check_transformer(config: dict[str, Any]) -> int:
    """Refuse what the graph would compute wrongly, and return how many tokens the model takes."""
    if config.get("model_type") not in GRAPH_MODULES:
        raise ValueError(
            f"it is not a BERT, RoBERTa or DeBERTa-v3 model, but {config.get('model_type')}"
        )
    if "AutoModel" in str(config.get("auto_map")):
        raise ValueError("it needs code of its own")
    supported = {"hidden_act": "gelu", "position_embedding_type": "absolute", "is_decoder": False}
    for name, value in supported.items():
        if (config.get(name) or value) != value:
            raise ValueError(f"its {name} is {config[name]}, and only {value} is supported")
    return int(config.get("max_position_embeddings", MAX_TOKENS)) - first_position(config)


def first_position(config: dict[str, Any]) -> int:
    """Return the position of a text's first token. RoBERTa counts from after its padding token."""
    return int(config.get("pad_token_id", 1)) + 1 if "roberta" in config["model_type"] else 0


def _task(config: dict[str, Any]) -> Task:
    architecture = (config.get("architectures") or [""])[0]
    labels = len(config.get("id2label") or ()) or config.get("num_labels", 2)
    if architecture.endswith("ForSequenceClassification"):
        return "reranker" if labels == 1 else "classifier"
    if architecture.endswith(("Classification", "QuestionAnswering")):
        raise ValueError(f"it is a classifier of a kind that is not supported ({architecture})")
    return "embedding model"


def _modules(folder: Path) -> list[_Module]:
    """List the modules that follow the transformer."""
    modules = _read(folder, "modules.json", list[_Module], b"[]")
    if not modules:
        return [_Module("Pooling", "1_Pooling")] if (folder / "1_Pooling").is_dir() else []
    if modules[0].kind != "Transformer" or modules[0].path:
        raise ValueError(f"its first module, {modules[0].kind}, is not the model in its top folder")
    for module in modules[1:]:
        if not re.fullmatch(r"\w[\w.-]*", module.path):
            raise ValueError(f"its {module.kind} module has no folder of its own")
    return [module for module in modules[1:] if module.kind != "Dropout"]


def _embedder(
    folder: Path, transformer: dict[str, Any], modules: list[_Module], positions: int
) -> ModelConfig:
    pooling: dict[str, Any] = {}
    if modules:
        if modules[0].kind != "Pooling":
            raise ValueError(f"its {modules[0].kind} module is not supported")
        if not (folder / modules[0].path / "config.json").is_file():
            raise ValueError(f"it has no {modules[0].path}/config.json")
        pooling = _read(folder, f"{modules[0].path}/config.json", dict[str, Any])
    modes = _pooling_modes(pooling)
    layers = [_layer(folder, module) for module in modules[1:]]
    while layers[-1:] == [Normalize()]:  # every vector is scaled in the end
        layers.pop()

    model = _read(folder, "config_sentence_transformers.json", _ModelFile)
    inputs = _inputs(folder, positions, _prompts(model))
    if inputs.prompts and pooling.get("include_prompt") is False:
        raise ValueError("it leaves its prompt out of pooling, which is not supported")
    basic_mode = "cls" if pooling.get("pooling_mode_cls_token") else "mean"
    is_basic = modes == (basic_mode,) and not layers and not model.truncate_dim
    return ModelConfig(transformer, inputs, modes, tuple(layers), model.truncate_dim, is_basic)


def _pooling_modes(pooling: dict[str, Any]) -> tuple[str, ...]:
    flagged = [mode for flag, mode in _POOLING_FLAGS.items() if pooling.get(flag)]
    stated = pooling.get("pooling_mode") or flagged or "mean"
    modes = tuple(stated) if isinstance(stated, list) else (stated,)
    for mode in modes:
        if mode not in _POOLING_FLAGS.values():
            raise ValueError(f"its pooling mode, {mode}, is not supported")
    return modes


def _layer(folder: Path, module: _Module) -> Dense | Normalize:
    if module.kind == "Normalize":
        return Normalize()
    if module.kind != "Dense":
        raise ValueError(f"its {module.kind} module is not supported")
    dense = _read(folder, f"{module.path}/config.json", _DenseFile, default=b"")
    activation = dense.activation_function.rpartition(".")[2]
    if activation not in _ACTIVATIONS:
        raise ValueError(f"its Dense module's activation, {activation}, is not supported")
    ends = {dense.module_input_name, dense.module_output_name or dense.module_input_name}
    if dense.use_residual or ends != {"sentence_embedding"}:
        raise ValueError("its Dense module is more than a linear layer, which is not supported")
    return Dense(f"{module.path}/{WEIGHTS}", activation)


def _inputs(folder: Path, positions: int, prompts: Prompts | None) -> InputConfig:
    own = _read(folder, "sentence_bert_config.json", _InputFile)
    tokenizer = _read(folder, "tokenizer_config.json", _InputFile)
    stated = own.max_seq_length or tokenizer.model_max_length or MAX_TOKENS
    lower_case = bool(own.do_lower_case and not tokenizer.do_lower_case)
    return InputConfig(int(min(stated, positions)), lower_case, prompts)


def _prompts(model: _ModelFile) -> Prompts | None:
    """Find the retrieval prompts. Empty ones say nothing: they are saved with every model."""
    stated = {name: text for name, text in (model.prompts or {}).items() if text}
    default = stated.get(model.default_prompt_name or "", "")
    question, passage = (
        next((stated[name] for name in names if name in stated), default)
        for names in (_QUESTION_PROMPTS, _PASSAGE_PROMPTS)
    )
    return Prompts(question, passage) if question or passage else None
