"""The same facts are found in each of the layouts that sites give them."""

import pytest

from kbcrawler.content.blocks import Selectors
from tests.company import layouts
from tests.company.building import document, html, json_ld
from tests.company.layouts import each, home, inner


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


@pytest.mark.parametrize(
    ("shown", "price"),
    [
        ("<sup>$</sup>19<sup>99</sup>", "$19.99"),
        ("$ <b>59</b> <div class='t__after-price'><i class='fractional'>90</i></div>", "$ 59.90"),
        ("30–50 €", "30–50 €"),
        ("50 minutes | $140", "50 minutes | $140"),
        ("1500 р", "1500 р"),
    ],
)
def test_a_price_is_read_whole(tmp_path, shown, price):
    pages = inner("/prices", "Prices", f"<div><h3>Survey</h3><div>{shown}</div></div>")
    assert document(tmp_path, pages).pairs("price") == {"Survey": price}


def test_a_service_may_share_a_word_with_a_help_page(tmp_path):
    names = ["Hosting & Support", "Events", "Web Design"]
    pages = home("<h2>Services</h2>" + each("<h3>{0}</h3><p>{text}</p>", names))
    assert document(tmp_path, pages).subjects("service") == names


def test_a_themes_services_block_may_hold_selling_points(tmp_path):
    pages = home(f"<section id='services'><h2>Why choose us</h2>{layouts.PERKS}</section>")
    assert not document(tmp_path, pages).facts("service")


def test_questions_whose_answers_a_script_holds_are_listed(tmp_path):
    pages = home("<h2>FAQ</h2>" + each("<div><p>{0}</p></div>", layouts.ASKED))
    assert document(tmp_path, pages).pairs("faq") == dict.fromkeys(layouts.ASKED, "")


def test_a_price_in_a_posts_answer_is_marked(tmp_path):
    post = "<h1>Moss</h1><h2>FAQ</h2><h3>Is it dear?</h3><p>It costs £20.</p><h3>Why?</h3><p>Rain."
    result = document(tmp_path, home("") | {"/blog/moss": html("Moss", post)})
    assert [fact["unconfirmed"] for fact in result.facts("faq")] == [True, False]
    assert "[unconfirmed" in result.section("FAQs")


def test_founders_and_officers_are_found_in_sentences_and_notices(tmp_path):
    story = (
        "<p>Larch Works was founded in 2009 by Mira Okafor and Tom Hale, two roofers.</p>"
        "<p>The slate guild was founded by Edwin Marsh, long before that.</p>"
    )
    notice = "<p>Managing directors:<br>Ines Varga, Jon Petty</p>"
    pages = home(story) | {"/imprint": html("Imprint", notice)}
    assert document(tmp_path, pages).subjects("person") == [*layouts.PEOPLE, "Jon Petty"]


def test_clients_on_an_about_page_are_not_its_team(tmp_path):
    praise = (
        "<div><p>They came early and left the whole place spotless.</p><h4>{0}</h4><p>{1}</div>"
    )
    assert not document(
        tmp_path, inner("/about", "About", each(praise, {"Al Reed": "CEO", "Jo Lamb": "Director"}))
    ).facts("person")


def test_manual_in_a_one_page_sites_title_does_not_make_it_documentation(tmp_path):
    body = f"<a href='#c'>Contact</a><h2>Services</h2>{layouts.CARDS}"
    pages = {"/": html("Larch Manual Therapy", body)}
    assert document(tmp_path, pages).subjects("service") == layouts.SERVICES
