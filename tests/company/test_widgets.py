"""A site builder's widgets give the same facts on the home page and on a page of their own."""

import pytest

from tests.company import layouts, widgets
from tests.company.building import document
from tests.company.layouts import home, inner

STATED = {
    "service": dict.fromkeys(layouts.SERVICES, layouts.TEXT),
    "person": layouts.PEOPLE,
    "faq": layouts.ASKED,
    "price": layouts.PRICES,
}
CASES = [(kind, name) for kind, (_, named, _) in widgets.TOPICS.items() for name in named]


@pytest.mark.parametrize("place", ["home", "own page"])
@pytest.mark.parametrize(("kind", "widget"), CASES)
def test_a_widget(tmp_path, kind, widget, place):
    body, title = widgets.section(kind, widget), widgets.TOPICS[kind][0]
    result = document(tmp_path, home(body) if place == "home" else inner("/page", title, body))
    assert result.pairs(kind) == STATED[kind]
    assert "drone" not in result.text
    assert "£99" not in result.text
