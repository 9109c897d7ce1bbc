"""Opening hours are stated whole, and people with no card are told from patrons and partners."""

import pytest

from kbcrawler.refine.corrections import Corrections
from kbcrawler.store.database import Store
from tests.company.building import ORIGIN, document, html, refined

INTRO = "<p>Fernhill is a garden design studio for small city plots.</p>"
JAPANESE = "<p>当院は駅の近くにある歯科医院です。お子さまからご年配の方まで診療しています。</p>"


def paragraphs(text):
    return "".join(f"<p>{line}</p>" for line in text.split("|"))


def table(*rows):
    cells = ("".join(f"<td>{cell}</td>" for cell in row.split("|")) for row in rows)
    return "<table>" + "".join(f"<tr>{row}</tr>" for row in cells) + "</table>"


@pytest.fixture
def site(tmp_path):
    def build(home=INTRO, title="Fernhill", lang="en", footer="", corrections=None, **pages):
        named = {
            f"/{name}": html(title, f"<main>{x}</main>", lang=lang) for name, x in pages.items()
        }
        start = html(title, f"<main>{home}</main>", lang=lang, footer=f"<footer>{footer}</footer>")
        return document(tmp_path, {"/": start} | named, corrections=corrections)

    return build


@pytest.mark.parametrize(
    ("body", "hours"),
    [
        (
            paragraphs("Tue - Fri: 8:30 to 12:00|Afternoons on request|Saturday: 8:00 to 15:00"),
            "Tue - Fri: 8:30 to 12:00; Afternoons on request Saturday: 8:00 to 15:00",
        ),
        (
            paragraphs("Monday|9:00–17:00|Tuesday|<span>9:00–12:00</span><span>14:00–18:00</span>"),
            "Monday 9:00–17:00; Tuesday 9:00–12:00, 14:00–18:00",
        ),
        (
            paragraphs("Monday|9:00–17:00|Saturday|On call"),
            "Monday 9:00–17:00; Saturday On call",
        ),
        (
            paragraphs("Mon - Fri|Saturday|Sunday|9am - 6pm|10am - 2pm|Closed"),
            "Mon - Fri 9am - 6pm; Saturday 10am - 2pm; Sunday Closed",
        ),
        (
            table("Mon|Tue|Wed|Thu|Fri", "9:00–17:00|9:00–13:00|Closed|9:00–17:00|9:00–15:00"),
            "Mon 9:00–17:00, Tue 9:00–13:00, Wed Closed, Thu 9:00–17:00, Fri 9:00–15:00",
        ),
        (paragraphs("Open 24 hours"), "Open 24 hours"),
    ],
)
def test_a_schedule_is_stated_whole(site, body, hours):
    found = site(contact=f"<h1>Contact</h1><h2>Opening hours</h2>{body}")
    assert found.values("office_hours") == [hours]


def test_a_table_of_marks_keeps_each_mark_with_its_day(site):
    marks = table(
        "診療時間|月|火|水|木|金|土", "9:00〜12:00|●|●|●|×|●|●", "14:00〜18:00|●|●|●|×|●|▲"
    )
    assert site(JAPANESE + marks, lang="ja").values("office_hours") == [
        "9:00〜12:00, 月 ●, 火 ●, 水 ●, 木 ×, 金 ●, 土 ●; "
        "14:00〜18:00, 月 ●, 火 ●, 水 ●, 木 ×, 金 ●, 土 ▲"
    ]


def test_hours_that_a_page_words_twice_are_one_schedule(site):
    body = "<h2>Opening hours</h2>" + paragraphs("Monday to Friday: 09:00–17:00")
    found = site(contact=f"{body}<h2>Contact us</h2><p>Mon-Fri 9am-5pm</p>")
    assert found.values("office_hours") == ["Monday to Friday: 09:00–17:00"]


def test_each_of_two_schedules_keeps_its_heading(site):
    usual = "<h4>Studio Hours</h4><p>Mon-Fri: 8am - 6pm<br>Sat: 9am - 1pm</p>"
    winter = "<h4>Winter Hours</h4><p>Mon-Fri: 10am - 3pm<br>Sat: 9am - 1pm</p>"
    found = site(contact=f"<h1>Contact</h1>{usual}{winter}")
    assert found.pairs("office_hours") == {
        "Studio Hours": "Mon-Fri: 8am - 6pm; Sat: 9am - 1pm",
        "Winter Hours": "Mon-Fri: 10am - 3pm; Sat: 9am - 1pm",
    }


def test_a_registered_office_is_not_given_as_the_place_to_visit(site):
    found = site(
        footer="<address>Kiln Estate, Nether Stowey</address>",
        imprint="<h1>Imprint</h1><p>Registered office: 12 Mill Road, Bath BA1 2AB</p>",
    )
    assert found.pairs("address") == {
        "": "Kiln Estate, Nether Stowey",
        "Registered office": "12 Mill Road, Bath BA1 2AB",
    }


def test_the_web_designers_profile_is_not_the_companys(site):
    credit = '<p>Designed by <a href="https://www.linkedin.com/in/tom-reed">Tom Reed</a></p>'
    assert site(footer=credit).values("social") == []


MINE = "<p>I design small gardens, and I plant every one of them with my own hands.</p>"


@pytest.mark.parametrize(
    ("title", "pages", "names"),
    [
        (
            "Fernhill",
            {"home": f"<p>Hello, I am Laura Webb and this is my studio.</p>{MINE}"},
            "Laura Webb",
        ),
        ("Fernhill", {"home": f"<p>Hello, I'm Laura and this is my studio.</p>{MINE}"}, "Laura"),
        ("Laura Webb", {"home": MINE}, "Laura Webb"),
        (
            "Fernhill",
            {"imprint": "<h1>Imprint</h1><p>Published by: Laura Webb, owner</p>"},
            "Laura Webb",
        ),
        ("Marie Curie School", {"contact": "<h1>Contact</h1><p>Marie Curie School</p>"}, ""),
        ("Fernhill", {"home": f"{MINE}<p>I trained with Laura Webb for three years.</p>"}, ""),
        (
            "Fernhill",
            {"about": "<h1>About</h1><p>Fernhill was founded in 1921 by John Webb.</p>"},
            "",
        ),
    ],
)
def test_a_person_with_no_card_needs_two_signs(site, title, pages, names):
    assert ", ".join(site(title=title, **pages).subjects("person")) == names


def test_a_partners_contact_is_not_staff(site):
    card = "<div><p>{}, Head of Sales</p><p>{}</p></div>"
    cards = card.format("Laura Webb", "laura@fernhill.example") + card.format(
        "Tom Reed", "tom@slate.example"
    )
    assert site(contact=f"<h1>Contact</h1>{cards}").subjects("person") == ["Laura Webb"]


def test_capitalised_words_do_not_speak_against_the_stock_line(site):
    found = site(f"{INTRO}<h2>Heat Level</h2><h2>Scroll Down</h2>")
    assert found.section("Team") == "_Team information not publicly listed on the website._"


def test_facts_are_corrected_on_a_site_whose_text_is_mostly_a_themes_english(tmp_path):
    filler = (
        "<p>Every plot has its own light, soil and wind, and no two of them age alike.</p>" * 12
    )
    menu = '<nav><a href="/">Start</a><a href="/kontakt">Kontakt</a></nav>'
    contact = "<h1>Kontakt</h1><h2>Öffnungszeiten</h2><p>Montag bis Freitag 9:00–17:00 Uhr</p>"
    pages = {
        "/": html("Farnberg", f"<main>{filler}</main>", header=menu, lang="de"),
        "/kontakt": html("Kontakt", f"<main>{contact}{filler}</main>", header=menu, lang="de"),
    }
    corrections = Corrections(facts={"office_hours": "Montag bis Freitag 8:00–12:00 Uhr"})
    with Store.create(tmp_path) as store:
        version = refined(store, pages, corrections)[0].version
        text = version.markdown(version.page(f"{ORIGIN}/kontakt"))
    assert "8:00–12:00" in text and "17:00" not in text


def test_a_card_gives_the_whole_name_and_no_hobby_as_a_role(site):
    cards = (
        "<div><h3><span>Anna Maria</span> <span>Grell</span></h3><p>Owner</p></div>"
        "<div><h3>Laura Webb</h3><p>I love cats</p></div>"
    )
    found = site(team=f"<h1>Our team</h1>{cards}")
    assert found.pairs("person") == {"Anna Maria Grell": "Owner", "Laura Webb": ""}


def test_an_address_with_no_postcode_stands_between_the_name_and_the_phone(site):
    lines = "Padre Lino 181, Of.801<br>Providencia, Santiago<br>Tel: +56 2 2347 8100"
    found = site(contact=f"<h1>Contact</h1><h4>Fernhill</h4><p>{lines}</p>")
    assert found.values("address") == ["Padre Lino 181, Of.801, Providencia, Santiago"]


def test_a_url_is_not_the_companys_name(site):
    assert site(title="https://www.fernhill.example – Fernhill").built.company == "Fernhill"


def test_a_law_and_a_themes_second_office_are_no_addresses(site):
    offices = paragraphs(
        "12 Mill Road, Bath BA1 2AB|Offices|55 Elm Dr, Dover, DE 19901|555-867-5309"
    )
    law = "<p>Voir les Articles 6-III et 19 de la Loi n°2004-575 du 21 juin.</p>"
    found = site(contact=f"<h1>Contact</h1>{offices}{law}")
    assert found.values("address") == ["12 Mill Road, Bath BA1 2AB"]


def test_a_sum_in_a_post_speaks_against_the_stock_line(site):
    found = site(**{"blog/open-day": "<h1>Open day</h1><p>Come along. Tickets are £12.</p>"})
    assert found.section("Pricing") == "_None was found on the pages that were read._"


def test_each_branch_on_the_home_page_has_its_own_hours(site):
    branches = {
        "12 Mill Road, Bath BA1 2AB": "Mon-Fri 9:00–17:00",
        "3 Kiln Lane, Wells BA5 2PQ": "Mon-Sat 8:00–12:00",
        "40 Dock Street, Hull HU1 3DZ": "Mon-Fri 9:00–17:00",
    }
    cards = "".join(f"<div>{paragraphs('|'.join(pair))}</div>" for pair in branches.items())
    found = site(INTRO * 9 + cards, footer="<p>Fernhill</p>", about=INTRO)
    assert found.values("address") == list(branches)
    assert found.pairs("office_hours") == branches


def test_a_name_may_stand_in_two_scripts(site):
    names = "<h3>Ying Chen 陈鹰 留学顾问</h3><h3>Joy Yang 教育总监</h3>"
    found = site("<p>我们为学生提供专业的留学咨询服务。</p>", lang="zh", team=names)
    assert found.pairs("person") == {"Ying Chen 陈鹰": "留学顾问", "Joy Yang": "教育总监"}


def test_a_timetable_of_classes_is_not_the_opening_hours(site):
    classes = table("Mon|Tue|Wed|Thu|Fri|Time", "X|-|X|-|X|6:00 AM", "-|X|-|X|-|5:30 PM")
    assert site(contact=f"<h1>Contact</h1>{classes}").values("office_hours") == []


def test_the_country_of_a_phone_is_that_of_the_mailbox(site):
    found = site(contact="<h1>Contact</h1>" + paragraphs("hi@fernhill.co.uk|Tel: 07985 666105"))
    assert found.values("phone") == ["+44 7985 666105"]
