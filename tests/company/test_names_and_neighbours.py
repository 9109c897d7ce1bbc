"""A name or a contact is told from the words and digits that stand beside it."""

import pytest

from tests.company.building import document, html
from tests.company.test_whole_contacts import FIRM, INTRO, card, contact, site

STORY = "grew up by the sea and learnt to build boats there. She has made stairs ever since."


def team(folder, body, **options):
    return site(folder, {"/team": ("Team", f"<h1>Our team</h1>{body}")}, **options)


def named(folder, company, body):
    """A site of one page that has the company's name as its title."""
    head = f'<meta property="og:site_name" content="{company}">'
    page = html(company, f"<main>{body}</main><footer>© 2024 {company}</footer>", head=head)
    return document(folder, {"/": page})


def test_a_biography_behind_a_menu_entry_is_a_members(tmp_path):
    pages = {"/nora": ("Nora Larkspur", f"<p>Nora Larkspur {STORY}</p>")}
    assert site(tmp_path, pages).subjects("person") == ["Nora Larkspur"]


def test_a_course_with_a_menu_entry_is_no_person(tmp_path):
    body = "<h1>Summer Camp</h1><p>Our summer camp is for children of ten.</p>"
    assert not site(tmp_path, {"/camp": ("Summer Camp", body)}).facts("person")


def test_a_name_with_its_own_phone_number_is_a_members(tmp_path):
    body = "<p>Nora Quilter: +44 1353 662 418</p>"
    assert contact(tmp_path, body).subjects("person") == ["Nora Quilter"]


def test_plain_cards_with_given_names_are_a_team(tmp_path):
    people = {"Nora": "Stairs and rails", "Colm": "Doors and frames", "Ida": "Oils and waxes"}
    cards = "".join(
        f'<div class="card"><p class="big">{name}</p><p class="small">{field}</p></div>'
        for name, field in people.items()
    )
    assert team(tmp_path, cards).subjects("person") == list(people)


def test_two_roles_follow_a_name_with_no_mark(tmp_path):
    body = "<p>Colm Feeney Owner, Operator</p><p>Email: colm@woodhall.org</p>"
    assert contact(tmp_path, body).pairs("person") == {"Colm Feeney": "Owner"}


def test_two_spellings_of_a_given_name_are_one_person(tmp_path):
    text = "<p>My name is Jennie Quilter and I have run our workshop for ten years.</p>"
    found = team(tmp_path, card("Jenny Quilter", "Manager") + text)
    assert found.subjects("person") == ["Jenny Quilter"]


def test_a_word_before_a_given_name_does_not_complete_it(tmp_path):
    cards = card("Nora", "Joiner") + card("Colm", "Joiner")
    text = "<p>We also take orders in Welsh and French Nora has been with us for years.</p>"
    assert team(tmp_path, cards + text).subjects("person") == ["Nora", "Colm"]


def test_a_name_that_starts_inside_the_companys_is_no_person(tmp_path):
    body = "<p>Our guests say that Hotel Rosa Moretti is run by Hotel Rosa Moretti staff.</p>"
    assert not named(tmp_path, "Hotel Rosa", body).facts("person")


@pytest.mark.parametrize("last", ["<p>Northgate Systems</p>", "<p>Halden</p>"])
def test_cards_that_end_in_an_employer_are_not_the_teams(tmp_path, last):
    cards = "".join(
        f"<div><h3>{name}</h3><p>Software Engineer</p>{last}</div>"
        for name in ("Nora Quilter", "Colm Feeney", "Ida Brandt")
    )
    pages = {"/": html(FIRM, f'<main>{INTRO}<a href="/outcomes">Where they are now</a></main>')}
    pages["/outcomes"] = html("Outcomes", f"<main><h1>Where they are now</h1>{cards}</main>")
    assert not document(tmp_path, pages).facts("person")


@pytest.mark.parametrize(
    ("lang", "body", "people"),
    [
        ("zh", "<h3>陳志明 Kevin（總經理）</h3><p>電話：0931-482736</p>", {"陳志明": ""}),
        ("ja", "<p>弁護士 前原健太（宮城弁護士会所属）が担当します。</p>", {"前原健太": "弁護士"}),
    ],
)
def test_a_han_name_beside_its_role(tmp_path, lang, body, people):
    assert team(tmp_path, body, lang=lang).pairs("person") == people


def test_stacked_links_do_not_run_into_each_other(tmp_path):
    links = (
        '<a href="tel:+18284187730">(828) 418-7730</a> '
        '<a href="https://maps.google.com/?q=x">6120 Mill Road, Asheville, NC 28801</a> '
        "<a>Mon–Fri</a>"
    )
    found = contact(tmp_path, f"<div>{links}</div>")
    assert found.values("address") == ["6120 Mill Road, Asheville, NC 28801"]
    assert found.values("phone") == ["+1 (828) 418-7730"]


def test_a_postcode_is_not_glued_to_the_phone_in_the_next_span(tmp_path):
    phone = '<span><a href="tel:+18284187730">828-418-7730</a></span>'
    found = contact(tmp_path, f"<div><span>61 Mill Road, Asheville, NC 28801</span>{phone}</div>")
    assert found.values("phone") == ["+1 828-418-7730"]


def test_a_country_code_before_a_link_stays_with_its_number(tmp_path):
    body = '<p>Phone: +44 <a href="tel:+441353662418">1353 662 418</a></p>'
    assert contact(tmp_path, body).values("phone") == ["+44 1353 662 418"]


@pytest.mark.parametrize("line", ["© 2019–2026 Larkspur", "〒980-0014"])
def test_years_and_postcodes_below_a_label_are_no_phones(tmp_path, line):
    assert not contact(tmp_path, f"<p>WhatsApp</p><p>{line}</p>").facts("phone")


def test_a_phone_below_a_branchs_address_is_the_branchs(tmp_path):
    streets = {"Ely": "3 Mill Road, Ely CB7 4AB", "Bath": "12 High Street, Bath BA1 5AJ"}
    listed = "".join(f"<h3>{town}</h3><p>{street}</p>" for town, street in streets.items())
    works = f"<h1>Machines</h1><p>{streets['Bath']}</p><p>Tel 01225 662 418</p>"
    pages = {
        "/contact": ("Contact", f"<p>Phone: 01353 662 418</p>{listed}"),
        "/machines": ("Machines", works),
    }
    assert site(tmp_path, pages).pairs("phone")["Bath"] == "+44 1225 662 418"


def test_another_firms_address_under_its_name_is_left_out(tmp_path):
    body = "<p>info@larkspurjoinery.com</p><p>Hale Brandt</p><p>ida@halebrandt.com</p>"
    assert contact(tmp_path, body).values("email") == ["info@larkspurjoinery.com"]


@pytest.mark.parametrize(
    ("body", "address"),
    [
        (
            "<p>8120 2-A Mill Road<br>Asheville, NC 28801</p>",
            "8120 2-A Mill Road, Asheville, NC 28801",
        ),
        ("<p>#114 2960 Mill Rd, Sooke, BC V9Z 3Y5</p>", "#114 2960 Mill Rd, Sooke, BC V9Z 3Y5"),
        ("<p>1308 route 16, Lenox, MA</p>", "1308 route 16, Lenox, MA"),
        (
            "<p>We are located at 125 Mill Street in the old part of the town.</p>",
            "125 Mill Street",
        ),
    ],
)
def test_an_address_is_found_whole(tmp_path, body, address):
    assert contact(tmp_path, body).values("address") == [address]


def test_a_pages_share_link_is_a_profile_and_a_posts_is_not(tmp_path):
    links = "".join(
        f'<a href="https://www.facebook.com/share/{x}/">Facebook</a> '
        for x in ("1Ab2Cd3Ef4", "p/5Gh6Ij7Kl8")
    )
    found = contact(tmp_path, f"<p>{links}</p>")
    assert found.values("social") == ["https://www.facebook.com/share/1Ab2Cd3Ef4/"]


@pytest.mark.parametrize(
    ("body", "hours"),
    [
        ("<p>61 Mill Road, Ely (828) 418-7730 Mon-Fri, 8am-6pm</p>", ["Mon-Fri, 8am-6pm"]),
        ("<h3>$225</h3><p>Monday - Friday at 8:30am - 11:30am</p>", []),
        ("<h3>Hours</h3><p>Check-in: 14:00 - 21:00</p>", []),
        (
            "<p>Saturday 8am - 5pm</p><p>Sunday 9am - 1pm</p><h3>For weekday visits</h3>",
            ["Saturday 8am - 5pm; Sunday 9am - 1pm"],
        ),
    ],
)
def test_hours_are_the_opening_hours_and_nothing_else(tmp_path, body, hours):
    assert contact(tmp_path, body).values("office_hours") == hours
