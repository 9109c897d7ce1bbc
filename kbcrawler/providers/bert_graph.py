"""A BERT checkpoint, as its publisher uploads it, turned into an 8-bit ONNX graph.

This is what lets any such model run without torch. The table of word vectors stays out of the
graph: it is most of a multilingual model, and mapped from disk it takes no time to load.
Weights are read, converted and written one at a time, so that a small server can convert a model.
"""

import re
from importlib import import_module
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray
from onnx import GraphProto, ModelProto, NodeProto, TensorProto, helper, numpy_helper
from safetensors import safe_open

from kbcrawler.providers.model_config import (
    GRAPH_MODULES,
    WEIGHTS,
    Dense,
    ModelConfig,
    first_position,
)

FUSED = "com.microsoft"
# Not 127: on x86 processors without VNNI, larger weights overflow the 16-bit sums.
_LARGEST_STEP = 64


class Weights:
    """A checkpoint's weights by their short names. Each is read when asked for, and not kept."""

    def __init__(self, path: Path) -> None:
        self._path = path
        with safe_open(path, "numpy") as file:
            names = file.keys()
        self._names = {_short_name(name): name for name in names}

    def __contains__(self, name: object) -> bool:
        return name in self._names

    def __getitem__(self, name: str) -> NDArray[Any]:
        return self.read(name, np.float32)

    def read(self, name: str, dtype: type[np.floating[Any]]) -> NDArray[Any]:
        # An open file would keep every page that was read mapped.
        with safe_open(self._path, "numpy") as file:
            stored: NDArray[Any] = file.get_tensor(self._names[name])
        return stored.astype(dtype, copy=False)


def _short_name(name: str) -> str:
    short = re.sub(r"^\w*berta?\.", "", name)
    # The first checkpoints have TensorFlow's names.
    return short.replace("Norm.gamma", "Norm.weight").replace("Norm.beta", "Norm.bias")


class Graph:
    """An ONNX graph under construction. Its methods add nodes and return their output's name.

    Each constant goes to `file` at once, as a model of its own. Protobuf reads messages that
    follow each other as one.
    """

    def __init__(self, weights: Weights, config: dict[str, Any], file: BinaryIO) -> None:
        self.weights = weights
        self.config = config
        self.nodes: list[NodeProto] = []
        self._file = file
        self._constants = 0
        # Whether each token's activations are quantized on a scale of their own.
        self.scales_each_token = False

    def add(self, op: str, *inputs: str | NDArray[Any], domain: str = "", **attributes: Any) -> str:
        names = [value if isinstance(value, str) else self._constant(value) for value in inputs]
        output = f"n{len(self.nodes)}"
        self.nodes.append(helper.make_node(op, names, [output], domain=domain, **attributes))
        return output

    def _constant(self, value: NDArray[Any]) -> str:
        name = f"c{self._constants}"
        self._constants += 1
        tensor = numpy_helper.from_array(np.ascontiguousarray(value), name)
        self._file.write(ModelProto(graph=GraphProto(initializer=[tensor])).SerializeToString())
        return name

    def pair(self, name: str) -> tuple[NDArray[Any], NDArray[Any]]:
        return self.weights[f"{name}.weight"], self.weights[f"{name}.bias"]

    def exact_linear(self, x: str, name: str) -> str:
        weight, bias = self.pair(name)
        return self.add("Add", self.add("MatMul", x, weight.T), bias)

    def linear(self, x: str, name: str) -> str:
        weight, bias = self.pair(name)
        scale = np.abs(weight).max(axis=1).clip(1e-12) / _LARGEST_STEP
        steps = np.rint(weight.T / scale).astype(np.int8)
        if not self.scales_each_token:
            return self.add("DynamicQuantizeMatMul", x, steps, scale, "", bias, domain=FUSED)
        largest = self.add("ReduceMax", self.add("Abs", x), axes=[-1])
        scaled = self.add("Div", x, largest)
        product = self.add("DynamicQuantizeMatMul", scaled, steps, scale, domain=FUSED)
        return self.add("Add", self.add("Mul", product, largest), bias)

    def norm(self, x: str, skip: str, name: str) -> str:
        """Add a residual connection and a layer normalization.

        These five operators are vectorized, and take under half the time of the fused one.
        """
        gain, bias = self.pair(name)
        epsilon = self.config.get("layer_norm_eps", 1e-12)
        x = self.add("Add", x, skip)
        x = self.add("Sub", x, self.add("ReduceMean", x, axes=[-1]))
        x = self.add("SimplifiedLayerNormalization", x, gain, epsilon=epsilon, axis=-1)
        return self.add("Add", x, bias)

    def layer(self, wanted: str, context: str, name: str) -> str:
        """Add a transformer layer, in which the tokens `wanted` attend to all of `context`."""
        attended = self.add(
            "MultiHeadAttention",
            self.linear(wanted, f"{name}.attention.self.query"),
            self.linear(context, f"{name}.attention.self.key"),
            self.linear(context, f"{name}.attention.self.value"),
            domain=FUSED,
            num_heads=self.config["num_attention_heads"],
        )
        return self.after_attention(attended, wanted, name)

    def after_attention(self, attended: str, wanted: str, name: str) -> str:
        """Add the rest of a layer: the attention's projection and the feed-forward network."""
        mixed = self.linear(attended, f"{name}.attention.output.dense")
        x = self.norm(mixed, wanted, f"{name}.attention.output.LayerNorm")
        # GELU's tanh form is twice as fast, and its error is far below that of 8-bit numbers.
        wide = self.add("FastGelu", self.linear(x, f"{name}.intermediate.dense"), domain=FUSED)
        return self.norm(self.linear(wide, f"{name}.output.dense"), x, f"{name}.output.LayerNorm")

    def classify(self, first: str) -> str:
        roberta = "classifier.out_proj.weight" in self.weights
        pooler, head = (
            ("classifier.dense", "classifier.out_proj")
            if roberta
            else ("pooler.dense", "classifier")
        )
        pooled = self.exact_linear(first, pooler)
        if self.config.get("pooler_hidden_act") == "gelu":
            return self.exact_linear(self.add("Gelu", pooled, domain=FUSED), head)
        return self.exact_linear(self.add("Tanh", pooled), head)

    def pool(self, states: str, mode: str) -> str:
        """Pool the states of all tokens into one vector."""
        tokens = np.array([1])
        if mode in ("cls", "lasttoken"):
            states = self.add("Gather", states, np.array([0 if mode == "cls" else -1]), axis=1)
            mode = "mean"
        if mode in ("mean", "max"):
            return self.add(f"Reduce{mode.title()}", states, axes=[1], keepdims=0)
        ranks = self.add("Cast", self.add("Add", "positions", np.array([1])), to=TensorProto.FLOAT)
        ranks = self.add("Unsqueeze", ranks, np.array([2]))
        if mode == "weightedmean":
            states = self.add("Mul", states, ranks)
            divisor = self.add("ReduceSum", ranks, tokens, keepdims=0)
        else:
            divisor = self.add("Sqrt", self.add("ReduceMax", ranks, axes=[1], keepdims=0))
        return self.add("Div", self.add("ReduceSum", states, tokens, keepdims=0), divisor)

    def dense(self, x: str, weights: Weights, activation: str) -> str:
        x = self.add("MatMul", x, weights["linear.weight"].T)
        if "linear.bias" in weights:
            x = self.add("Add", x, weights["linear.bias"])
        return self.add(activation.title(), x, domain=FUSED if activation == "GELU" else "")


def convert(source: Path, model_config: ModelConfig, target: Path) -> None:
    """Write model.onnx and words.npy for the model in `source`.

    The graph takes one text's word vectors and token types. What it gives depends on the task.
    """
    weights = Weights(source / WEIGHTS)
    table = weights.read("embeddings.word_embeddings.weight", np.float16)
    np.save(target / "words.npy", table)
    width = table.shape[1]
    del table
    with (target / "model.onnx").open("wb") as file:
        graph = Graph(weights, model_config.transformer, file)
        file.write(_model(graph, model_config, source, width).SerializeToString())


def _model(graph: Graph, model_config: ModelConfig, source: Path, width: int) -> ModelProto:
    """Add a model's nodes, and return it without its constants. `width` is a word vector's."""
    classifies = model_config.task in ("reranker", "classifier")
    architecture = import_module(f"{__package__}.{GRAPH_MODULES[graph.config['model_type']]}")
    x = architecture.encode(graph, classifies or model_config.pooling == ("cls",))
    if classifies:
        output = graph.classify(graph.pool(x, "cls"))
    elif model_config.task == "reader":
        output = x
    else:
        output = _embedding(graph, x, model_config, source)

    describe = helper.make_tensor_value_info
    inputs = [
        describe("words", TensorProto.FLOAT, [1, "tokens", width]),
        describe("types", TensorProto.INT64, [1, "tokens"]),
        describe("positions", TensorProto.INT64, [1, "tokens"]),
    ]
    outputs = [describe(output, TensorProto.FLOAT, None)]
    return helper.make_model(
        helper.make_graph(graph.nodes, "bert", inputs, outputs),
        opset_imports=[helper.make_opsetid("", 17), helper.make_opsetid(FUSED, 1)],
        ir_version=8,
    )


def _embedding(graph: Graph, states: str, config: ModelConfig, source: Path) -> str:
    """Pool the tokens' states, and apply the modules that follow."""
    x = graph.add("Concat", *(graph.pool(states, mode) for mode in config.pooling), axis=1)
    for layer in config.layers:
        if isinstance(layer, Dense):
            x = graph.dense(x, Weights(source / layer.weights), layer.activation)
        else:
            x = graph.add("LpNormalization", x)
    if config.dimensions:
        x = graph.add("Slice", x, np.array([0]), np.array([config.dimensions]), np.array([1]))
    return x


def encode(graph: Graph, first_only: bool) -> str:
    """Add a BERT or RoBERTa encoder, which gives the state of every token or of the first only."""
    x = _embed(graph)
    *layers, last = (f"encoder.layer.{n}" for n in range(graph.config["num_hidden_layers"]))
    for name in layers:
        x = graph.layer(x, x, name)
    return graph.layer(graph.add("Gather", x, np.array([0]), axis=1) if first_only else x, x, last)


def _embed(graph: Graph) -> str:
    start = first_position(graph.config)
    positions = graph.weights["embeddings.position_embeddings.weight"][start:]
    types = graph.weights["embeddings.token_type_embeddings.weight"]
    place = graph.add(
        "Add", graph.add("Gather", positions, "positions"), graph.add("Gather", types, "types")
    )
    return graph.norm("words", place, "embeddings.LayerNorm")
