"""Scores words by how much they look like a person's name, and writes name_words.txt.gz.

    uv run --with nomquamgender==0.1.4 benchmarks/fit_name_words.py

The names come from the lists of Faker and nomquamgender (both MIT licence). They teach a classifier
over the word embeddings of multilingual BERT (Apache 2.0), which scores every capitalised word of
its vocabulary. Ordinary words are those that two models' vocabularies have in lower case. All these
teach a second classifier, over runs of letters, for any other word. So a crawl needs no model.
Run fit_team.py afterwards.
"""

import gzip
import json
import re
from collections import Counter, defaultdict
from importlib import import_module
from importlib.metadata import distribution
from pathlib import Path

import numpy as np
from fitting import Prior, chances, newton_step
from huggingface_hub import hf_hub_download
from safetensors import safe_open

from kbcrawler.company.finders import person_names
from kbcrawler.company.finders.person_names import MOST_TELLING, letter_runs, word_key
from kbcrawler.providers.bert import PINNED_REVISIONS

MODEL = "google-bert/bert-base-multilingual-cased"
REVISION = "3f076fdb1ab68d5b2880cb87a0886f315b8146f8"
SECOND_MODEL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
# Faker has the common names of these places, mostly from their statistics offices.
LOCALES = """en_US en_GB en_IE en_IN en_NZ de_DE de_AT de_CH fr_FR fr_BE fr_CH es_ES es_MX es_CO
    it_IT pt_PT pt_BR nl_NL nl_BE ru_RU pl_PL"""
# These lists have many names that are ordinary words elsewhere.
RARE_LOCALES = "en tr_TR sv_SE da_DK no_NO fi_FI cs_CZ hr_HR ro_RO hu_HU id_ID uk_UA"
# The most common Chinese and Japanese surnames cover most people. Rarer ones are other words too.
HAN_SURNAMES = 120
WORD = re.compile("[a-z\u00df-\u017f\u0430-\u045f]{2,}")
# A given name counts if this many of nomquamgender's sources have it. It takes more if the name is
# an ordinary word too.
LEAST_SOURCES, MANY_SOURCES = 8, 20
# A run of letters is kept if this many words have it.
LEAST_WORDS = 12


def faker_names(kind: str, locales: str) -> list[str]:
    """Return Faker's "first_names" or "last_names", in the order of its lists."""
    modules = (import_module(f"faker.providers.person.{place}") for place in locales.split())
    return [name for module in modules for name in getattr(module.Provider, kind)]


def listed(kind: str, locales: str) -> set[str]:
    """Return the words of Faker's names as keys of the table."""
    words = map(word_key, " ".join(faker_names(kind, locales)).split())
    return {word for word in words if len(word) > 2 and WORD.fullmatch(word)}


def count_sources() -> dict[str, int]:
    """Return the given names of many countries, each with the number of lists that have it."""
    path = distribution("nomquamgender").locate_file("nomquamgender/name_data.json")
    names = json.loads(Path(str(path)).read_bytes())
    return {x: row[0] for x, row in names.items() if row[0] >= LEAST_SOURCES and WORD.fullmatch(x)}


def more_lower_case_words() -> set[str]:
    """Return the words of a larger vocabulary, which has some names in lower case too."""
    path = hf_hub_download(SECOND_MODEL, "tokenizer.json", revision=PINNED_REVISIONS[SECOND_MODEL])
    tokens = (token for token, _ in json.loads(Path(path).read_bytes())["model"]["vocab"])
    return {word_key(x[1:]) for x in tokens if x[0] == "▁" and WORD.fullmatch(x, 1) and len(x) > 5}


def vocabulary() -> tuple[list[str], np.ndarray, set[str]]:
    """Return the model's capitalised words, their embeddings, and its words in lower case."""
    words, weights = (
        hf_hub_download(MODEL, name, revision=REVISION)
        for name in ("vocab.txt", "model.safetensors")
    )
    tokens = Path(words).read_text("utf-8").split("\n")
    kept = [n for n, x in enumerate(tokens) if x.istitle() and WORD.fullmatch(x.lower())]
    with safe_open(weights, "numpy") as file:
        vectors = file.get_tensor("bert.embeddings.word_embeddings.weight")[kept]
    vectors = (vectors - vectors.mean(axis=0)) / vectors.std()
    lower = {word_key(x) for x in tokens if WORD.fullmatch(x) and len(x) > 2}
    return [word_key(tokens[n]) for n in kept], vectors, lower


def classify(vectors: np.ndarray, is_listed: np.ndarray) -> np.ndarray:
    """Return each word's log-odds of being like the listed ones.

    No list is complete, so an unlisted word that looks like them stops counting against them.
    """
    rows = np.hstack([vectors, np.ones((len(vectors), 1), np.float32)])
    weights, counts = np.zeros(rows.shape[1], np.float32), np.ones(len(rows), np.float32)
    prior = Prior.of_penalties([300] * vectors.shape[1] + [0])
    for step in range(12):
        if step > 4:
            counts = np.where(is_listed, 1, chances(rows, weights) < 0.3).astype(np.float32)
        weights += newton_step(weights, rows, is_listed, prior, counts)
    return rows @ weights


def fit_letter_runs(names: set[str], others: set[str]) -> dict[str, float]:
    """Fit a logistic regression over the runs of letters in words, by AdaGrad."""
    words = [*sorted(names), *sorted(others)]
    counts = Counter(run for word in words for run in letter_runs(word))
    runs = {x: n for n, x in enumerate(x for x in counts if counts[x] >= LEAST_WORDS)}
    pairs = [(n, runs[x]) for n, word in enumerate(words) for x in letter_runs(word) if x in runs]
    rows, columns = np.array(pairs).T
    is_name = np.arange(len(words)) < len(names)
    weights, squares = np.zeros(len(runs)), np.ones(len(runs))
    for _ in range(120):
        errors = 1 / (1 + np.exp(-np.bincount(rows, weights[columns], len(words)))) - is_name
        slope = np.bincount(columns, errors[rows], len(runs)) + 3 * weights
        squares += slope**2
        weights -= 0.2 * slope / np.sqrt(squares)
    return {run: round(float(weights[n]), 1) for run, n in runs.items() if abs(weights[n]) > 0.05}


def score_words() -> tuple[dict[str, int], set[str]]:
    """Return the score of each known word, and the given names among them."""
    given, surnames = (listed(kind, LOCALES) for kind in ("first_names", "last_names"))
    sources = count_sources()
    rare = listed("first_names", RARE_LOCALES) | listed("last_names", RARE_LOCALES)
    names = given | surnames | rare | sources.keys()
    words, vectors, lower = vocabulary()
    sure = (given | surnames) - lower
    odds = classify(vectors, np.array([word in sure for word in words], np.float32))
    scores = dict.fromkeys(more_lower_case_words(), -MOST_TELLING) | dict.fromkeys(names, 2)
    scores |= dict.fromkeys(lower, -MOST_TELLING)
    # Of two spellings with one key, the one that is more like a name comes last.
    for value, word in sorted(zip(odds.clip(-MOST_TELLING, MOST_TELLING), words, strict=True)):
        scores[word] = round(float(value))
    # A listed name may be something else too, such as Baker or Paris.
    for word in names:
        is_common = word in surnames or sources.get(word, 0) >= MANY_SOURCES
        scores[word] = max(scores[word], 1 if word in given else 0 if is_common else -1)
    return scores, {word for word in given | sources.keys() if scores[word] >= 0}


def main() -> None:
    scores, given = score_words()
    runs = fit_letter_runs(*({x for x in scores if side * scores[x] > 1} for side in (1, -1)))
    lines = defaultdict(list)
    for word, score in scores.items():
        lines[f"{'given' if word in given else 'word'} {score}"].append(word)
    for run, weight in runs.items():
        lines[f"letters {weight}"].append(run)
    for kind, locales in (("chinese", "zh_CN zh_TW"), ("japanese", "ja_JP")):
        common = (faker_names("last_names", place)[:HAN_SURNAMES] for place in locales.split())
        lines[f"{kind} 0"] = list({letter for names in common for letter in "".join(names)})
    text = "".join(f"{key} {' '.join(sorted(lines[key]))}\n" for key in sorted(lines))
    table = Path(person_names.__file__).with_name("name_words.txt.gz")
    table.write_bytes(gzip.compress(text.encode(), mtime=0))


if __name__ == "__main__":
    main()
