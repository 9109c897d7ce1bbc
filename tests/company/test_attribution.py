"""Each line says what it is about: a price its item, a name its firm, a quotation its topic."""

import pytest

from kbcrawler.company.shape import NONE_FOUND
from kbcrawler.text.addresses import find_postal_addresses
from kbcrawler.text.money import price_sums
from tests.company.building import document, html

INTRO = "<p>Fernhill is a garden design studio for small city plots.</p>"


def each(template, *rows):
    return "".join(template.format(*row.split("|")) for row in rows)


@pytest.fixture
def site(tmp_path):
    def build(home=INTRO, *, footer="", lang="en", **pages):
        named = {"": home} | pages
        return document(
            tmp_path,
            {
                f"/{name}": html("Fernhill", f"<main>{body}</main>", footer=footer, lang=lang)
                for name, body in named.items()
            },
        )

    return build


def prices(result):
    return [(x["group"], x["subject"], x["value"]) for x in result.facts("price")]


def test_lists_of_one_title_bear_the_heading_above_it(site):
    rates = "<h2>{}</h2><h3>Adults</h3><ul><li>Weekday: {}</li><li>Weekend: {}</li></ul>"
    assert prices(site(prices=each(rates, "Full day|£40|£50", "Half day|£25|£30"))) == [
        ("Full day — Adults", "Weekday", "£40"),
        ("Full day — Adults", "Weekend", "£50"),
        ("Half day — Adults", "Weekday", "£25"),
        ("Half day — Adults", "Weekend", "£30"),
    ]


def test_prices_that_nothing_tells_apart_are_quoted_in_place(site):
    rows = each("<p>{}</p>", "With a mower", "Lawn: £20", "With shears", "Lawn: £35", "Hedge: £50")
    result = site(prices=f"<h2>Cutting</h2>{rows}<p>Border: £15</p>")
    assert prices(result) == [("Cutting", "Hedge", "£50"), ("Cutting", "Border", "£15")]
    assert result.section("Pricing").endswith(
        "The site mentions, at <https://firm.example/prices>:\n\n"
        "> With a mower\n> Lawn: £20\n> With shears\n> Lawn: £35"
    )


def test_a_surcharge_is_quoted_with_its_item(site):
    card = "<h3>{}</h3><p>{}</p><p>Half a day</p>"
    card += "<p>Waste taken away for {} more per load (optional)</p>"
    result = site(prices=each(card, "Hedge cut|£60|£15", "Tree pruning|£90|£30"))
    assert "> Tree pruning\n> £90\n> Half a day\n> Waste taken" in result.section("Pricing")
    assert result.values("pricing_note") == []


@pytest.mark.parametrize("cell", ["<td>{}</td>", "<td><div>{}</div></td>"])
def test_a_column_of_names_is_paired_with_the_column_of_prices(site, cell):
    cells = each(cell, "<b>Lawns</b><br>Mowing<br>Edging<br>Feeding", "£20<br>£8 & up<br>£12")
    assert prices(site(prices=f"<table><tr>{cells}</tr></table>")) == [
        ("Lawns", "Mowing", "£20"),
        ("Lawns", "Edging", "£8 & up"),
        ("Lawns", "Feeding", "£12"),
    ]


def test_columns_of_unequal_length_are_not_paired(site):
    cells = each("<td>{}</td>", "Mowing<br>Edging", "£20<br>£8<br>£12")
    result = site(prices=f"<table><tr>{cells}</tr></table>")
    assert prices(result) == []
    assert result.values("price_list") == ["Mowing\nEdging\n£20\n£8\n£12"]


def test_a_page_about_one_thing_names_its_prices(site):
    months = "<h1>{}</h1><ul><li>May: {}</li><li>June: {}</li><li>July: {}</li></ul>"
    result = site(
        barn=each(months, "The Barn|£70|£80|£90"), loft=each(months, "The Loft|£45|£55|£65")
    )
    assert [x for x in prices(result) if x[1] == "May"] == [
        ("The Barn", "May", "£70"),
        ("The Loft", "May", "£45"),
    ]
    assert "unconfirmed" not in result.section("Pricing")


def test_a_cards_heading_does_not_reach_past_the_card(site):
    cards = each("<div><h3>{}</h3><p>{}</p></div>", "Spring|We sow.", "Autumn|We rake.")
    rows = each("<li>{}: {}</li>", "Mowing|£20", "Edging|£8", "Feeding|£12")
    result = site(prices=f"<h2>Lawns</h2><div>{cards}</div><ul>{rows}</ul>")
    assert {group for group, _, _ in prices(result)} == {"Lawns"}


def test_cards_of_their_titles_level_stand_under_it(site):
    card = "<div class=card><h3>{}</h3><p>{}</p></div>"
    lists = ("Lawns", "Small|£20", "Large|£40"), ("Hedges", "Small|£30", "Large|£70")
    page = "".join(f"<h3>{title}</h3><div>{each(card, *rows)}</div>" for title, *rows in lists)
    assert ("Hedges", "Large", "£70") in prices(site(prices=page))


def test_a_dish_is_named_by_its_heading_and_not_by_its_description(site):
    dish = "<div><h3>{}</h3><p>{}, salt, lemon & oil. {}</p></div>"
    rows = "Rossa|Beets, dill|13", "Verde|Kale, peas|11", "Nera|Rice, ink|17", "Oro|Corn, egg|9"
    result = site(menu=each(dish, *rows, "Bianca|Beans, sage|15"))
    assert result.subjects("price") == ["Rossa", "Verde", "Nera", "Oro", "Bianca"]


def test_offers_in_a_themes_slider_of_reviews(site):
    cards = each("<div><h4>{}</h4><p>{}</p></div>", "Mowing|£20", "Edging|£8")
    result = site(prices=f"<h1>Prices</h1><div class=testimonials>{cards}</div>")
    assert result.pairs("price") == {"Mowing": "£20", "Edging": "£8"}


def test_a_unit_or_a_saving_beside_a_price(site):
    rows = each("<li>{}: {}</li>", "One visit|£30<small>per hour</small>", "Ten|£255 (save 15%)")
    assert site(prices=f"<ul>{rows}</ul>").values("price") == ["£30 per hour", "£255 (save 15%)"]


def test_a_sum_on_a_page_that_nothing_links_to_is_not_the_companys_price(site):
    review = "<h1>A mower that we tried</h1><h2>Verdict</h2><p>Typical price: £465</p>"
    result = site(prices="<p>Mowing: £20</p>", mower=review)
    assert "465" not in result.section("Pricing")


@pytest.mark.parametrize(
    ("text", "sums"),
    [("Desde S/ 4.00", ["S/ 4.00"]), ("S/50 o Bs 30", ["S/50", "Bs 30"]), ("SAP S/4HANA", [])],
)
def test_soles_and_bolivianos(text, sums):
    assert [found[0] for found in price_sums(text)] == sums


def test_rare_first_names_in_a_row_of_known_ones(site):
    card = "<div class=card><div class=r>{}</div><h3>{}</h3></div>"
    rows = "RHS MCH · Head Gardener|Anna", "Gardener|Oyelaran", "Designer|David", "Planner|Maria"
    assert site(team=each(card, *rows)).pairs("person") == {
        "Anna": "RHS MCH · Head Gardener",
        "Oyelaran": "Gardener",
        "David": "Designer",
        "Maria": "Planner",
    }


def test_the_people_in_a_group_photo_are_not_staff(site):
    names = "Leeds, 2018:<br>Peter Walsh (Teacher)<br>Susan Clarke (Therapist)"
    photo = f"<figure><img src=a.jpg><figcaption>{names}</figcaption></figure>"
    assert site(about=INTRO + photo).subjects("person") == []


def test_a_short_form_of_a_name_is_the_same_person(site):
    card = "<h2>{} Holloway</h2><p>Owner</p>"
    result = site(team=card.format("Kate"), about=card.format("Katherine"))
    assert result.subjects("person") == ["Kate Holloway"]


def test_how_a_name_is_read_is_not_a_role(site):
    result = site(
        "<p>小さな庭をつくります。</p>",
        lang="ja",
        staff="<h1>スタッフ</h1><img alt='山田 花子' src=a.jpg><h2>山田 花子（やまだ はなこ）</h2>",
    )
    assert result.pairs("person") == {"山田 花子": ""}


def test_a_mission_is_not_quoted_as_the_team(site):
    result = site(f"<h2>Who we are</h2>{INTRO}")
    assert result.section("Team") == NONE_FOUND


@pytest.mark.parametrize(
    ("section", "pages"),
    [
        ("Team", {"story": "<p>On most days you will find Luca Zorzi by the ponds.</p>"}),
        ("Team", {"footer": "<footer><p>Responsible: Dr. A. Zorzi</p></footer>"}),
        ("Clients", {"ponds": "<blockquote>They dug our pond in a single day.</blockquote>"}),
        (
            "How It Works",
            {"ponds": "<h1>Ponds</h1><h2>How it works</h2><p>We dig, and then we fill.</p>"},
        ),
    ],
)
def test_a_weak_sign_on_any_page_rules_out_the_stock_line(site, section, pages):
    assert site(**pages).section(section) == NONE_FOUND


def test_a_button_does_not_make_the_contact_page_the_process(site):
    result = site(
        f"{INTRO}<p><a href=/contact>Get started</a></p>",
        contact="<h1>Contact</h1><p>Write to us, and we will come and look at your plot.</p>",
    )
    assert result.section("How It Works") == NONE_FOUND


def test_a_guarantee_stands_under_the_sites_own_title(site):
    result = site(f"{INTRO}<h2>Our green guarantee</h2><p>We have dug gardens for ten years.</p>")
    assert result.section("Additional").startswith("### Our green guarantee\n")


def test_what_the_company_does_is_answered_only_by_a_statement_of_it(site):
    result = site("<p>I trained as a nurse in Leeds, and worked on the wards for ten years.</p>")
    assert "trained as a nurse" in result.section("Company")
    assert "What does Fernhill do?" not in result.text


def test_the_overview_leaves_out_footnotes_and_quotes_the_home_page_instead(site):
    result = site(
        "<p>* Fernhill charges extra for plots with no side gate or alley.</p>"
        "<p>Small plots can feel like parks.</p>",
        contact="<p>12 Mill Road, Leeds LS1 4AB</p>",
    )
    assert result.values("overview") == []
    assert "> Small plots can feel like parks." in result.section("Company")


def test_a_heading_is_no_part_of_an_address(site):
    page = "<h2>Mill Court</h2><p>Via Roma 10, Bologna 40121</p><h5>Follow Us Online</h5>"
    assert site(contact=page).values("address") == ["Via Roma 10, Bologna 40121"]


@pytest.mark.parametrize(
    "text",
    [
        "12 W 30th St, Suite 1002-1004\nNew York, NY 10001",
        "Rua das Flores, 12\n4050 262 Porto",
        "ул. Садовая, 7 Б",
    ],
)
def test_an_address_is_found_whole(text):
    assert find_postal_addresses(text) == [(0, len(text))]


def test_the_address_beside_the_phone_wins_over_a_directory(site):
    others = each("<h3>Address</h3><p>{} High Street, York YO1 7HH</p>", "3", "18")
    filler = "<p>Every plot has its own light, soil and wind.</p>" * 9
    own = "<p>12 Mill Road<br>Leeds LS1 4AB</p><p>0113 496 0321</p>"
    result = site(filler + own + filler, footer="<footer>© Fernhill</footer>", insurers=others)
    assert result.values("address") == ["12 Mill Road, Leeds LS1 4AB"]


def test_a_directory_gives_no_address(site):
    others = each("<h3>Address</h3><p>{} High Street, York YO1 7HH</p>", "3", "18")
    assert site(insurers=others).values("address") == []


def test_an_extension_makes_no_second_phone(site):
    result = site(contact="<p>Phone: +44 113 496 0321</p><p>Phone: +44 113 496 0321 2</p>")
    assert result.values("phone") == ["+44 113 496 0321"]


def test_a_tagline_in_every_title_is_not_the_name(tmp_path):
    head = '<meta name=description content="Gardener of Leeds">'
    body = "<p>At Fernhill Gardens we plant and look after small plots.</p>"
    titles = {"/": "Fernhill Gardens", "/about": "About", "/contact": "Contact"}
    pages = {k: html(f"{x} | Gardener of Leeds", body, head=head) for k, x in titles.items()}
    assert document(tmp_path, pages).built.company == "Fernhill Gardens"
