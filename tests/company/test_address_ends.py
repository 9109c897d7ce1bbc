"""An address starts and ends where it should, and what only stands near one is none."""

import pytest

from tests.company.building import document, html
from tests.company.test_whole_contacts import FIRM, INTRO, contact

MAP = '<a href="https://maps.google.com/?q=x">{}</a>'
PHONE = "<p>+44 1353 662 418</p>"


def lines(*texts):
    return "".join(f"<p>{text}</p>" for text in texts)


@pytest.mark.parametrize(
    ("body", "address"),
    [
        (lines("4 Kiln Road", "Fenside", "Wisbech") + PHONE, "4 Kiln Road, Fenside, Wisbech"),
        (lines("4 Kiln Road", "Nora Quilter") + PHONE, "4 Kiln Road"),
        (lines(f"{FIRM} 3 Mill Road, Ely CB7 4AB"), "3 Mill Road, Ely CB7 4AB"),
        (lines("Registered as 482731.", "Lindenweg 7, 34117 Kassel"), "Lindenweg 7, 34117 Kassel"),
    ],
)
def test_an_address_has_its_town_and_nothing_else(tmp_path, body, address):
    assert contact(tmp_path, body).values("address") == [address]


def test_a_postcode_with_the_country_below_it_is_an_address(tmp_path):
    footer = f"<footer>{lines('4700-328 Braga', 'Portugal')}</footer>"
    found = document(tmp_path, {"/": html(FIRM, f"<main>{INTRO}</main>", footer=footer)})
    assert found.values("address") == ["4700-328 Braga, Portugal"]


def test_a_branch_may_share_a_number_with_another_and_ends_before_its_map_button(tmp_path):
    places = [
        "〒980-0014 仙台市青葉区本町２丁目８−１",
        "〒980-8671 宮城県仙台市若林区荒井４０",
    ]
    body = "".join(f"<h3>教室</h3><p>{x} {MAP.format('地図を見る')}</p>" for x in places)
    assert contact(tmp_path, body, lang="ja").values("address") == places


def test_a_car_park_with_a_map_link_is_no_branch(tmp_path):
    own = "61 West 12th Street, Asheville, NC 28801"
    parking = MAP.format("Central Parking 207 West 12th Street (between 5th and 6th)")
    assert contact(tmp_path, f"<p>{own}</p>{PHONE}<p>{parking}</p>").values("address") == [own]


def test_a_themes_repository_is_no_profile(tmp_path):
    links = '<a href="https://github.com/quill/slate-theme">Slate</a>'
    assert not contact(tmp_path, lines(links)).facts("social")
