"""Names that stand where services do, and are none."""

import pytest

from tests.company.building import document, html

HOME = "<p>Fernhill is a garden design studio for small city plots.</p>"
NAMES = ["Hedge trimming", "Lawn care", "Tree pruning"]
CARDS = "".join(
    f"<div><h3>{name}</h3><p>We provide {name.lower()} for gardens of any size.</p></div>"
    for name in NAMES
)


def services(tmp_path, body, pages=None, menu=""):
    site = {
        "/": html("Fernhill", f"{menu}<main>{HOME}</main>"),
        "/services": html("Services", f"<main><h1>Services</h1>{body}</main>"),
    }
    return list(document(tmp_path, site | (pages or {})).pairs("service"))


def test_a_file_name_in_alt_text_names_no_service(tmp_path):
    rows = "".join(
        f'<tr><td><img src="/{n}.png" alt="services-{name.split()[0].lower()}"></td>'
        f"<td><p><b>{name}:</b> we do this for gardens of any size, all year round.</p></td></tr>"
        for n, name in enumerate(NAMES)
    )
    assert services(tmp_path, f"<table>{rows}</table>") == NAMES


def test_a_duration_is_no_service(tmp_path):
    lengths = "".join(
        f"<div><h3>{name}</h3><p>We provide this for gardens of any size.</p></div>"
        for name in ("60 MIN (Guest / Member)", "2 hours", "30 minute consultation")
    )
    assert services(tmp_path, CARDS + lengths) == [*NAMES, "30 minute consultation"]


def test_a_branch_is_no_service(tmp_path):
    branch = "<div><h3>Garden Studio</h3><p>52 Mill Street, Dayton, OH 45402</p></div>"
    assert services(tmp_path, CARDS + branch) == NAMES


def test_an_article_in_the_menu_of_services_is_no_service(tmp_path):
    names = [*NAMES, "Mulching: get to know its many garden benefits"]
    posts = {
        f"/2020/01/{n}/": html(name, f"<main><h1>{name}</h1>{HOME}</main>")
        for n, name in enumerate(names)
    }
    links = "".join(f'<li><a href="{a}">{b}</a></li>' for a, b in zip(posts, names, strict=True))
    menu = f'<nav><ul><li><a href="/services">Services</a><ul>{links}</ul></li></ul></nav>'
    assert services(tmp_path, CARDS, posts, menu) == NAMES


def test_a_fee_is_no_service(tmp_path):
    fee = "<div><h3>Call-out fee</h3><p>We charge this for gardens of any size.</p></div>"
    assert services(tmp_path, CARDS + fee) == NAMES


def described(*names):
    return "".join(f"<div><h3>{x}</h3><p>We do this all year round.</p></div>" for x in names)


def test_pages_for_towns_are_no_services(tmp_path):
    address = "<address>52 Mill Street, Dayton, OH 45402</address>"
    towns = described(*(f"Lawn care in {town}" for town in ("Dayton", "Kettering", "Xenia")))
    assert services(tmp_path, CARDS + towns + address) == NAMES


def test_subjects_are_no_towns(tmp_path):
    names = [f"Lessons in {subject}" for subject in ("Pruning", "Grafting", "Composting")]
    address = "<address>52 Mill Street, Dayton, OH 45402</address>"
    assert services(tmp_path, described(*names) + address) == names


@pytest.mark.parametrize(
    ("title", "others"),
    [
        ("In every room", ["Free wifi", "Hair dryer", "Flat screen TV", "Towels"]),
        ("The Fernhill way", ["Fully insured", "Honest prices", "Family owned", "Always on time"]),
        ("Worth reading", ["The importance of mulch", "Ten common mistakes", "Frost tips"]),
    ],
)
def test_amenities_boasts_and_articles_are_no_services(tmp_path, title, others):
    body = f"<section>{CARDS}</section><section><h2>{title}</h2>{described(*others)}</section>"
    assert services(tmp_path, body) == NAMES
