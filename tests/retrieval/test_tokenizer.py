import json
import random

import pytest

from kbcrawler.providers import bert
from kbcrawler.providers.search_models import MULTILINGUAL_EMBEDDER, READER
from kbcrawler.providers.tokenizer import SubsetTokenizer, Tokenizer, load_tokenizer

TEXTS = [
    "Öffnungszeiten:  Mo–Fr ９ bis 18 Uhr",
    "Сколько стоит доставка?",
    ("営業時間は何時からですか", "ﬁnal price: 12,50 €"),
    ("", "<s> [CLS] <unk> a▁b \0 𒀀𒀀"),
    "",
    "longer than the limit " * 40,
]


@pytest.mark.parametrize(
    ("model", "task"),
    [(MULTILINGUAL_EMBEDDER, "embedding model"), (READER, "reader")],
)
def test_a_subset_of_the_vocabulary_gives_the_tokens_of_the_whole(model, task):
    bert.load(model, task)
    path = bert._converted_folder(model, task) / "tokenizer.json"
    subset, whole = load_tokenizer(path), Tokenizer(path.read_bytes())
    assert isinstance(subset, SubsetTokenizer)
    rng = random.Random(0)
    noise = ["".join(chr(rng.randrange(top)) for _ in range(30)) for top in [200, 0x3100] * 20]
    expected = whole.encode([*TEXTS, *noise], 64)
    assert subset.encode([*TEXTS, *noise], 64) == expected
    assert [subset.encode([text], 64)[0] for text in [*TEXTS, *noise]] == expected


def test_pieces_that_span_words_need_the_whole_vocabulary(tmp_path, monkeypatch):
    monkeypatch.setattr("kbcrawler.providers.tokenizer._MANY_PIECES", 1)
    pieces = [["<unk>", 0], ["▁", -1], ["a", -1], ["b", -1], ["a▁b", -1]]
    model = {"type": "Unigram", "unk_id": 0, "vocab": pieces}
    path = tmp_path / "tokenizer.json"
    path.write_text(json.dumps({"version": "1.0", "added_tokens": [], "model": model}))
    assert load_tokenizer(path).encode(["a▁b"], 8) == [([4], [0])]
