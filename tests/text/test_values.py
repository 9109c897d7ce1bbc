from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st
from unicode_rbnf import RbnfEngine

from kbcrawler.text.values import find_values

LANGUAGES = ["en", "de", "es", "fr", "it", "ja", "nl", "pt", "ru", "zh"]


def are_equal(english, other, language):
    (one,), (another,) = find_values(english, "en"), find_values(other, language)
    return one.equals(another)


@pytest.mark.parametrize(
    ("english", "other", "language"),
    [
        ("9 AM", "09:00", "en"),
        ("5:30 p.m.", "17.30", "en"),
        ("noon", "12 pm", "en"),
        ("half an hour", "30 min", "en"),
        ("two weeks", "14 Tagen", "de"),
        ("12 months", "un an", "fr"),
        ("1,500.50", "1.500,50", "de"),
        ("two hundred and fifty", "doscientos cincuenta", "es"),
        ("20,000", "20 тысяч", "ru"),
        ("35000", "3万5000", "ja"),
        ("6:30 pm", "午後6時30分", "ja"),
        ("6 pm", "下午6点", "zh"),
        ("9:30 am", "9h30", "fr"),
        ("3 pm", "15 Uhr am", "de"),
        ("Wednesdays", "Mo-Fr", "de"),
        ("Friday", "周五", "zh"),
    ],
)
def test_one_value_in_two_spellings(english, other, language):
    assert are_equal(english, other, language)


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("ninety days", "30 days"),
        ("30 hours", "30 minutes"),
        ("9 PM", "09:00"),
        ("5", "17"),
        ("4.50", "45"),
        ("Sunday", "Monday to Saturday"),
    ],
)
def test_different_values(one, other):
    assert not are_equal(one, other, "en")


@given(st.sampled_from(LANGUAGES), st.integers(2, 100))
def test_a_number_in_words_is_its_figure(language, number):
    assert are_equal(
        str(number), RbnfEngine.for_language(language).format_number(number).text, language
    )


@given(st.sampled_from([*LANGUAGES, "ko", "xx"]), st.text("0123456789.,:-h 万半時apmoneté٣"))
def test_any_text_gives_values_that_do_not_overlap(language, text):
    values = find_values(text, language)
    assert all(a.end <= b.start for a, b in pairwise(values))
