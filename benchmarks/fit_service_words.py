"""Makes the table of what the pieces of words mean, from a multilingual model's token embeddings.

    python benchmarks/fit_service_words.py

A piece's row starts with its place along the direction that parts the two lists of
service_examples.toml. The rest is its embedding, cut to the principal components. It writes
service_words.npz, so that a crawl needs no model. Run fit_services.py and fit_team.py afterwards.
"""

import json
import re
import tomllib
from pathlib import Path

import numpy as np
from fitting import FINDERS, Prior, fit_logistic
from huggingface_hub import hf_hub_download
from safetensors import safe_open

from kbcrawler.company.finders.service_words import LENGTH_POWER, STEP, WORD_START, split_pieces
from kbcrawler.providers.bert import PINNED_REVISIONS
from kbcrawler.text.lexicon import split_entries

MODEL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
# Latin, Cyrillic, kana and Chinese characters: the scripts of the language files.
PIECE = re.compile(f"{WORD_START}?[a-z0-9\u00df-\u017f\u0430-\u045f\u3040-\u30ff\u4e00-\u9fff]+")
L2_PENALTY = 0.3
COMPONENTS = 64
# A component's standard deviation, in the table's steps. More would make the file larger.
SPREAD = 1.2
# The components are those of the pieces that mean something: Chinese words, and long ones.
TELLING = re.compile(".{6}|.*[\u4e00-\u9fff]")


def token_vectors() -> dict[str, np.ndarray]:
    """Return the embedding of each lower-case token, centred and scaled to a length near 1."""
    tokenizer, weights = (
        hf_hub_download(MODEL, name, revision=PINNED_REVISIONS[MODEL])
        for name in ("tokenizer.json", "model.safetensors")
    )
    tokens = [token for token, _ in json.loads(Path(tokenizer).read_bytes())["model"]["vocab"]]
    kept = [
        n for n, token in enumerate(tokens) if PIECE.fullmatch(token) and token == token.lower()
    ]
    with safe_open(weights, "numpy") as file:
        vectors = file.get_tensor("embeddings.word_embeddings.weight")[kept]
    vectors -= vectors.mean(axis=0)
    vectors /= np.median(np.linalg.norm(vectors, axis=1))
    return {tokens[n]: vector for n, vector in zip(kept, vectors, strict=True)}


def main() -> None:
    vectors = token_vectors()
    examples = tomllib.loads(Path(__file__).with_name("service_examples.toml").read_text("utf-8"))
    rows, is_offer = [], []
    for kind, entries in examples.items():
        for entry in split_entries(entries):
            found = [vectors[piece] for piece in split_pieces(entry, vectors)]
            rows.append([1, *sum(found) / len(found) ** LENGTH_POWER])
            is_offer.append(kind == "offers")
    prior = Prior.of_penalties([0] + [L2_PENALTY] * (len(rows[0]) - 1))
    direction = fit_logistic(np.array(rows), np.array(is_offer), prior)[1:]
    pieces = sorted(vectors)
    table = np.array([vectors[piece] for piece in pieces])
    telling = table[[bool(TELLING.match(piece)) for piece in pieces]]
    reduced = table @ np.linalg.eigh(np.cov(telling.T)).eigenvectors[:, : -COMPONENTS - 1 : -1]
    steps = np.column_stack([table @ direction / STEP, SPREAD * reduced / reduced.std()])
    np.savez_compressed(
        FINDERS / "service_words.npz",
        pieces=np.frombuffer(" ".join(pieces).encode(), np.uint8),
        rows=steps.round().astype(np.int8),
    )


if __name__ == "__main__":
    main()
