"""Repeated records are found from the markup alone."""

import pytest

from kbcrawler.company.reading.records import find_groups
from kbcrawler.company.sources import Sources
from kbcrawler.refine.corrections import Corrections
from kbcrawler.store.database import Store
from tests.company.building import ORIGIN, html, refined

NAMES = ["Kota", "Sauna", "Laituri"]
SHAPES = {
    "cards": ("<div>{}</div>", "<div><img src=a.jpg><h3>{0}</h3><p>Vuokra</p><p>{1}</p></div>"),
    "flat": ("{}", "<h3>{0}</h3><p>Vuokra</p><p>{1}</p>"),
    "bold": ("{}", "<p><b>{0}</b></p><p>Vuokra</p><p>{1}</p>"),
    "plain cards": ("<div>{}</div>", "<div><p>{0}</p><p>Vuokra</p><p>{1}</p></div>"),
    "rows": ("<table>{}</table>", "<tr><td>{0}</td><td>Vuokra</td><td>{1}</td></tr>"),
    "folded": ("{}", "<details><summary>{0}</summary><p>Vuokra</p><p>{1}</p></details>"),
}


def groups(folder, body):
    with Store.create(folder) as store:
        page = html("Ranta", f"<main><h1>Ranta</h1>{body}</main>", lang="fi")
        candidate, _ = refined(store, {"/": page}, Corrections())
        return find_groups(Sources(candidate.version, Corrections()).read(f"{ORIGIN}/"))


@pytest.mark.parametrize("shape", SHAPES)
def test_each_shape_gives_one_group_with_its_heading(tmp_path, shape):
    outer, one = SHAPES[shape]
    records = "".join(one.format(name, "40 €") for name in NAMES)
    [group] = groups(tmp_path, f"<h2>Tilat</h2>{outer.format(records)}")
    assert group.heading.text == "Tilat"
    assert [[x.text for x in r.lines] for r in group.records] == [
        [name, "Vuokra", "40 €"] for name in NAMES
    ]
    assert [bool(record.image) for record in group.records] == [shape == "cards"] * 3


def test_a_list_in_a_card_stands_under_the_title_of_the_card(tmp_path):
    card = "<div><a href=/{0}><img src={0}.jpg></a><h3>{0}</h3><ul><li>Puut<li>Vesi</ul></div>"
    cards, *lists = groups(tmp_path, "<h2>Tilat</h2>" + "".join(map(card.format, NAMES)))
    assert [(x.link.href, x.image.src) for x in cards.records] == [
        (f"/{name}", f"{name}.jpg") for name in NAMES
    ]
    assert [group.heading.text for group in lists] == NAMES
