"""No markup stops the document from being written, or makes it grow faster than the page."""

import random
import re

import pytest

from kbcrawler.company.build import build_document
from kbcrawler.company.finders import registry
from kbcrawler.company.shape import PARTIAL_CRAWL, Section
from kbcrawler.refine.corrections import Corrections
from tests.company import layouts, widgets
from tests.company.building import Result, document, json_ld, stored
from tests.company.layouts import each, home, inner

TAGS = ["", "<table><td>", "</table>", "<h2>", "<b>", "<nav>", "<a href='tel:%'>", "<a href=//[>"]
TEXTS = ["", "?", "£", "£5", "1.", "Q:", "Dr.", "©", "/", "Services", "Mon 9am-5pm", "²"]
VALUES = [None, 0, "", [[]], {"name": [{}]}, "http://[x"]
KEYS = ["name", "address", "telephone", "sameAs", "founder", "offers", "mainEntity"]


@pytest.mark.parametrize("seed", range(12))
def test_mangled_pages_give_every_section(tmp_path, seed):
    chance = random.Random(seed)
    parts = [
        part
        for kind, (_, named, _) in widgets.TOPICS.items()
        for part in re.split("(<[^>]*>)", widgets.section(kind, chance.choice(list(named))))
        if part
    ]
    for n in chance.sample(range(len(parts)), len(parts) // 6):
        parts[n] = chance.choice(TAGS if parts[n][0] == "<" else TEXTS)
    node = {"@type": ["Organization", "Product", "FAQPage"]}
    body = "".join(parts) + json_ld(node | {key: chance.choice(VALUES) for key in KEYS})
    result = document(tmp_path, inner("/prices", "Prices", body) | home(body))
    assert list(result.sections) == list(Section)


def test_prices_in_a_layout_table_that_holds_another(tmp_path):
    card = "<h3>{0}</h3><p>{1}</p><table><tr><td>{text}</td></tr></table>"
    body = f"<table><tr><td>{each(card, layouts.PRICES)}</td></tr></table>"
    assert document(tmp_path, inner("/prices", "Prices", body)).pairs("price") == layouts.PRICES


def test_a_plan_in_a_wide_table_quotes_only_its_own_column(tmp_path):
    heads, cells = each("<th>Plan {n}</th>", range(50)), each("<td>£{n}</td>", range(50))
    body = f"<table><tr><th>Plan</th>{heads}</tr><tr><td>Price</td>{cells}</tr></table>"
    last = document(tmp_path, inner("/prices", "Prices", body)).facts("price")[-1]
    assert [x["quote"] for x in last["evidence"] if "£" in x["quote"]] == ["£50"]


def test_a_finders_fault_costs_only_its_facts(tmp_path, monkeypatch):
    monkeypatch.setattr(registry, "find_people", lambda *_: [][0])
    candidate = stored(tmp_path, home(f"<h2>Services</h2>{layouts.CARDS}"))
    with candidate.store:
        options = {"name": None, "partial": False, "previous": None}
        result = Result(build_document(candidate.version, corrections=Corrections(), **options))
    assert result.subjects("service") == layouts.SERVICES
    assert PARTIAL_CRAWL in result.section("Team")
    assert result.built.notes["warnings"] == [
        "A fault in kbcrawler kept these out of the company document: team. "
        "The chunks are not affected."
    ]
