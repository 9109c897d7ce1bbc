"""The same facts are found in each of the layouts that sites give them."""

import pytest

from kbcrawler.content.model import Selectors
from tests.company import layouts
from tests.company.building import document, json_ld
from tests.company.layouts import each, home


@pytest.mark.parametrize("layout", layouts.SERVICE_LAYOUTS)
def test_services(tmp_path, layout):
    result = document(tmp_path, layouts.SERVICE_LAYOUTS[layout])
    assert result.subjects("service") == layouts.SERVICES


@pytest.mark.parametrize("layout", layouts.TEAM_LAYOUTS)
def test_team(tmp_path, layout):
    assert document(tmp_path, layouts.TEAM_LAYOUTS[layout]).pairs("person") == layouts.PEOPLE


@pytest.mark.parametrize("layout", layouts.FAQ_LAYOUTS)
def test_faqs(tmp_path, layout):
    assert document(tmp_path, layouts.FAQ_LAYOUTS[layout]).pairs("faq") == layouts.ASKED


@pytest.mark.parametrize("layout", layouts.PRICE_LAYOUTS)
def test_prices(tmp_path, layout):
    assert document(tmp_path, layouts.PRICE_LAYOUTS[layout]).pairs("price") == layouts.PRICES


@pytest.mark.parametrize("layout", layouts.CONTACT_LAYOUTS)
def test_contacts(tmp_path, layout):
    kind, pages, expected = layouts.CONTACT_LAYOUTS[layout]
    assert document(tmp_path, pages).values(kind) == expected


def test_the_content_selector_keeps_out_all_but_the_contacts_in_the_chrome(tmp_path):
    answer = {"acceptedAnswer": {"text": "Yes."}}
    asked = [{"@type": "Question", "name": question, **answer} for question in layouts.ASKED]
    pages = home(
        f"<div id='own'><h2>Services</h2>{layouts.CARDS}</div>"
        f"<div><h2>Our team</h2>{layouts.TEAM_CARDS}<h2>FAQ</h2>{layouts.H3_FAQ}"
        f"<h2>Prices</h2>{each('<p>{0}: {1}</p>', layouts.PRICES)}</div>",
        head=json_ld({"@type": "FAQPage", "mainEntity": asked}),
        footer="<footer>hi@firm.example</footer>",
    )
    result = document(tmp_path, pages, selectors=Selectors(content="#own"))
    assert result.subjects("service") == layouts.SERVICES
    assert result.values("email") == ["hi@firm.example"]
    assert not result.facts("person") + result.facts("faq") + result.facts("price")
    assert "family firm" not in result.text
