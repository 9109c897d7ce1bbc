"""[[remove]] of a name takes that person's record, and old versions do not give it back."""

import pytest

from kbcrawler.lookup import Changes
from kbcrawler.store.database import Store
from tests.company.building import html
from tests.company.correcting import main, publish

PEOPLE = [
    ("Ann Webb", "Founder", "She opened the shop after ten years of racing.", "07400 111222"),
    ("Bob Hart", "Workshop Manager", "Trained in Ghent, and builds every wheel.", "07400 333444"),
    ("Cy Barber", "Sales Director", "Cy has sold tandems on three continents.", "07400 555666"),
]
CARDS = [
    "<h3>{}</h3><p>{}</p><p>{}</p><p>Mobile: {}</p>",
    "<div class=card><h3>Dr {}</h3><h3>{}</h3><p>{}</p><a href='tel:1'>{}</a></div>",
    "<h2>{}, {}</h2><h3>Biography</h3><p>{}</p><h3>Contact</h3><p>{}</p>",
    "<div class=card><p><b>{}</b></p><p>{}</p><p>{}</p><p>Mobile: {}</p></div>",
    "<p><b>{}</b><br>{}<br>{}<br>Mobile: {}</p>",
    "<div class=card><div class=a>{}</div><div class=b>{}</div><p>{}</p><p>{}</p></div>",
    "<div class=card><div class=c>Staff</div><h3>{}</h3><p>{}</p><p>{}</p><p>{}</p></div>",
    "<div class=card><p>{1}</p><h3>{0}</h3><p>{2}</p><p>{3}</p></div>",
]
AFTER = "<p>All repairs carry a guarantee of one year.</p><h2>Parking</h2><p>Use the yard.</p>"


def team(card):
    return {"/team": main("Our team", "".join(card.format(*x) for x in PEOPLE) + AFTER)}


def remove(name):
    return f'[[remove]]\ntext = "{name}"'


@pytest.mark.parametrize("card", CARDS)
def test_the_record_goes_and_nothing_else(tmp_path, card):
    listed = publish(tmp_path, team(card)).document.subjects("person")
    for person in PEOPLE:
        result = publish(tmp_path, team(card), remove(person[0]))
        assert [text for text in person if text in result.everything] == []
        assert person[3][-6:] not in result.everything
        kept = [text for other in PEOPLE if other != person for text in other]
        kept += ["# Our team", "All repairs", "Parking", "Use the yard"]
        assert [text for text in kept if text not in result.pages["/team"]] == []
        assert result.document.subjects("person") == [x for x in listed if person[0] not in x]
        (report,) = result.warnings
        assert person[0] in report and "/team" in report and person[3] not in report


def test_a_persons_own_page_goes_but_for_the_other_people_on_it(tmp_path):
    body = (
        "<p>Founder</p><h2>Education</h2><p>Leeds, 1990</p><p>07400 111222</p>"
        "<h2>Bob Hart</h2><p>Workshop Manager</p>"
    )
    result = publish(tmp_path, {"/team/ann": main("Ann Webb", body)}, remove("Ann Webb"))
    assert result.pages["/team/ann"] == "## Bob Hart\nWorkshop Manager"


@pytest.mark.parametrize(
    ("body", "text", "left"),
    [
        ("<h2>Ann Webb wins a prize</h2><p>The jury met.</p>", "Ann Webb", "## …\nThe jury met."),
        (
            "<h2>Our Services</h2><p>Wheels are trued.</p>",
            "Our Services",
            "## …\nWheels are trued.",
        ),
        (
            "<h2>Ann Webb</h2><p>Founder</p><h3>Prices</h3><p>Brakes: £15</p>",
            "Ann Webb",
            "## …\n### Prices\nBrakes: £15",
        ),
        (
            "<p>Bob Hart (Manager)<br>Ann Webb (Design)<br>Cy Dunn (Music)</p>",
            "Ann Webb",
            "Bob Hart (Manager)\nCy Dunn (Music)",
        ),
        ("<p>By Ann Webb</p><p>I rode to Ghent.</p>", "Ann Webb", "I rode to Ghent."),
        ("<p>Ann Webb</p><p>Founder</p><p>Bikes are fun.</p>", "Ann Webb", "Bikes are fun."),
    ],
)
def test_no_larger_section_goes(tmp_path, body, text, left):
    result = publish(tmp_path, {"/a": main("News", body)}, remove(text))
    assert result.pages["/a"] == f"# News\n{left}"


@pytest.mark.parametrize("name", ["Jane Doe", "Ann Street", "Priya Nair"])
def test_a_heading_with_no_other_person_near_takes_its_section(tmp_path, name):
    record = "<p>Manager</p><p>Our longest-serving colleague.</p><p>You can ring 07400 111222.</p>"
    site = {"/a": main("About", f"<h2>{name}</h2>{record}<h2>Visit</h2><p>Come by.</p>")}
    assert publish(tmp_path, site, remove(name)).pages["/a"] == "# About\n## Visit\nCome by."


def test_a_last_card_may_be_longer_than_the_others(tmp_path):
    longer = CARDS[0].replace("<p>Mobile", "<p>Keen on hills.</p><p>Mobile").format(*PEOPLE[1])
    body = (
        CARDS[0].format(*PEOPLE[0])
        + longer
        + "<p>Repairs take a day.</p><p>Desk: 020 7946 0111</p>"
    )
    text = publish(tmp_path, {"/team": main("Team", body)}, remove("Bob Hart")).pages["/team"]
    assert text.endswith("07400 111222\n### …\nRepairs take a day.\nDesk: 020 7946 0111")


def test_a_sole_traders_home_page_keeps_its_offer(tmp_path):
    body = "<h1>Ann Webb</h1><p>Founder</p><h2>Repairs</h2><p>Wheels are trued in a day.</p>"
    result = publish(tmp_path, {"/": html("Bikes", f"<main>{body}</main>")}, remove("Ann Webb"))
    assert result.pages["/"] == "## Repairs\nWheels are trued in a day."


def test_no_comparison_of_versions_shows_what_was_removed(tmp_path):
    name, *record = PEOPLE[1]

    def site(price, has_team=True):
        own = {"/team/bob-hart": main(name, f"<p>{record[0]}</p><p>{record[1]}</p>")}
        prices = {"/prices": main("Prices", f"<p>Brakes: {price}</p><p>Gears: £9</p>")}
        return prices | (team(CARDS[0]) | own if has_team else {"/team": main("Our team", AFTER)})

    publish(tmp_path, site("£15", has_team=False))
    publish(tmp_path, site("£15"))
    changes = Changes()
    with Store.create(tmp_path) as store:
        assert record[2] in repr(changes.between(store, 1, 2))
    publish(tmp_path, site("£18"), remove(name))
    with Store.create(tmp_path) as store:
        for old, new in ((1, 2), (2, 1), (2, 3), (3, 2), (1, 3)):
            shown = repr(changes.between(store, old, new))
            assert [x for x in (name, "bob-hart", *record, "333444") if x in shown] == []
        assert "+Brakes: £18" in repr(changes.between(store))
        assert "price of Brakes: £15 to £18" in map(str, changes.between(store).facts)


@pytest.mark.parametrize(
    ("body", "goes"),
    [
        ("<p>Müller, Anna: extension 4711</p>", True),
        ("<p>MÜLLER, Anna (4711)</p>", True),
        ("<h2>Müller, Anna</h2><p>Founder</p><p>She has desk 4711.</p>", True),
        ("<p>Write to anna.mueller@firm.example about course 4711.</p>", True),
        ("<p><a href='mailto:muller_anna@firm.example'>Ask about course 4711</a></p>", True),
        ("<p>Jo Müller, Anna Hart and Cy lead course 4711.</p>", False),
        ("<p>Write to hanna.mueller@firm.example about course 4711.</p>", False),
        ("<h2>Anna Müller Memorial Prize</h2><p>Entries close at 4711.</p>", False),
    ],
)
def test_a_name_is_known_in_its_other_forms(tmp_path, body, goes):
    site = {"/a": main("News", f"<p>Wheels are trued.</p>{body}")}
    text = publish(tmp_path, site, remove("Anna Müller")).pages["/a"]
    assert ("4711" not in text) == goes and "Wheels are trued" in text


@pytest.mark.parametrize(("name", "left"), [("Ann Webb", "Ghent"), ("Bob Hart", "Lisbon")])
def test_a_persons_subsections_go_too(tmp_path, name, left):
    body = (
        "<h2>Ann Webb</h2><p>Founder</p><h3>Education</h3><p>Studied in Lisbon.</p>"
        "<h2>Bob Hart</h2><p>Workshop Manager</p><h3>Career</h3><p>Worked in Ghent.</p>"
    )
    text = publish(tmp_path, {"/team": main("Team", body)}, remove(name)).pages["/team"]
    assert [town for town in ("Lisbon", "Ghent") if town in text] == [left]
