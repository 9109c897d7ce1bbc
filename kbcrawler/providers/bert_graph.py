"""A BERT checkpoint, as its publisher uploads it, turned into an 8-bit ONNX graph.

This is what lets any such model run without torch. The table of word vectors stays out of the
graph: it is most of a multilingual model, and mapped from disk it takes no time to load.
"""

import json
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from onnx import NodeProto, TensorProto, helper, numpy_helper
from safetensors.numpy import load_file

ARCHITECTURES = ("bert", "xlm-roberta")
_FUSED = "com.microsoft"
# Not 127: on x86 processors without VNNI, larger weights overflow the 16-bit sums.
_LARGEST_STEP = 64


class _Graph:
    def __init__(self, weights: dict[str, NDArray[Any]], config: dict[str, Any]) -> None:
        self.weights = weights
        self.config = config
        self.nodes: list[NodeProto] = []
        self.constants: list[TensorProto] = []

    def add(self, op: str, *inputs: str | NDArray[Any], domain: str = "", **attributes: Any) -> str:
        names = [value if isinstance(value, str) else self._constant(value) for value in inputs]
        output = f"n{len(self.nodes)}"
        self.nodes.append(helper.make_node(op, names, [output], domain=domain, **attributes))
        return output

    def _constant(self, value: NDArray[Any]) -> str:
        name = f"c{len(self.constants)}"
        self.constants.append(numpy_helper.from_array(np.ascontiguousarray(value), name))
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
        return self.add("DynamicQuantizeMatMul", x, steps, scale, "", bias, domain=_FUSED)

    def norm(self, x: str, skip: str, name: str) -> str:
        epsilon = self.config["layer_norm_eps"]
        return self.add(
            "SkipLayerNormalization", x, skip, *self.pair(name), domain=_FUSED, epsilon=epsilon
        )

    def layer(self, wanted: str, context: str, name: str) -> str:
        """The next states of the tokens `wanted`, which attend to all of `context`."""
        attended = self.add(
            "MultiHeadAttention",
            self.linear(wanted, f"{name}.attention.self.query"),
            self.linear(context, f"{name}.attention.self.key"),
            self.linear(context, f"{name}.attention.self.value"),
            domain=_FUSED,
            num_heads=self.config["num_attention_heads"],
        )
        mixed = self.linear(attended, f"{name}.attention.output.dense")
        x = self.norm(mixed, wanted, f"{name}.attention.output.LayerNorm")
        wide = self.add("Gelu", self.linear(x, f"{name}.intermediate.dense"), domain=_FUSED)
        return self.norm(self.linear(wide, f"{name}.output.dense"), x, f"{name}.output.LayerNorm")

    def classify(self, first: str) -> str:
        roberta = "classifier.out_proj.weight" in self.weights
        pooler, head = (
            ("classifier.dense", "classifier.out_proj")
            if roberta
            else ("pooler.dense", "classifier")
        )
        return self.exact_linear(self.add("Tanh", self.exact_linear(first, pooler)), head)


def convert(source: Path, target: Path) -> None:
    """Write model.onnx and words.npy. Raises ValueError if `source` is another kind of model.

    The graph takes one text's word vectors and token types. It gives a score if the model has a
    classifier, and else the text's embedding.
    """
    config = json.loads((source / "config.json").read_text("utf-8"))
    if config.get("model_type") not in ARCHITECTURES or config.get("hidden_act") != "gelu":
        raise ValueError("it is not a BERT or XLM-RoBERTa model")
    weights = {
        name.removeprefix("bert.").removeprefix("roberta."): value.astype(np.float32, copy=False)
        for name, value in load_file(source / "model.safetensors").items()
    }
    np.save(target / "words.npy", weights["embeddings.word_embeddings.weight"].astype(np.float16))

    graph = _Graph(weights, config)
    scores = any(name.startswith("classifier.") for name in weights)
    pooling = source / "1_Pooling" / "config.json"
    first_only = scores or (
        pooling.exists() and json.loads(pooling.read_text("utf-8")).get("pooling_mode_cls_token")
    )
    x = _embed(graph)
    *layers, last = (f"encoder.layer.{n}" for n in range(config["num_hidden_layers"]))
    for name in layers:
        x = graph.layer(x, x, name)
    x = graph.layer(graph.add("Gather", x, np.array([0]), axis=1) if first_only else x, x, last)
    x = graph.add("ReduceMean", x, axes=[1], keepdims=0)
    output = graph.classify(x) if scores else x

    describe = helper.make_tensor_value_info
    inputs = [
        describe("words", TensorProto.FLOAT, [1, "tokens", config["hidden_size"]]),
        describe("types", TensorProto.INT64, [1, "tokens"]),
        describe("positions", TensorProto.INT64, [1, "tokens"]),
    ]
    outputs = [describe(output, TensorProto.FLOAT, None)]
    model = helper.make_model(
        helper.make_graph(graph.nodes, "bert", inputs, outputs, graph.constants),
        opset_imports=[helper.make_opsetid("", 17), helper.make_opsetid(_FUSED, 1)],
        ir_version=8,
    )
    (target / "model.onnx").write_bytes(model.SerializeToString())


def _embed(graph: _Graph) -> str:
    # RoBERTa counts positions from after its padding token.
    start = 0 if graph.config["model_type"] == "bert" else graph.config["pad_token_id"] + 1
    positions = graph.weights["embeddings.position_embeddings.weight"][start:]
    types = graph.weights["embeddings.token_type_embeddings.weight"]
    place = graph.add(
        "Add", graph.add("Gather", positions, "positions"), graph.add("Gather", types, "types")
    )
    return graph.norm("words", place, "embeddings.LayerNorm")
