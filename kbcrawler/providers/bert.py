"""Running a small BERT model on the CPU: fetched and converted once, then loaded from disk."""

import ctypes
import hashlib
import json
import mmap
import os
import re
import sys
import tempfile
import threading
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache, lru_cache
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any

import msgspec
import numpy as np
from numpy.typing import NDArray

from kbcrawler.config.certificates import authorities_for_libraries
from kbcrawler.errors import KbError
from kbcrawler.providers.model_config import (
    CONFIG_FILES,
    WEIGHTS,
    InputConfig,
    ModelConfig,
    Task,
    read_config,
)
from kbcrawler.terminal import warn

if TYPE_CHECKING:
    from kbcrawler.providers.tokenizer import Tokens

# How long to wait for the Hugging Face hub before working offline.
HUB_SECONDS = 8
# How long a failure to reach the hub is remembered, so that each model does not wait again.
_REMEMBERED_SECONDS = 60
# Raise this when the conversion changes a model's vectors, or a pinned revision changes.
_CONVERSION = 1
# The verifier's model, and the reader's. Though it was trained on English, it errs less in the
# other languages than the multilingual models of a size that a CPU can run.
ENTAILMENT_MODEL = "MoritzLaurer/DeBERTa-v3-large-mnli-fever-anli-ling-wanli"
# The default models. Thresholds were measured with these commits. Search's models read 256 tokens.
PINNED_REVISIONS = {
    "sentence-transformers/all-MiniLM-L6-v2": "1110a243fdf4706b3f48f1d95db1a4f5529b4d41",
    "cross-encoder/ms-marco-MiniLM-L6-v2": "233902d25c440f23af6f7d6e94d2946bac0bee0a",
    "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2": (
        "e8f8c211226b894fcb81acc59f3b34ba3efd5f42"
    ),
    "cross-encoder/mmarco-mMiniLMv2-L12-H384-v1": "1427fd652930e4ba29e8149678df786c240d8825",
    ENTAILMENT_MODEL: "b3546ea6b0346eb6f8d5d68b13c7dc6d0376b3d7",
}
_INPUTS_FILE, _HEAD_FILE = "inputs.json", "head.json"
# So that threads which need a model at the same time load one copy of it.
_LOADING = threading.Lock()

Text = str | tuple[str, str]


class ModelUnavailable(KbError):
    """A model cannot be fetched, loaded or reached."""


class Bert:
    """A converted BERT model, run with ONNX Runtime. It is thread-safe.

    `labels` names a classifier's outputs, in lower case.
    """

    def __init__(self, folder: Path) -> None:
        os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
        import onnxruntime

        from kbcrawler.providers.tokenizer import load_tokenizer

        self.fingerprint = (folder / "fingerprint").read_text("ascii")
        self._tokenizer = load_tokenizer(folder / "tokenizer.json")
        inputs = folder / _INPUTS_FILE
        saved = inputs.read_bytes() if inputs.exists() else b"{}"
        self.inputs = msgspec.json.decode(saved, type=InputConfig)
        self._words = np.load(folder / "words.npy", mmap_mode="r")
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        self._session = onnxruntime.InferenceSession(
            folder / "model.onnx", options, providers=["CPUExecutionProvider"]
        )
        _release_freed_memory()
        self.task: Task
        self.labels: list[str] = []
        if (folder / _HEAD_FILE).exists():
            self.task, self.labels = json.loads((folder / _HEAD_FILE).read_bytes())
        else:
            self.task = "reranker" if len(self.run(["a"])[0]) == 1 else "embedding model"

    def run(self, texts: Sequence[Text]) -> NDArray[np.float32]:
        """Return a row of outputs for each text: a vector, or a logit for each label."""
        return np.stack(self._run_each(self._encode(texts)))

    def tokenize(self, text: Text) -> list[int]:
        """Return the ids of the tokens that the model reads of a text or a pair of texts."""
        return self._encode([text])[0][0]

    def states_of_second(self, pairs: Sequence[tuple[str, str]]) -> NDArray[np.float32]:
        """Return for each pair of texts a reader's mean state over the second one's tokens."""
        encoded = self._encode(pairs)
        # The last token only closes the pair.
        counts = [max(sum(types) - 1, 1) for _, types in encoded]
        each = zip(self._run_each(encoded), counts, strict=True)
        return np.stack([states[-1 - count : -1].mean(axis=0) for states, count in each])

    def token_means(self, texts: Sequence[Text]) -> NDArray[np.float32]:
        """Return the mean input vector of each text's tokens. The model is not run."""
        table = np.asarray(self._words)
        with self._reading_words():
            means = [table[ids].mean(axis=0, dtype=np.float32) for ids, _ in self._encode(texts)]
        return np.stack(means)

    @contextmanager
    def _reading_words(self) -> Iterator[None]:
        """Unmap the word table's pages after use. Linux maps far more of them than were read."""
        yield
        if sys.platform == "linux":
            self._words.base.madvise(mmap.MADV_DONTNEED)

    def _encode(self, texts: Sequence[Text]) -> "list[Tokens]":
        if self.inputs.lower_case:
            texts = [text.lower() if isinstance(text, str) else text for text in texts]
        return self._tokenizer.encode(texts, self.inputs.max_tokens)

    def _run_each(self, encoded: "list[Tokens]") -> list[NDArray[np.float32]]:
        """Return each text's outputs. A reader gives a row for each token.

        Each text runs alone, because quantization in a batch would depend on its neighbours.
        """
        with self._reading_words(), ThreadPoolExecutor(_cores()) as pool:
            return list(pool.map(self._run_one, encoded))

    def _run_one(self, tokens: "Tokens") -> NDArray[np.float32]:
        ids, types = tokens
        inputs = {
            "words": self._words[ids][None].astype(np.float32),
            "types": np.array([types], np.int64),
            "positions": np.arange(len(ids), dtype=np.int64)[None],
        }
        return np.asarray(self._session.run(None, inputs)[0][0])


def _release_freed_memory() -> None:
    """Give back what loading a model has freed. glibc would keep it, some 100 MB for a reader."""
    if sys.platform == "linux" and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        trim(0)


def _cores() -> int:
    usable = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(usable or 1, 16)


def load(name: str, task: Task = "embedding model") -> Bert:
    """Load a model for a task, by its name on the Hugging Face hub or its folder."""
    try:
        if not find_spec("onnxruntime"):
            raise ValueError(
                "onnxruntime is not installed. On an Intel Mac or macOS 13, install kbcrawler "
                "with Python 3.13"
            )
        folder = _converted_folder(name, task)
        if not folder.is_dir():
            _prepare(name, folder, task)
        with _LOADING:
            model = _loaded(folder)
        _check_task(model.task, task)
        return model
    except Exception as error:  # the hub, safetensors and onnxruntime share no narrower class
        reason = str(error).strip().partition("\n")[0].rstrip(".") or type(error).__name__
        raise ModelUnavailable(f"Cannot load the model {name}: {reason}.") from error


_loaded = cache(Bert)


def _check_task(found: Task, wanted: Task) -> None:
    if found != wanted:
        is_, not_ = (f"{'an' if task[0] == 'e' else 'a'} {task}" for task in (found, wanted))
        raise ValueError(f"it is {is_}, not {not_}")


def _converted_folder(name: str, task: Task) -> Path:
    from huggingface_hub.constants import HF_ASSETS_CACHE

    identity = f"{_CONVERSION} {name}"
    if Path(name).is_dir():
        config = read_config(Path(name))
        files = [(Path(name) / file).resolve() for file in ("tokenizer.json", *config.weight_files)]
        identity = f"{_CONVERSION} {config} {[(str(f), f.stat().st_mtime_ns) for f in files]}"
    elif name not in PINNED_REVISIONS:
        # Under the bare name there may be a conversion that ignored the model's configuration.
        identity += " configured"
    if task == "reader":  # the same model may have been converted whole
        identity += f" {task}"
    label = re.sub(r"[^\w.-]", "-", Path(name).name)
    suffix = hashlib.sha256(identity.encode()).hexdigest()[:12]
    return Path(HF_ASSETS_CACHE) / "kbcrawler" / f"{label}-{suffix}"


def _prepare(name: str, folder: Path, task: Task) -> None:
    from filelock import FileLock

    from kbcrawler.providers.bert_graph import convert

    folder.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(f"{folder}.lock"), tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
        if folder.is_dir():  # another process was first
            return
        downloads = Path(scratch) / "downloads"
        source = Path(name) if Path(name).is_dir() else _download(name, task, downloads)
        config = read_config(source).for_task(task)
        _check_task(config.task, task)
        draft = Path(scratch) / "draft"
        draft.mkdir()
        convert(source, config, draft)
        has_head = task in ("classifier", "reader")
        if has_head:
            (draft / _HEAD_FILE).write_text(json.dumps([task, config.labels]), "ascii")
        if has_head or name not in PINNED_REVISIONS:
            (draft / _INPUTS_FILE).write_bytes(msgspec.json.encode(config.inputs))
        tokenizer = json.loads((source / "tokenizer.json").read_bytes())
        tokenizer |= {"padding": None, "truncation": None}
        (draft / "tokenizer.json").write_text(json.dumps(tokenizer, sort_keys=True), "ascii")
        (draft / "fingerprint").write_text(_fingerprint(source, config), "ascii")
        draft.rename(folder)


def _fingerprint(source: Path, config: ModelConfig) -> str:
    """Hash what decides a model's vectors. Stored vectors are found by this, so it must be stable.

    The length is no part of it: vectors stay comparable when more or less of a text is read.
    """
    digests = []
    for name in config.weight_files:
        with (source / name).open("rb") as weights:
            digests.append(hashlib.file_digest(weights, "sha256").hexdigest()[:12])
    if not config.is_basic or config.inputs.lower_case:
        steps = [config.pooling, config.layers, config.dimensions, config.inputs.lower_case]
        digests.append(hashlib.sha256(msgspec.json.encode(steps)).hexdigest()[:12])
    return f"{'-'.join(digests)}.{_CONVERSION}"


@authorities_for_libraries()
def _download(name: str, task: Task, target: Path) -> Path:
    """Fetch a model's configuration, and its weights only if it is supported.

    Weights that the hub's shared cache lacks go to `target`: they are needed only to convert them.
    """
    from huggingface_hub import model_info, snapshot_download
    from huggingface_hub.utils.tqdm import tqdm

    class NoBar(tqdm):
        def __init__(self, *args: Any, **options: Any) -> None:
            super().__init__(*args, **options | {"disable": True})  # type: ignore[no-untyped-call]

    revision = PINNED_REVISIONS.get(name)
    if reason := _hub_failure(int(time.monotonic() // _REMEMBERED_SECONDS)):
        if cached := _cached_snapshot(name, revision):
            return cached
        raise ModelUnavailable(f"Hugging Face cannot be reached ({reason})")
    files = {file.rfilename for file in model_info(name, revision=revision).siblings or ()}
    if "config.json" not in files:
        raise ValueError("it has no config.json")
    folder = Path(
        snapshot_download(name, revision=revision, allow_patterns=CONFIG_FILES, tqdm_class=NoBar)
    )
    config = read_config(folder, files).for_task(task)
    _check_task(config.task, task)
    wanted = ["tokenizer.json", *config.weight_files]
    if all((folder / file).is_file() for file in wanted):
        return folder
    warn(f"Fetching the model {name}. This happens once.")
    # The folder is named by its commit, so the weights are those of this configuration.
    wanted += CONFIG_FILES
    bar = tqdm if sys.stderr.isatty() else NoBar  # a log would keep each of its updates
    snapshot_download(
        name, revision=folder.name, allow_patterns=wanted, local_dir=target, tqdm_class=bar
    )
    return target


def _cached_snapshot(name: str, revision: str | None) -> Path | None:
    from huggingface_hub import try_to_load_from_cache

    weights = try_to_load_from_cache(name, WEIGHTS, revision=revision)
    if not isinstance(weights, str):
        return None
    folder = Path(weights).parent
    # Without its list of modules, a sentence-transformers model could lose one unnoticed.
    is_partial = (folder / "1_Pooling").is_dir() and not (folder / "modules.json").exists()
    return None if is_partial and not revision else folder


@lru_cache(maxsize=1)
def _hub_failure(_period: int) -> str | None:
    """Return why the hub cannot be reached, or None.

    The hub's client has no time limit, so it hangs behind a firewall that drops packets.
    """
    from huggingface_hub import constants, get_session

    try:
        get_session().head(constants.ENDPOINT, timeout=HUB_SECONDS, follow_redirects=False)
    except Exception as error:  # noqa: BLE001 (its HTTP library differs between releases)
        return str(error) or type(error).__name__
    return None
