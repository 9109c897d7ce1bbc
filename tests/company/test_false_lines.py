"""Lines that would be on the site's pages and still say something false."""

import pytest

from kbcrawler.company.shape import NO_ANSWER, UNCONFIRMED
from tests.company.building import document, html, json_ld

INTRO = "<p>Fernhill is a garden design studio for small city plots.</p>"
INTROS = {
    "en": INTRO,
    "de": "<p>Wir planen und pflegen kleine Gärten in der Stadt und im Umland.</p>",
    "ru": "<p>Мы проектируем небольшие сады в городе и ухаживаем за ними.</p>",
}
FILLER = "<p>Every plot has its own light, soil and wind, and no two of them age alike.</p>" * 2


def each(template, *rows):
    return "".join(template.format(*row.split("|")) for row in rows)


@pytest.fixture
def site(tmp_path):
    def build(home="", *, lang="en", head="", **pages):
        named = {
            "/" + name.replace("__", "/"): html("Fernhill", f"<main>{body}</main>", lang=lang)
            for name, body in pages.items()
        }
        return document(
            tmp_path, {"/": html("Fernhill", home or INTROS[lang], lang=lang, head=head)} | named
        )

    return build


HOOK = "<p>Nobody likes to look at a bare fence all winter. It can make a garden feel small.</p>"
WE_DO = "We provide hedge planting for front gardens and long boundaries."
DEFINED = "Hedge planting includes the plants, the digging and a year of care."
SUBTITLE = "Native hedges, dug in and watered in a single day."


@pytest.mark.parametrize(
    ("body", "description"),
    [
        (f"<h2>Green walls</h2>{HOOK}{FILLER}", ""),
        (f"<h2>Green walls</h2>{HOOK}{FILLER}<p>Winters are long. {WE_DO}</p>", WE_DO),
        (f"<h2>Green walls</h2>{HOOK}<p>{DEFINED}</p>{FILLER}", DEFINED),
        (f"<h2>Green</h2>{HOOK}{FILLER}<p>Hedge planting is the best gift to birds.</p>", ""),
        (f"<h2>Green</h2>{HOOK}{FILLER}<p>Frost bites. We can provide a soil report.</p>", ""),
        (f"<p>{SUBTITLE}</p>{HOOK}{FILLER}", SUBTITLE),
        (f"<p>{SUBTITLE}</p><p>– The Allotment Review</p>{HOOK}{FILLER}", ""),
        (f"<h2>Green walls</h2><p>{SUBTITLE}</p>", SUBTITLE),
    ],
)
def test_a_services_opening_hook_is_not_what_it_is(site, body, description):
    found = site(services__hedges=f"<h1>Hedge planting</h1>{body}")
    assert found.subjects("service") == ["Hedge planting"]
    assert [x["value"] for x in found.facts("service") if not x["group"]] in ([description], [])
    assert ("**What it is:**" in found.text) == bool(description)


def test_a_service_from_the_menu_is_described_by_its_card(site):
    rows = ("ponds|Ponds|Dug, lined and planted in a week.", "paths|Paths|Laid in brick or gravel.")
    menu = each('<li><a href="/{}">{}</a></li>', *rows)
    cards = each("<div><h3>{1}</h3><p>{2}</p></div>", *rows)
    home = f"<nav><ul><li>Services<ul>{menu}</ul></li></ul></nav><h2>Two crafts</h2>{cards}"
    found = site(home, ponds="<h1>Ponds</h1>", paths="<h1>Paths</h1>")
    assert found.pairs("service") == dict(row.split("|")[1:] for row in rows)


def test_a_button_is_no_service_and_one_anchor_is_one_service(site):
    blocks = each(
        '<article id="{}"><div><span>{}</span><h2>It will all be done by the spring.</h2>'
        '<p>We come with all the tools.</p><a class="btn" href="/form">Price it up</a>'
        "</div></article>",
        "lawns|Lawns & Meadows",
        "trees|Tree surgery",
        "felling|Tree felling",
    )
    menu = each('<li><a href="/services#{}">{}</a></li>', "lawns|Lawns", "trees|Tree surgery")
    home = f"{INTRO}<footer><div><h4>Services</h4><ul>{menu}</ul></div></footer>"
    found = site(home, services=f"<h1>Services</h1>{blocks}")
    assert found.subjects("service") == ["Lawns & Meadows", "Tree surgery", "Tree felling"]


@pytest.mark.parametrize(
    ("text", "is_what_it_is"),
    [("Weekday mornings only, paid in advance.", False), (SUBTITLE, True)],
)
def test_terms_of_payment_are_not_what_a_service_is(site, text, is_what_it_is):
    found = site(services__hedges=f"<h1>Hedge planting</h1><p>{text}</p>")
    assert found.values("service") == [text]
    assert ("**What it is:**" in found.text) == is_what_it_is


@pytest.mark.parametrize(("first", "kept"), [("Digging", ["Digging"]), ("Every time:", [])])
def test_a_list_with_bullets_between_its_items_keeps_the_first(site, first, kept):
    rest = ["Staking", "Mulching", "Watering"]
    listed = f"<p class='first'>{first}</p>" + each("<p>•</p><p>{}</p>", *rest)
    found = site(
        services__hedges=f"<h1>Hedge planting</h1><h2>What is included</h2><div>{listed}</div>"
    )
    assert found.values("service_item") == kept + rest


def test_and_much_more_is_not_included(site):
    listed = each("<li>{}</li>", "Digging", "Staking", "And much more…")
    found = site(
        services__hedges=f"<h1>Hedge planting</h1><h2>What is included</h2><ul>{listed}</ul>"
    )
    assert found.values("service_item") == ["Digging", "Staking"]


@pytest.mark.parametrize(
    "lacking",
    [
        '<li><i class="bi bi-x"></i> Weeding</li>',
        '<li><span class="fa-li"><i class="fas fa-times"></i></span>Weeding</li>',
        '<li><svg class="lucide lucide-x"></svg><p>Weeding</p></li>',
        '<li class="plan__row--disabled">Weeding</li>',
        "<li>✗ Weeding</li>",
    ],
)
def test_a_plan_does_not_include_what_it_crosses_out(site, lacking):
    plans = each(
        '<div><h3>{}</h3><p>{}</p><ul><li><i class="bi bi-check"></i>Mowing</li><li>Edging</li>{}'
        "</ul><button>Choose</button></div>",
        f"Small|£20|{lacking}",
        "Large|£45|<li>Weeding</li>",
    )
    found = site(pricing=plans)
    details = [fact["detail"] for fact in found.facts("price")]
    assert details == ["Mowing; Edging", "Mowing; Edging; Weeding"]
    assert found.subjects("service") == []


@pytest.mark.parametrize(
    ("body", "prices"),
    [
        (
            "<div><b>Call-out</b><br><small>once a visit</small> <span>£12</span></div>"
            "<div><b>Waiting</b><br><small>each hour</small> <span>£30</span></div>",
            {"Call-out": "£12", "Waiting": "£30"},
        ),
        (
            "<p>Mowing — £20 / Hedges — from £8/m / Leaves — £15</p>",
            {"Mowing": "£20", "Hedges": "from £8/m", "Leaves": "£15"},
        ),
        (
            "<table><tr><th>Job</th><th>Price</th></tr>"
            "<tr><td>Turf (£4 a roll)</td><td>£60</td></tr></table>",
            {"Turf (£4 a roll)": "£60"},
        ),
        (
            "<table><tr><td>Mowing</td><td>45.-</td></tr><tr><td>Ponds</td>"
            "<td>Price on request</td></tr><tr><td>Edging</td><td>15.-</td></tr>"
            "<tr><td>Closed</td><td>3.-5. May</td></tr></table>",
            {"Mowing": "45.-", "Ponds": "Price on request", "Edging": "15.-"},
        ),
        (
            "<div><h3>Mowing</h3><p><b>£20</b> under an hour</p>"
            "<p><b>£35</b> over an hour</p></div>"
            "<div><h3>Edging</h3><p><b>£9</b></p></div>",
            {"Mowing": "£20 under an hour; £35 over an hour", "Edging": "£9"},
        ),
    ],
)
def test_a_price_has_its_own_name(site, body, prices):
    assert site(pricing=body).pairs("price") == prices


def test_the_price_of_what_has_ended_says_so_and_is_not_repeated(site):
    found = site(pricing="<div><h2>Pruning class</h2><p>Ended</p><p>£35</p></div>")
    assert f"£35 — Ended {UNCONFIRMED}" in found.section("Pricing")
    assert "£35" not in found.section("FAQs")


def test_terms_stay_with_their_price_list(site):
    found = site(
        pricing="<h2>Lawns</h2><p>Mowing: £20</p><p>Slopes carry an additional fee.</p>"
        "<h2>Lawn calculator</h2><p>These prices do not include the travel.</p>"
        "<h2>Trees</h2><p>Felling: £300</p><p>All prices include VAT.</p>"
    )
    assert {fact["value"]: fact["group"] for fact in found.facts("pricing_note")} == {
        "Slopes carry an additional fee.": "Lawns",
        "All prices include VAT.": "",
    }


def test_steps_that_call_themselves_so_need_no_title(site):
    steps = each(
        "<div><span>Step {}</span><h3>{}</h3><p>It takes about a week or so.</p></div>",
        "1|Survey",
        "2|Drawing",
    )
    assert site(f"{INTRO}<h2>From mud to moss</h2>{steps}").subjects("step") == [
        "Survey",
        "Drawing",
    ]


def test_slogans_in_capitals_are_not_people_and_a_surname_above_is_kept(site):
    slogans = each('<div class="perk"><h3>{}</h3><p>Каждый день</p></div>', "ТИХИЕ КАБИНЕТЫ")
    doctors = each(
        '<div class="card"><h2>{}</h2><h3>{}</h3><p>врач-терапевт</p></div>',
        "ЛУГОВАЯ|ВЕРА ПАВЛОВНА",
        "РЕЧКИН|ОЛЕГ ИЛЬИЧ",
    )
    found = site(lang="ru", team=f"<h1>Врачи</h1>{slogans}{doctors}")
    assert found.subjects("person") == ["ЛУГОВАЯ ВЕРА ПАВЛОВНА", "РЕЧКИН ОЛЕГ ИЛЬИЧ"]


def test_a_first_name_with_two_roles_is_a_person(site):
    found = site(team="<div><h3>Maud</h3><p>Owner, Head Gardener</p></div>")
    assert found.pairs("person") == {"Maud": "Owner, Head Gardener"}


def test_a_trade_may_be_a_surname_and_a_family_is_no_background(site):
    cards = each(
        "<div><h2>{}</h2><p>{}</p></div>",
        "Ada Baker|Ada has planted orchards for twenty years.",
        "Tom Reed|Tom is married and has two dogs.",
        "Master Carpenter|Someone new will join us in the spring.",
        "Head Gardener|Maud Finch is the one who prunes the roses.",
    )
    people = site(team=cards).facts("person")
    assert [(x["subject"], x["value"], x["detail"]) for x in people] == [
        ("Ada Baker", "", "Ada has planted orchards for twenty years."),
        ("Tom Reed", "", ""),
        ("Maud Finch", "Head Gardener", "Maud Finch is the one who prunes the roses."),
    ]


def test_slogans_do_not_pad_the_overview(site):
    said = each(
        "<p>{}</p>",
        "We build ponds, paths and pergolas across the county.",
        "Our spades have never been afraid of a rainy morning.",
    )
    overview = site(INTRO + said).section("Company Overview")
    assert "pergolas" in overview
    assert "spades" not in overview


def test_the_people_on_a_page_of_sample_text_are_samples(site):
    lorem = "<p>Lorem ipsum dolor sit amet, consectetur adipiscing elit.</p>" * 2
    people = each("<div><h3>{}</h3><p>Designer</p></div>", "Ada Quill", "Tom Reed")
    assert site(team=f"<section>{lorem}</section>{people}").facts("person") == []


@pytest.mark.parametrize(
    ("lang", "text", "is_real"),
    [
        ("de", "Musterstraße 4, 12345 Stadt", False),
        ("en", "123 Main Street, Springfield, IL 62701", False),
        ("en", "Kiln Farm, Nether Stowey, TA5 1ZZ", True),
        ("ru", "Новый Берег, 12, город Тверь", True),
        ("ru", "г. Тверь, Новый Берег, 12", True),
    ],
)
def test_addresses(site, lang, text, is_real):
    assert site(lang=lang, contact=f"<p>{text}</p>").values("address") == [text] * is_real


def test_a_number_with_the_area_code_of_films_is_marked(site):
    assert f"(555) 410-2958 {UNCONFIRMED}" in site(contact="<p>(555) 410-2958</p>").text


def test_a_schema_type_that_is_no_trade_is_no_industry(site):
    head = json_ld({"@type": ["Person", "Organization", "Plumber"], "name": "Fernhill"})
    assert site(head=head).values("industry") == ["Plumber"]


def test_the_logos_text_names_a_site_whose_title_does_not(tmp_path):
    menu = '<nav><a href="index.html">Fernhill Gardens</a> <a href="/x">Ponds</a></nav>'
    found = document(tmp_path, {"/": html("Home", INTRO, header=menu)})
    assert found.built.company == "Fernhill Gardens"


def test_an_answer_may_be_a_heading_and_a_wrapped_line_is_one_line(site):
    found = site(
        faq="<h3>Do you dig in winter?</h3><h5>We do, on two conditions.</h5>"
        "<p>The ground must be free of<br>frost.</p><h5>Is it dear?</h5><p>No.</p>"
        "<h5>Is it slow?</h5><p>No.</p><h5>Is it loud?</h5><p>No.</p>"
    )
    assert NO_ANSWER not in found.text
    answer = found.pairs("faq")["Do you dig in winter?"]
    assert answer == "We do, on two conditions.\nThe ground must be free of frost."


def test_a_clients_name_is_never_quoted_as_praise(site):
    names = each("<li>{} Ltd</li>", "Premier Slate", "Kiln Row", "Ash Yard")
    assert "- Premier Slate Ltd\n" in site(f"{INTRO}<h2>Our clients</h2><ul>{names}</ul>").text
