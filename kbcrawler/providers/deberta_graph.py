"""The ONNX graph of a DeBERTa-v3 encoder, whose attention also scores relative positions."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from kbcrawler.providers.bert_graph import Graph

# The settings that the graph assumes. All published DeBERTa-v3 models have them.
_SUPPORTED = {
    "relative_attention": True,
    "share_att_key": True,
    "position_biased_input": False,
    "norm_rel_ebd": "layer_norm",
    "type_vocab_size": 0,
    "conv_kernel_size": 0,
}
# A score is the sum of three products: content with content, and each with the other's position.
_SCORE_TERMS = 3


def encode(graph: Graph, first_only: bool) -> str:
    """Add the encoder, and return the states of all tokens. `first_only` saves nothing here."""
    config = graph.config
    for name, value in _SUPPORTED.items():
        if config.get(name, 0) != value:
            raise ValueError(f"its {name} is {config.get(name)}, and only {value} is supported")
    # A few tokens have huge activations. On one scale for all, the others would be rounded away.
    graph.scales_each_token = True
    epsilon = config["layer_norm_eps"]
    x = graph.add(
        "LayerNormalization", "words", *graph.pair("embeddings.LayerNorm"), epsilon=epsilon
    )
    table = graph.weights["encoder.rel_embeddings.weight"]
    table = (table - table.mean(1, keepdims=True)) / np.sqrt(table.var(1, keepdims=True) + epsilon)
    gain, bias = graph.pair("encoder.LayerNorm")
    attention = _Attention(graph, table * gain + bias)
    for number in range(config["num_hidden_layers"]):
        name = f"encoder.layer.{number}"
        x = graph.after_attention(attention.attend(x, f"{name}.attention.self"), x, name)
    return x


def _table_rows(longest: int, buckets: int) -> NDArray[np.int64]:
    """Return the position table's row for each distance from `-longest` to `longest`.

    Near distances have a row each, and far ones share rows on a logarithmic scale.
    """
    distances, near = np.arange(-longest, longest + 1), buckets // 2
    growth = np.log(np.abs(distances).clip(near) / near) / np.log((longest - 1) / near)
    far = np.sign(distances) * (np.ceil(growth * (near - 1)) + near)
    rows = np.where(np.abs(distances) <= near, distances, far) + buckets
    return rows.clip(0, 2 * buckets - 1).astype(np.int64)


class _Attention:
    """Disentangled attention. Tensors are [heads, tokens, ...], since a text runs alone."""

    def __init__(self, graph: Graph, table: NDArray[Any]) -> None:
        self._graph, self._table = graph, table
        config, add = graph.config, graph.add
        self._heads = config["num_attention_heads"]
        self._size = config["hidden_size"] // self._heads
        longest = config["max_position_embeddings"]
        distances = add("Sub", add("Transpose", "positions"), "positions")
        rows = _table_rows(longest, config["position_buckets"])
        used = add("Gather", rows, add("Add", distances, np.array([longest])))
        # A short text needs only the middle of the table.
        self._first = add("Reshape", add("ReduceMin", used), np.array([1]))
        self._end = add("Add", add("Reshape", add("ReduceMax", used), np.array([1])), np.array([1]))
        each_head = np.zeros((self._heads, 1, 1), np.int64)
        self._rows = add("Add", add("Sub", used, self._first), each_head)
        self._mirrored = add("Transpose", self._rows, perm=[0, 2, 1])

    def attend(self, x: str, name: str) -> str:
        """Add one layer's attention over the states `x`."""
        add = self._graph.add
        query, key, value = (self._split(x, f"{name}.{n}_proj") for n in ("query", "key", "value"))
        by_key = self._by_position(key, f"{name}.query_proj", self._mirrored)
        scores = add(
            "Sum",
            add("MatMul", query, add("Transpose", key, perm=[0, 2, 1])),
            self._by_position(query, f"{name}.key_proj", self._rows),
            add("Transpose", by_key, perm=[0, 2, 1]),
        )
        scale = np.array([(_SCORE_TERMS * self._size) ** -0.5], np.float32)
        attended = add("MatMul", add("Softmax", add("Mul", scores, scale)), value)
        joined = np.array([1, -1, self._heads * self._size])
        return add("Reshape", add("Transpose", attended, perm=[1, 0, 2]), joined)

    def _split(self, x: str, name: str) -> str:
        shape = np.array([-1, self._heads, self._size])
        heads = self._graph.add("Reshape", self._graph.linear(x, name), shape)
        return self._graph.add("Transpose", heads, perm=[1, 0, 2])

    def _by_position(self, content: str, projection: str, rows: str) -> str:
        add = self._graph.add
        weight, bias = self._graph.pair(projection)
        table = (self._table @ weight.T + bias).T.reshape(self._heads, self._size, -1)
        used = add("Slice", table, self._first, self._end, np.array([2]))
        return add("GatherElements", add("MatMul", content, used), rows, axis=2)
