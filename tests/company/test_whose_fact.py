"""A person, a price, a contact or a schedule is given for what it belongs to, or not at all."""

import pytest

from kbcrawler.company.reading.site import MAX_PAGES, Site
from kbcrawler.company.sources import Sources
from kbcrawler.refine.corrections import Corrections
from tests.company.building import document, html, json_ld, stored
from tests.company.test_whole_contacts import FIRM, INTRO, card, contact, site

BATH, WELLS = "12 Mill Road, Florence, SC 29501", "3 Kiln Lane, Marion, SC 29571"
DISHES = {"Leek soup": "8", "Fish pie": "17", "Nut roast": "14", "Lamb stew": "19", "Trifle": "7"}


def lines(*texts, tag="p"):
    return "".join(f"<{tag}>{text}</{tag}>" for text in texts)


def team(folder, body):
    return site(folder, {"/team": ("Our team", f"<h1>Our team</h1>{body}")})


def test_a_branch_named_for_its_town_is_no_person(tmp_path):
    branches = {"Florence": BATH, "Marion": WELLS}
    cards = "".join(
        f"<div><p>Joiner & Carpenter</p><h3>{town}</h3><p>{address}</p><p>(843) 662-4417</p></div>"
        for town, address in branches.items()
    )
    found = contact(tmp_path, cards)
    assert found.pairs("address") == branches
    assert found.subjects("person") == []


def test_a_predecessor_is_no_member(tmp_path):
    text = "Ann came here in 1999 to work for Dr. Pruitt, the previous head dentist, and stayed."
    body = f"<div><h3>Ann Webb, Office Manager</h3><p>{text}</p></div>"
    assert team(tmp_path, body).subjects("person") == ["Ann Webb"]


def test_a_nickname_in_a_biography_is_no_second_person(tmp_path):
    bio = lines(
        "Peggy started out in a small workshop at the age of sixteen and never left the trade.",
        "Peggy has taught many apprentices how to build a staircase that does not creak.",
    )
    body = card("Tom Reed", "Joiner") + f"<div><h3>Margaret Webb</h3><p>Owner</p>{bio}</div>"
    assert team(tmp_path, body).subjects("person") == ["Tom Reed", "Margaret Webb"]


def test_a_short_name_is_its_bearers(tmp_path):
    bio = "Dr. Chris has worked as a dentist in the county for more than twenty years."
    body = f"{card('Christopher Webb', 'Dentist')}<h2>Gentle care</h2><p>{bio}</p>"
    assert team(tmp_path, body).subjects("person") == ["Christopher Webb"]


def test_a_short_name_with_a_card_of_its_own_is_another_person(tmp_path):
    body = card("Chris", "Joiner") + card("Christina Webb", "Joiner")
    assert team(tmp_path, body).subjects("person") == ["Chris", "Christina Webb"]


def test_a_role_may_end_in_an_abbreviation(tmp_path):
    roles = {"Ann Webb": "Architect B.A.", "Tom Reed": "Joiner"}
    assert team(tmp_path, "".join(card(*x) for x in roles.items())).pairs("person") == roles


def test_the_last_bullet_of_one_person_is_not_the_role_of_the_next(tmp_path):
    body = "".join(
        f"<h2>{name}</h2><ul>{lines('Born in Ely', last, tag='li')}</ul>"
        for name, last in (("Ann Webb", "Yoga teacher"), ("Tom Reed", "Football coach"))
    )
    assert team(tmp_path, body).pairs("person") == {"Ann Webb": "", "Tom Reed": ""}


def test_a_tax_number_in_a_row_is_no_phone(tmp_path):
    row = "<tr><th>Codice fiscale e P.IVA</th><td>02804450127</td><td>04622110254</td></tr>"
    body = f"<p>Oppure parlate con noi al +39 030 240 1187</p><table>{row}</table>"
    assert contact(tmp_path, body, lang="it").pairs("phone") == {"": "+39 030 240 1187"}


def test_an_address_in_two_columns_is_given_once(tmp_path):
    row = f"<tr><th>Address</th>{lines(BATH, BATH, tag='td')}</tr>"
    assert contact(tmp_path, f"<table>{row}</table>").values("address") == [BATH]


def test_a_forms_label_names_no_branch(tmp_path):
    body = f"<label>Your Message</label><h4>Address</h4><p>{BATH}</p><p>{WELLS}</p>"
    assert "Your Message" not in contact(tmp_path, body).subjects("address")


@pytest.mark.parametrize(("mailbox", "label"), [("weddings", "Weddings"), ("jharker", "")])
def test_a_mailbox_bears_the_name_of_a_page_that_it_is_for(tmp_path, mailbox, label):
    email = f"{mailbox}@firm.example"
    body = f"<h1>Weddings</h1><p>We build arches and benches for the day, so ask {email} today.</p>"
    pages = {"/contact": ("Contact", "<p>info@firm.example</p>"), "/day": ("Weddings", body)}
    assert {x["value"]: x["subject"] for x in site(tmp_path, pages).facts("email")}[email] == label


def test_two_weeks_in_plain_lines_are_two_schedules(tmp_path):
    north, south = ("Mon-Fri 9:00–17:00", "Sat 9:00–12:00"), ("Mon-Thu 8:00–16:00", "Fri closed")
    body = f"<h2>Opening hours</h2>{lines('Northside', *north, 'Southside', *south)}"
    hours = {"Northside": "; ".join(north), "Southside": "; ".join(south)}
    assert contact(tmp_path, body).pairs("office_hours") == hours


def test_a_column_for_each_branch_is_not_two_shifts(tmp_path):
    rows = (
        ("", "Northside", "Southside"),
        ("Monday", "9:00–12:00", "14:00–18:00"),
        ("Friday", "Closed", "8:00–16:00"),
    )
    table = lines(*(lines(*row, tag="td") for row in rows), tag="tr")
    assert contact(tmp_path, f"<table>{table}</table>").values("office_hours") == [
        "Monday, Northside 9:00–12:00, Southside 14:00–18:00; "
        "Friday, Northside Closed, Southside 8:00–16:00"
    ]


def test_hours_belong_to_the_address_on_their_card(tmp_path):
    hours = {BATH: "Mon-Fri 9:00–17:00", WELLS: "Mon-Sat 8:00–12:00"}
    cards = lines(*(lines(times, address) for address, times in hours.items()), tag="div")
    assert contact(tmp_path, cards).pairs("office_hours") == hours


def test_a_day_and_its_times_in_two_elements_are_set_apart(tmp_path):
    rows = ("<span>Monday – Friday</span><b>8:30 – 17:30</b>", "<span>Sunday</span><b>Closed</b>")
    found = contact(tmp_path, f"<h2>Hours</h2>{lines(*rows, tag='div')}")
    assert found.values("office_hours") == ["Monday – Friday 8:30 – 17:30; Sunday Closed"]


def test_a_page_that_opens_with_contact_has_that_topic_everywhere(tmp_path):
    pages = {"/": html(FIRM, f"{INTRO}<a href='/p2'>More</a>")}
    pages["/p2"] = html("Page two", f"<h2>Contact</h2><p>{BATH}</p>")
    read = Site(Sources(stored(tmp_path, pages).version, Corrections()))
    assert [read.topics(x.page) for x in read.about("contact")] == [{"contact"}]


def test_opening_a_page_does_not_change_its_topics(tmp_path):
    pages = {f"/p{n}": html(f"Stair {n}", f"<p>It has {n} steps.</p>") for n in range(MAX_PAGES)}
    pages["/yard/gate"] = html("The gate", f"<h2>Contact</h2><p>{BATH}</p>")
    version = stored(tmp_path, {"/": html(FIRM, INTRO)} | pages).version
    read = Site(Sources(version, Corrections()))
    before = [read.topics(page) for page in version.pages()]
    assert read.sources.read.cache_info().misses == len(read.pages) < len(before)
    assert [read.open(page).topics for page in version.pages()] == before
    assert [read.topics(page) for page in version.pages()] == before


@pytest.mark.parametrize(
    "entry",
    ["<p>{} ........ {}</p>", "<div><h4>{}</h4><div class='price'>{}</div></div>"],
    ids=["dots", "class"],
)
def test_bare_numbers_are_prices_on_a_page_of_any_name(tmp_path, entry):
    body = "<h1>Supper</h1>" + "".join(entry.format(*x) for x in DISHES.items())
    assert site(tmp_path, {"/supper": ("Supper", body)}).pairs("price") == DISHES


def test_bare_decimals_are_prices_under_the_heading_menu(tmp_path):
    dishes = {name: f"{price}.50" for name, price in DISHES.items()}
    home = f"{INTRO}<h2>Menu</h2>{lines(*map(' '.join, dishes.items()))}"
    assert site(tmp_path, {}, home=home).pairs("price") == dishes


def test_a_table_of_contents_has_no_prices(tmp_path):
    body = lines("Timber ........ 3", "Joints ........ 8", "Glue ........ 8", "Oils ........ 21")
    assert site(tmp_path, {"/book": ("Our book", body)}).facts("price") == []


def test_the_first_priced_bullet_is_not_the_price_of_its_heading(tmp_path):
    items = ("Get a yearly oiling and a check of every hinge for $90", "Oak door fitted for $950")
    body = f"<h1>Prices</h1><h3>Doors:</h3><ul>{lines(*items, tag='li')}</ul>"
    found = site(tmp_path, {"/prices": ("Prices", body)})
    assert not any("Doors" in name for name in found.subjects("price"))
    assert "every hinge for $90" in found.section("Pricing")


def test_a_guide_that_is_taken_for_a_service_gives_no_rivals_prices(tmp_path):
    rivals = "".join(card(f"{x} Woodworks", f"From ${n + 2},000") for n, x in enumerate("ABCDEF"))
    body = f"<h1>Staircases</h1>{card(FIRM, 'Made by hand')}{rivals}"
    pages = {
        "/services/stairs": ("Staircases", body),
        "/services/doors": ("Doors", f"<h1>Doors</h1>{INTRO}"),
        "/services/floors": ("Floors", f"<h1>Floors</h1>{INTRO}"),
    }
    found = site(tmp_path, pages)
    assert "Staircases" in found.subjects("service")
    assert found.facts("price") == []


def test_structured_data_does_not_repeat_a_price_without_its_unit(tmp_path):
    offer = {"price": "120", "priceCurrency": "USD"}
    data = json_ld({"@type": "Product", "name": "Floor sander hire in Ely", "offers": offer})
    tools = {"Floor sander": "$120 / day", "Lathe": "$80 / day", "Planer": "$45 / day"}
    body = f"{INTRO}<h2>Our prices</h2>" + "".join(card(*x) for x in tools.items())
    assert document(tmp_path, {"/": html(FIRM, body, head=data)}).pairs("price") == tools
