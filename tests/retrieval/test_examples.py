import runpy

import pytest

from tests.retrieval.bakery import publish
from tests.sites import ROOT


@pytest.mark.parametrize("example", ["langchain_retriever.py", "llamaindex_retriever.py"])
def test_the_example_retrieves(example, folder, monkeypatch, capsys):
    monkeypatch.setattr("sys.argv", [example, str(publish(folder)), "How much is shipping?"])
    runpy.run_path(str(ROOT / "examples" / example), run_name="__main__")
    lines = capsys.readouterr().out.splitlines()
    assert (lines[0], len(lines)) == ("https://bakery.example/delivery Delivery", 4)
