"""Services are told from other lists by what they mean, where no title or cue word says so."""

import numpy as np
import pytest

from kbcrawler.company.finders.service_words import meaning, split_pieces, text_vector
from tests.company.building import document, html

TEXT = "Ask us about it on your next visit, and we will tell you all that you need to know."


def cards(*names):
    return "".join(f"<div><h3>{name}</h3><p>{TEXT}</p></div>" for name in names)


@pytest.mark.parametrize(
    ("offer", "other"),
    [
        ("Chimney sweeping", "Honesty and dedication"),
        ("Zahnreinigung", "Anfahrt"),
        ("Лечение зубов", "Отзывы"),
        ("車検", "会社概要"),
        ("Urheiluhieronta", "Hinnat"),
    ],
)
def test_an_offer_scores_above_other_words_in_any_language(offer, other):
    assert meaning(offer) > max(0, meaning(other))


def test_a_word_is_nearer_on_average_to_its_translation_than_to_others():
    english = ["wedding", "teeth", "lawyer", "car", "garden", "bread", "school", "insurance"]
    others = ["Hochzeit", "зубы", "弁護士", "voiture", "jardín", "pane", "学校", "verzekering"]
    rows, columns = (
        np.array([x / np.linalg.norm(x) for x in map(text_vector, words)])
        for words in (english, others)
    )
    cosines = rows @ columns.T
    assert cosines.diagonal().mean() > cosines.mean() + 0.1


def test_a_script_that_the_table_lacks_counts_neither_way():
    assert meaning("مرحبا") == meaning("") == 0


def test_words_are_split_into_the_longest_known_pieces():
    vocabulary = {"▁roof", "▁ro", "ing", "in", "車", "車検"}
    assert list(split_pieces("Roofing x 車検", vocabulary)) == ["▁roof", "ing", "車検"]


def test_of_two_untitled_lists_the_offers_are_stated_and_the_values_are_not(tmp_path):
    offers = ["Haircuts", "Hair colouring", "Manicure", "Facial massage"]
    values = cards("Honesty", "Passion", "Respect")
    body = f"<h1>Larch</h1><h2>At heart</h2>{values}<h2>In the chair</h2>{cards(*offers)}"
    assert document(tmp_path, {"/": html("Larch", body)}).subjects("service") == offers


def test_a_section_that_links_to_another_service_does_not_describe_it(tmp_path):
    names = {"/roofs": "Roof repair", "/gutters": "Gutter cleaning"}
    links = "".join(f"<li><a href='{path}'>{name}</a></li>" for path, name in names.items())
    menu = f"<nav><ul><li>Services<ul>{links}</ul></li></ul></nav>"
    slates = "<h2>Slate repair</h2><p>Welsh slate lasts a century on a steep pitch.</p>"
    tiles = "<h2>Tile repair</h2><p>Clay tiles crack in a hard frost, and are soon replaced.</p>"
    own = "Gutter cleaning includes the downpipes and the drains below them."
    bodies = {
        "/": "<h1>Larch</h1>",
        "/roofs": f"<h1>Roof repair</h1>{slates}<p><a href='/gutters'>Next</a></p>{tiles}"
        "<p><a href='/'>Back</a></p>",
        "/gutters": f"<h1>Gutter cleaning</h1><p>{own}</p>",
    }
    pages = {
        path: html(names.get(path, "Larch"), f"<main>{body}</main>", header=menu)
        for path, body in bodies.items()
    }
    assert document(tmp_path, pages).pairs("service")["Gutter cleaning"] == own
