"""Running a small BERT model on the CPU: fetched and converted once, then loaded from disk."""

import hashlib
import json
import os
import re
import tempfile
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache, lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from kbcrawler.errors import KbError
from kbcrawler.terminal import warn

if TYPE_CHECKING:
    from tokenizers import CompiledTokenizer

MAX_TOKENS = 256
HUB_SECONDS = 8
_REMEMBERED_SECONDS = 60
_CONVERSION = 1
_FILES = ["config.json", "tokenizer.json", "model.safetensors", "1_Pooling/config.json"]
_TOKENIZERS: "dict[bytes, CompiledTokenizer]" = {}

Text = str | tuple[str, str]


class ModelUnavailable(KbError):
    """A model cannot be fetched, loaded or reached."""


class Bert:
    """Safe to call from several threads."""

    def __init__(self, folder: Path) -> None:
        os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
        import onnxruntime
        from tokenizers import Truncation

        self.fingerprint = (folder / "fingerprint").read_text("ascii")
        self._tokenizer = _tokenizer(folder / "tokenizer.json")
        self._truncation = Truncation(MAX_TOKENS)
        self._words = np.load(folder / "words.npy", mmap_mode="r")
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        self._session = onnxruntime.InferenceSession(
            folder / "model.onnx", options, providers=["CPUExecutionProvider"]
        )
        self.outputs = len(self._run_one("a"))

    def run(self, texts: Sequence[Text]) -> NDArray[np.float32]:
        """A row for each text. Each runs alone: in a batch, its neighbours would change it."""
        with ThreadPoolExecutor(_cores()) as pool:
            return np.stack(list(pool.map(self._run_one, texts)))

    def _run_one(self, text: Text) -> NDArray[np.float32]:
        tokens = self._tokenizer.encode(
            text, encode_special_tokens=True, padding=None, truncation=self._truncation
        )
        inputs = {
            "words": self._words[tokens.ids][None].astype(np.float32),
            "types": np.array([tokens.type_ids], np.int64),
            "positions": np.arange(len(tokens), dtype=np.int64)[None],
        }
        return np.asarray(self._session.run(None, inputs)[0][0])


def _tokenizer(path: Path) -> "CompiledTokenizer":
    """A multilingual one takes half a second to compile, and two models may share it."""
    from tokenizers import Tokenizer

    key = hashlib.sha256(path.read_bytes()).digest()
    if key not in _TOKENIZERS:
        _TOKENIZERS[key] = Tokenizer.from_file(str(path)).compile()
    return _TOKENIZERS[key]


def _cores() -> int:
    usable = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(usable or 1, 16)


def load(name: str) -> Bert:
    """`name` is a model on the Hugging Face hub, or a folder with the same files."""
    try:
        folder = _converted_folder(name)
        if not folder.is_dir():
            _prepare(name, folder)
        return _loaded(folder)
    except Exception as error:  # the hub, safetensors and onnxruntime share no narrower class
        reason = str(error).strip().partition("\n")[0].rstrip(".") or type(error).__name__
        raise ModelUnavailable(f"Cannot load the model {name}: {reason}.") from error


_loaded = cache(Bert)


def _converted_folder(name: str) -> Path:
    from huggingface_hub.constants import HF_ASSETS_CACHE

    identity = f"{_CONVERSION} {name}"
    if Path(name).is_dir():
        weights = (Path(name) / "model.safetensors").resolve()
        identity = f"{_CONVERSION} {weights} {weights.stat().st_mtime_ns}"
    label = re.sub(r"[^\w.-]", "-", Path(name).name)
    suffix = hashlib.sha256(identity.encode()).hexdigest()[:12]
    return Path(HF_ASSETS_CACHE) / "kbcrawler" / f"{label}-{suffix}"


def _prepare(name: str, folder: Path) -> None:
    from filelock import FileLock

    from kbcrawler.providers.bert_graph import convert

    folder.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(f"{folder}.lock"), tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
        if folder.is_dir():  # another process was first
            return
        source = Path(name) if Path(name).is_dir() else _download(name)
        draft = Path(scratch) / "draft"
        draft.mkdir()
        convert(source, draft)
        tokenizer = json.loads((source / "tokenizer.json").read_bytes())
        tokenizer |= {"padding": None, "truncation": None}
        (draft / "tokenizer.json").write_text(json.dumps(tokenizer, sort_keys=True), "ascii")
        with (source / "model.safetensors").open("rb") as weights:
            fingerprint = hashlib.file_digest(weights, "sha256").hexdigest()[:12]
        (draft / "fingerprint").write_text(f"{fingerprint}.{_CONVERSION}", "ascii")
        draft.rename(folder)


def _download(name: str) -> Path:
    from huggingface_hub import snapshot_download

    if reason := _hub_failure(int(time.monotonic() // _REMEMBERED_SECONDS)):
        try:
            return Path(snapshot_download(name, allow_patterns=_FILES, local_files_only=True))
        except FileNotFoundError:
            raise ModelUnavailable(f"Hugging Face cannot be reached ({reason})") from None
    warn(f"Fetching the model {name}. This happens once.")
    return Path(snapshot_download(name, allow_patterns=_FILES))


@lru_cache(maxsize=1)
def _hub_failure(_period: int) -> str | None:
    """The hub's client has no time limit, so behind a firewall that drops packets it hangs."""
    from huggingface_hub import constants, get_session

    try:
        get_session().head(constants.ENDPOINT, timeout=HUB_SECONDS, follow_redirects=False)
    except Exception as error:  # noqa: BLE001 (its HTTP library differs between releases)
        return str(error) or type(error).__name__
    return None
