"""People whom no single mention settles."""

import json
from importlib.resources import files

import pytest

from kbcrawler.company.facts import Fact, Kind
from kbcrawler.company.finders.person_signs import Mention, Sign, Spot
from kbcrawler.company.finders.person_verdict import (
    WEIGHTS_FILE,
    choose,
    is_in_doubt,
    own_features,
    standings,
)
from tests.company.building import document, html

WEIGHTS = json.loads(files("kbcrawler.company.finders").joinpath(WEIGHTS_FILE).read_text("utf-8"))


def mention(name="Nora Quilter", *signs, line=0, words=""):
    spot = Spot("/about", line, (words,))
    return Mention(Fact(Kind.PERSON, "", name), dict.fromkeys((Sign.BASE, *signs), 1), spot)


@pytest.mark.parametrize(
    ("more", "team"),
    [
        ("", []),
        (
            "<h3>Nora Quilter, in short</h3><p>Training and experience</p>"
            '<img src="/a.jpg" alt="Nora Quilter at the bench">',
            ["Nora Quilter"],
        ),
        ("<h2>Colm Quilter</h2><p>Keeper of the chisels</p>", ["Nora Quilter", "Colm Quilter"]),
    ],
)
def test_weak_mentions_add_up(tmp_path, more, team):
    nav = '<nav><a href="/about">About</a></nav>'
    intro = "<p>Fernhill builds and repairs timber stairs for homes all over the county.</p>"
    about = f"{intro}<h2>Nora Quilter</h2><p>Timber whisperer</p>{more}"
    pages = {
        "/": html("Fernhill", f"<main>{intro}</main>", header=nav),
        "/about": html("About", f"<main>{about}</main>", header=nav),
    }
    assert document(tmp_path, pages).subjects("person") == team


@pytest.mark.parametrize(
    ("sign", "odds", "is_open"),
    [
        (Sign.ABOUT_PAGE, -1, True),
        (Sign.ABOUT_PAGE, 1, True),
        (Sign.ABOUT_PAGE, -9, False),
        (Sign.ABOUT_PAGE, 9, False),
        (Sign.TEAM_SECTION, -1, True),
        (Sign.TEAM_SECTION, 1, False),
        (Sign.AMONG_REVIEWS, -1, False),
        (Sign.IN_A_BIOGRAPHY, -1, False),
    ],
)
def test_what_the_page_itself_shows_is_not_weighed_again(sign, odds, is_open):
    assert is_in_doubt([mention("Nora Quilter", sign)], [odds]) == is_open


def test_a_person_gains_from_others_but_not_from_their_own_mentions():
    places = {"Nora Quilter": 0, "Dev Anand": 2, "Colm Quilter": 50}
    people = [[mention(name, line=line)] * 2 for name, line in places.items()]
    nora, dev, colm = standings(people, [[5, 5], [-8, -8], [-8, -8]])
    assert dev["other nearby"] > colm["other nearby"] == nora["other nearby"] == 0
    assert colm["other of the surname"] > dev["other of the surname"] == 0
    assert nora["other in the line"] == 0


def test_a_site_may_name_nobody():
    assert choose([]) == []


def test_every_feature_has_a_fitted_weight():
    person = [mention()]
    assert WEIGHTS.keys() == (own_features(person) | standings([person], [[0]])[0]).keys()


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        ("our team", "customer reviews"),
        ("unser Team", "Kundenstimmen"),
        ("my experience", "photo by"),
        ("founder and owner", "hotel near the beach"),
    ],
)
def test_the_weights_fit_the_word_vectors(ours, theirs):
    """After the vectors are made anew, benchmarks/fit_team.py must be run again."""

    def worth(words):
        return sum(WEIGHTS[name] * x for name, x in own_features([mention(words=words)]).items())

    assert worth(ours) > worth(theirs)
