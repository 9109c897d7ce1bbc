"""The network that weighs names, the general signs that it reads, and what overrules it."""

import numpy as np
import pytest

from kbcrawler.company.finders import person_network
from kbcrawler.company.finders.person_signs import Sign
from kbcrawler.company.finders.team import choose, find_candidates
from kbcrawler.company.reading.site import Site
from kbcrawler.company.sources import Sources
from kbcrawler.refine.corrections import Corrections
from kbcrawler.store.database import Store
from tests.company.building import document, html, refined

INTRO = "<p>Fernhill builds and repairs timber stairs for homes all over the county.</p>"
NAV = '<nav><a href="/about">About</a> <a href="/team">Team</a> <a href="/help">Contact</a></nav>'


def pages(**bodies):
    return {"/": html("Fernhill", f"<main>{INTRO}</main>", header=NAV)} | {
        f"/{name}": html(name.title(), f"<main>{body}</main>", header=NAV)
        for name, body in bodies.items()
    }


def candidates(folder, **bodies):
    """Each person's mentions, by their fullest name."""
    folder.mkdir(exist_ok=True)
    with Store.create(folder) as store:
        version = refined(store, pages(**bodies), Corrections())[0].version
        _, people = find_candidates(Site(Sources(version, Corrections())), "Fernhill", [])
    return {x[0].fact.subject: x for x in people}


def cards(*rows):
    return "".join("<div><h3>{}</h3><p>{}</p></div>".format(*row.split("|")) for row in rows)


def test_a_site_may_name_nobody():
    assert person_network.weigh([]) == choose([], []) == []


def test_every_sign_has_fitted_weights(tmp_path):
    """After a sign is added or renamed, benchmarks/fit_team.py must be run again."""
    people = candidates(tmp_path, team=cards("Nora Quilter|Owner", "Colm Feeney|Joiner"))
    given = {sign for mentions in people.values() for x in mentions for sign in x.signs}
    assert {*given, *Sign} <= set(person_network._fitted()[0])


def test_the_order_of_the_people_changes_nothing(tmp_path):
    team = cards("Nora Quilter|Owner", "Colm Quilter|Joiner", "Garden Rooms|Made to measure")
    people = list(candidates(tmp_path, team=team).values())
    odds = person_network.weigh(people)
    assert np.allclose(person_network.weigh(people[::-1]), odds[::-1], atol=0.02)


def test_weak_mentions_add_up(tmp_path):
    card = f"{INTRO}<h2>Nora Quilter</h2><p>Timber whisperer</p>"
    more = (
        "<p>Nora came to timber late, and she has not left the bench since.</p>"
        '<img src="/nora.jpg" alt="Nora Quilter at the bench">'
    )
    alone, together = (
        person_network.weigh([candidates(tmp_path / str(n), about=x)["Nora Quilter"]])[0]
        for n, x in enumerate([card, card + more])
    )
    assert together > max(alone, 1)


def test_a_name_gets_the_signs_of_its_words_elsewhere(tmp_path):
    about = (
        "<h2>Nora Quilter</h2><h2>Amber Varnish</h2>"
        "<p>Ask Nora about it, and she will show you the varnish that we put on every stair.</p>"
    )
    people = candidates(tmp_path, about=about)
    nora, amber = (people[x][0].signs for x in ("Nora Quilter", "Amber Varnish"))
    assert nora["first word in prose with he or she"] > amber["first word in prose with he or she"]
    assert amber["last word in lower case"] > nora["last word in lower case"]


def test_a_menus_last_entry_is_no_label_of_the_pages_first_line(tmp_path):
    first = candidates(tmp_path, about="<h2>Nora Quilter</h2>")["Nora Quilter"][0]
    assert not first.signs.get("above: invitation")


@pytest.mark.parametrize(
    "about",
    [
        "<blockquote>They were quick and tidy.</blockquote><p>Nora Quilter, Owner</p>",
        "<p>Our terrier Max greets every visitor at the door.</p>",
        cards("Proven Joinery|Master Carpenter"),
    ],
)
def test_no_odds_outweigh_what_the_page_shows(tmp_path, about):
    people = list(candidates(tmp_path, about=INTRO + about).values())
    assert people
    assert not choose(people, [9] * len(people))


@pytest.mark.parametrize(("odds", "count"), [([2, 2, -1], 3), ([2, 2, -9], 2), ([2, -1, -1], 1)])
def test_a_doubtful_name_goes_with_most_of_its_row(tmp_path, odds, count):
    team = cards("Nora Quilter|Owner", "Colm Feeney|Joiner", "Ida Brandt|Joiner")
    assert len(choose(list(candidates(tmp_path, team=team).values()), odds)) == count


@pytest.mark.parametrize(
    "names", [("Nora Quilter", "Jean Self"), ("nora", "colm", "ida"), ("高橋 直樹", "安立 海都")]
)
def test_a_cards_name_is_given_as_it_is_written(tmp_path, names):
    text = "<p>{} has been a joiner here for many years, and likes oak best.</p>"
    team = "".join(cards(f"{x}|Joiner") + text.format(x.split()[0].title()) for x in names)
    assert document(tmp_path, pages(team=team)).subjects("person") == list(names)


@pytest.mark.parametrize(
    "text",
    [
        "<p>Willem built a small boat in our summer workshop for children.</p>",
        '<p>"Measure every board twice. Then cut it once."</p>',
    ],
)
def test_a_namesakes_story_or_a_cut_quotation_is_no_background(tmp_path, text):
    team = cards("Nora Quilter|Owner") + f"<div><h3>Will Feeney</h3><p>Joiner</p>{text}</div>"
    bodies = {"team": team} if '"' in text else {"team": team.replace(text, ""), "about": text}
    people = document(tmp_path, pages(**bodies)).facts("person")
    assert [x["detail"] for x in people if x["subject"] == "Will Feeney"] == [""]


def test_a_department_is_no_employer(tmp_path):
    about = INTRO + cards("Nora Quilter|Head of Operations", "Colm Feeney|Director of Finance")
    people = document(tmp_path, pages(about=about)).subjects("person")
    assert people == ["Nora Quilter", "Colm Feeney"]
