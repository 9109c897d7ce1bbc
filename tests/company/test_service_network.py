"""The network that weighs services fits the signs, and its choice respects a page's structure."""

import numpy as np
import pytest

from kbcrawler.company.finders import service_network
from kbcrawler.company.finders.service_wording import _score
from tests.company.building import document, html

NAMES = ["Hedge trimming", "Lawn care", "Tree pruning"]
HOME = "<h1>Fernhill</h1><p>Fernhill is a garden studio for small city plots.</p>"


def cards(*names):
    return "".join(f"<div><h3>{x}</h3><p>We provide {x.lower()} all year.</p></div>" for x in names)


def services(tmp_path, body):
    return document(tmp_path, {"/": html("Fernhill", HOME + body)}).subjects("service")


def graphs(tmp_path, monkeypatch, body):
    """Build a document, and return each graph's candidates and sign names with the graph."""
    built, build = [], service_network.build_graph

    def spy(candidates, site, signs):
        built.append((candidates, signs, build(candidates, site, signs)))
        return built[-1][-1]

    monkeypatch.setattr(service_network, "build_graph", spy)
    services(tmp_path, body)
    return built


def test_the_weights_were_fitted_on_every_sign(tmp_path, monkeypatch):
    [(candidates, fitted, _)] = graphs(tmp_path, monkeypatch, f"<h2>Services</h2>{cards(*NAMES)}")
    measured = {sign for each in candidates for x in each.mentions for sign in x.signs}
    assert "meaning" in measured
    assert measured <= set(fitted)


def test_a_mention_is_tied_to_the_candidate_that_heads_its_list(tmp_path, monkeypatch):
    [(candidates, _, graph)] = graphs(tmp_path, monkeypatch, f"<h2>Gardening</h2>{cards(*NAMES)}")
    names = np.array(["", *(x.mentions[0].name for x in candidates)])
    headings = dict(zip(names[graph.candidate], names[graph.heading], strict=True))
    assert [headings[name] for name in NAMES] == ["Gardening"] * 3
    assert headings["Gardening"] != "Gardening"


def test_a_title_over_the_services_is_not_one_of_them(tmp_path):
    body = f"<section id='services'><h2>Care for every garden</h2>{cards(*NAMES)}</section>"
    assert services(tmp_path, body) == NAMES


def test_a_card_on_another_topic_does_not_end_the_list(tmp_path):
    body = f"<h2>Our services</h2>{cards(*NAMES[:2], 'Opening hours', NAMES[2])}"
    assert services(tmp_path, body) == NAMES


def test_lone_headings_are_no_list_of_services(tmp_path):
    assert services(tmp_path, "<h2>Garden work in town</h2><p>The town has many trees.</p>") == []


@pytest.mark.parametrize(
    ("offer", "other"),
    [
        ("Hedge reshaping", "Trusted since the start"),
        ("Terrassenreinigung", "Ehrlich und zuverlässig"),
        ("Rénovation de toitures", "Une équipe à votre écoute"),
        ("Ремонт кровли", "Гарантия и опыт"),
        ("屋根塗装工事", "私たちのこだわり"),
    ],
)
def test_wording_tells_an_offer_from_a_boast(offer, other):
    weights = service_network._fitted()[1]["name"]
    assert _score(offer, weights) > _score(other, weights) + 2


@pytest.mark.parametrize("title", ["Ce que je vous propose", "Unser Sortiment", "Things we do"])
def test_services_need_no_title_that_a_word_list_has(tmp_path, title):
    assert services(tmp_path, f"<h2>{title}</h2>{cards(*NAMES)}") == NAMES


def test_a_mention_is_tied_to_the_candidate_whose_name_is_in_its_own(tmp_path, monkeypatch):
    [(candidates, _, graph)] = graphs(tmp_path, monkeypatch, cards(*NAMES, "Winter lawn care"))
    names = np.array(["", *(x.mentions[0].name for x in candidates)])
    shorter = dict(zip(names[graph.candidate], names[graph.shorter], strict=True))
    assert (shorter["Winter lawn care"], shorter["Lawn care"]) == ("Lawn care", "")
