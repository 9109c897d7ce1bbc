"""Where a name, a pairing or a list's kind is not certain, the document quotes or says less."""

import pytest

from kbcrawler.content.blocks import to_markdown
from kbcrawler.html.extraction import extract_page
from tests.company.building import ORIGIN, document, html

INTRO = "<p>Fernhill keeps the gardens of the valley in order all year round.</p>"


@pytest.fixture
def site(tmp_path):
    def build(home="", *, title="Fernhill", head="", footer="", **others):
        menu = "".join(f'<a href="/{name}">{name.title()}</a>' for name in others)
        frame = {"header": f"<nav>{menu}</nav>", "footer": f"<footer>{footer}</footer>"}
        pages = {"/": html(title, f"<main>{home or INTRO}</main>", head=head, **frame)}
        for name, body in others.items():
            pages[f"/{name}"] = html(name.title(), f"<main>{body}</main>", **frame)
        return document(tmp_path, pages)

    return build


def each(template, *rows):
    return "".join(template.format(*row.split("|")) for row in rows)


def test_a_deposit_does_not_tell_two_prices_of_one_name_apart(site):
    card = "<div><h3>Portrait</h3><p>£{}</p><p>Pay {} now</p></div>"
    result = site(prices=f"<h1>Prices</h1><div>{each(card, '900|360', '1500|600')}</div>")
    assert not result.facts("price")
    assert "£900" in result.section("Pricing")


def test_the_end_of_another_element_names_no_price(site):
    aside = "<div><p>Pay only</p><p>two fifths</p><p>To begin</p></div>"
    result = site(prices=f"<h1>Prices</h1><div>{aside}<p>£900</p></div>")
    assert "To begin" not in result.subjects("price")


def test_a_heading_names_the_price_below_its_description(site):
    entry = "<h3>{}</h3><div><p>{} It takes us about one whole day.</p><p>From £{}</p></div>"
    rows = "Hedge cut|We cut both sides.|90", "Pond clean|We drain and scrub.|140"
    result = site(prices=f"<h1>Prices</h1>{each(entry, *rows)}")
    assert result.pairs("price") == {"Hedge cut": "From £90", "Pond clean": "From £140"}


def test_a_slogan_on_prices_names_none(site):
    result = site(prices="<h1>Prices</h1><h2>Clear, Honest Pricing</h2><p>£50 per hour</p>")
    assert not result.facts("price")
    assert "£50 per hour" in result.section("Pricing")


def test_a_subheading_of_the_introduction_titles_no_list(site):
    text = "<p>Join before the end of the winter, and your first month is on us.</p>"
    rows = each("<tr><td>{}</td><td>£{}</td></tr>", "Single|80", "Family|120", "Junior|30")
    body = f"<div><h2>Garden club</h2><h4>Winter offer</h4>{text}</div><table>{rows}</table>"
    assert {x["group"] for x in site(prices=f"<h1>Prices</h1>{body}").facts("price")} == {
        "Garden club"
    }


def test_terms_with_no_price_are_quoted_with_their_page(site):
    result = site(prices="<h1>Prices</h1><p>All prices are subject to change.</p>")
    assert result.section("Pricing").startswith(f"See “Prices” at <{ORIGIN}/prices>")


def test_the_text_around_a_scripts_prices_is_not_quoted(site):
    text = "Please tell us of any allergy before you order, since our kitchen handles nuts."
    result = site(prices=f"<h1>Prices</h1><p>{text}</p>")
    assert result.section("Pricing") == f"See “Prices” at <{ORIGIN}/prices>"


@pytest.mark.parametrize(("small", "is_apart"), [("2 tacos", True), ("50 each", False)])
def test_small_print_is_not_glued_to_a_sum_unless_it_may_be_cents(small, is_apart):
    page = html("Menu", f"<main><p><span>$5</span><small>{small}</small></p></main>")
    assert ("$5 " in to_markdown(extract_page(page, ORIGIN).blocks)) == is_apart


CARD = "<div><div>{}</div><h3>{}</h3><p>This part of the job is done by hand.</p></div>"


def steps(*numbers):
    return f"<div>{''.join(map(CARD.format, numbers, ('Walk', 'Plan', 'Dig')))}</div>"


@pytest.mark.parametrize(("title", "count"), [("Our three principles", 0), ("From plan to bed", 3)])
def test_numbered_cards_are_what_their_title_calls_them(site, title, count):
    result = site(f"{INTRO}<div>How we work</div><h2>{title}</h2>{steps('01', '02', '03')}")
    assert len(result.facts("step")) == count


@pytest.mark.parametrize("number", ["0{} / Outdoors", "{0}</div><div>Step {0}"])
def test_a_step_is_named_by_its_heading(site, number):
    result = site(f"{INTRO}<h2>How it works</h2>{steps(*map(number.format, (1, 2, 3)))}")
    assert result.subjects("step") == ["Walk", "Plan", "Dig"]


def test_links_below_a_title_are_no_awards(site):
    links = '<div><p><a href="/hedges">Hedges</a></p><p><a href="/ponds">Ponds</a></p></div>'
    body = f"{INTRO}<h2>Awards</h2><p>The county named us its best small firm twice.</p>{links}"
    result = site(body, hedges="<p>We cut hedges.</p>", ponds="<p>We dig ponds.</p>")
    assert result.values("note") == ["The county named us its best small firm twice."]


def test_a_firms_own_partners_are_not_its_business_partners(site):
    names = each("<li>{}</li>", "Sarah Webb", "James Pell", "Laura Dunn")
    assert not site(f"{INTRO}<h2>Our partners</h2><ul>{names}</ul>").facts("partner")


@pytest.mark.parametrize(
    "description", ["The website of Fernhill", "Gardens, Hedges, Ponds, Lawns, Valley"]
)
def test_a_description_that_says_nothing_is_left_out(site, description):
    result = site(head=f'<meta name="description" content="{description}">')
    assert description not in result.text


def test_a_sentence_that_breaks_off_at_a_line_is_given_whole(site):
    first = "Fernhill is a firm of gardeners that has for many years been a member of the"
    result = site(f"<p>{first}<br>Guild of Hedge Layers.</p>")
    assert f"{first} Guild of Hedge Layers." in result.section("Company Overview")


OTHERS = {"ponds": "<p>We dig ponds.</p>", "lawns": "<p>We mow lawns.</p>"}


@pytest.mark.parametrize(
    ("options", "name"),
    [
        ({"title": "Home", "footer": "© 2024 M. Fernhill. All rights reserved."}, "M. Fernhill"),
        ({"title": "Home", "footer": '© Fernhill <a href="/p">Privacy</a>'}, "Fernhill"),
        ({"title": "Startseite2", **OTHERS}, "firm.example"),
        ({"title": "Garden care in the valley and beyond", **OTHERS}, "firm.example"),
        (
            {"title": "Garden care in the valley", "home": '<img alt="Logo of Ash Row">' + INTRO},
            "Ash Row",
        ),
        (
            {"title": "Ash Row Gardens Design And Upkeep", "home": "<h2>Ash Row Gardens</h2>"},
            "Ash Row Gardens",
        ),
    ],
)
def test_the_name_has_no_words_that_only_stand_beside_it(site, options, name):
    assert site(**options).built.company == name


@pytest.mark.parametrize("cells", ["<h4>{}</h4><p>{}</p>", "{}</td><td>{}"])
def test_a_rows_description_is_no_part_of_its_name(site, cells):
    rows = "Hedge cut|Both sides and the top.|90", "Pond clean|Drained and scrubbed.|140"
    table = each(f"<tr><td>{cells}</td><td>£{{}}</td></tr>", *rows)
    found = site(prices=f"<h1>Prices</h1><table>{table}</table>").facts("price")
    assert [(x["subject"], x["detail"]) for x in found] == [tuple(x.split("|")[:2]) for x in rows]


def test_a_dash_for_the_cents_stays_with_its_sum(site):
    result = site(prices="<h1>Prices</h1><p>Hedge cut: EUR 44,-</p><p>Pond clean: EUR 60,-</p>")
    assert result.values("price") == ["EUR 44,-", "EUR 60,-"]


def test_a_letterhead_is_no_part_of_the_overview(site):
    line = "Fernhill Ltd - 14 Mill Road, Ely CB7 4AB - VAT number 123 4567 89"
    assert "VAT" not in site(f"{INTRO}<p>{line}</p>").section("Company Overview")


def test_an_entry_of_a_long_list_may_cost_what_its_pages_subject_does(site):
    row = "<tr><td>{}</td><td>£{}</td></tr>"
    rows = [f"Hedge of {n} metres|{n * 10}" for n in range(1, 11)]
    result = site(
        prices=f"<h1>Prices</h1><table>{each(row, 'Hedges|90', 'Ponds|140')}</table>",
        hedges=f"<h1>Hedges</h1><table>{each(row, *rows)}</table>",
    )
    assert result.pairs("price")["Hedge of 9 metres"] == "£90"
