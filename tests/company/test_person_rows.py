"""Rare names, the spellings of one person, and what may not stand in a row's cells."""

import pytest

from kbcrawler.company.finders import team
from tests.company.building import document, html

INTRO = "<p>Fernhill builds and repairs timber stairs for homes all over the county.</p>"
OWNER = "<div><h3>Nora Quilter</h3><p>Owner</p></div>"


def rows(folder, path, body, lang="en"):
    menu = f'<nav><a href="/{path}">{path.title()}</a></nav>'
    pages = {
        "/": html("Fernhill", f"<main>{INTRO}</main>", header=menu, lang=lang),
        f"/{path}": html(path.title(), f"<main>{body}</main>", header=menu, lang=lang),
    }
    people = document(folder, pages).facts("person")
    return {x["subject"]: (x["value"], x["detail"]) for x in people}


NAMES = {
    "rare words after a cue": (
        ("about", "<p>Fernhill is owned and managed by Tarni Vashji, who makes every stair.</p>"),
        ["Tarni Vashji"],
    ),
    "a rare name beside a known one": (
        ("about", "<p>Fernhill was founded by Linda and Jez in 2003.</p>"),
        ["Linda", "Jez"],
    ),
    "preformatted contacts": (
        ("contact", "<pre>Phone: 01632 960123\nMrs. Nora Quilter, Owner: 01632 960124</pre>"),
        ["Mrs. Nora Quilter"],
    ),
    "a Unicode hyphen": (
        ("team", "<div><h3>Nora Quilter‐Lane</h3><p>Owner</p></div>"),
        ["Nora Quilter‐Lane"],
    ),
    "Japanese officers": (
        ("company", "<h3>役員</h3><p>椎葉 寿明(代表者)</p><p>椎葉 雄介(専務取締役)</p>", "ja"),
        ["椎葉 寿明", "椎葉 雄介"],
    ),
    "Chinese names of three characters": (
        ("team", "<h3>王立辉 主任医师</h3><h3>李文敏老师</h3>", "zh"),
        ["王立辉", "李文敏"],
    ),
    "a misspelt surname": (
        ("team", f"{OWNER}<p>Nora Quillter has been the owner of Fernhill since 2004.</p>"),
        ["Nora Quilter"],
    ),
    "a nickname": (
        (
            "team",
            "<h3>Robert M. Feeney</h3><p>Robert “Buzz” Feeney is the owner of Fernhill.</p>"
            "<p>Our joiner Buzz Feeney makes every stair himself.</p>",
        ),
        ["Robert M. Feeney"],
    ),
    "a partner who has died": (
        ("team", f"{OWNER}<div><h3>Colm Feeney</h3><p>In memoriam 1941-2015</p></div>"),
        ["Nora Quilter"],
    ),
    "a phone's label": (
        ("kontakt", "<p>Inhaberin: Nora Quilter</p><p>Handy: 0171 4827391</p>", "de"),
        ["Nora Quilter"],
    ),
}


@pytest.mark.parametrize("case", NAMES)
def test_each_person_has_one_row(tmp_path, case):
    page, names = NAMES[case]
    assert list(rows(tmp_path, *page)) == names


@pytest.mark.parametrize(
    "page",
    [
        ("team", "<div><p>Meet the joiner</p><h3>Nora Quilter</h3></div>"),
        ("team", "<h1>Dentist</h1><h3>Nora Quilter</h3>"),
        ("team", "<h3>Nora Quilter</h3><p>The owner's niece. His right hand in the yard</p>"),
        ("mentions-legales", "<p>Directrice de la publication : Nora Quilter</p>", "fr"),
    ],
    ids=["a label", "the page's heading", "a biography", "a legal function"],
)
def test_other_words_beside_a_name_are_no_role(tmp_path, page):
    assert rows(tmp_path, *page)["Nora Quilter"][0] == ""


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("team", "Nora has made stairs for twenty years, and is known across the..."),
        ("team", "========== The text about Nora is to stand in this place =========="),
        ("imprint", "The owner accepts no liability for the content of any linked page."),
    ],
    ids=["a teaser", "a placeholder", "a legal text"],
)
def test_a_scrap_is_no_background(tmp_path, path, text):
    body = f"<div><h3>Nora Quilter</h3><p>Owner</p><p>{text}</p></div>"
    assert rows(tmp_path, path, body) == {"Nora Quilter": ("Owner", "")}


@pytest.mark.parametrize(("odds", "doubted"), [(0.5, ["Ida Marsh"]), (4.0, [])])
def test_a_less_likely_name_with_no_role_is_unconfirmed(tmp_path, monkeypatch, odds, doubted):
    weigh = team.weigh
    monkeypatch.setattr(team, "weigh", lambda people: [odds for _ in weigh(people)])
    body = f"<main><h1>Our team</h1>{OWNER}<div><h3>Ida Marsh</h3></div></main>"
    pages = {"/": html("Fernhill", INTRO), "/team": html("Team", body)}
    people = document(tmp_path, pages).facts("person")
    assert [x["subject"] for x in people] == ["Nora Quilter", "Ida Marsh"]
    assert [x["subject"] for x in people if x["unconfirmed"]] == doubted
