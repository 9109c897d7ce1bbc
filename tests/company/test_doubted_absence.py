"""A stock line is a claim, and is not written in doubt."""

import pytest

from kbcrawler.company.shape import ABSENCE_CLAIMS, NONE_FOUND
from tests.company.building import document, html


def test_no_absence_is_claimed_of_steps_in_prose_or_of_notes(tmp_path):
    body = (
        "<p>Fernhill runs treasure hunts in a walled garden.</p><h2>How do I play?</h2>"
        "<p>First book a time with us, and then collect a map at the gate.</p>"
    )
    result = document(tmp_path, {"/": html("Fernhill", f"<main>{body}</main>")})
    assert result.section("How It Works") == NONE_FOUND
    assert result.section("Additional Notes") == NONE_FOUND


@pytest.mark.parametrize(
    ("sentence", "is_doubted"),
    [
        ("The contribution comes to 4,500 per month.", True),
        ("We have had 4,500 pupils since we opened.", False),
    ],
)
def test_a_rate_with_no_currency_may_be_a_price(tmp_path, sentence, is_doubted):
    body = f"<p>Fernhill is a day school, where children get three meals. {sentence}</p>"
    result = document(tmp_path, {"/": html("Fernhill", f"<main>{body}</main>")})
    assert ("not listed publicly" not in result.section("Pricing")) == is_doubted


@pytest.mark.parametrize(("paragraphs", "is_claimed"), [(2, True), (40, False)])
def test_only_a_brief_site_is_sure_to_be_silent_on_how_it_works(tmp_path, paragraphs, is_claimed):
    text = "<p>In week {} of the season the beds along the wall are dug and sown again.</p>"
    body = "".join(map(text.format, range(paragraphs)))
    result = document(tmp_path, {"/": html("Fernhill", f"<main>{body}</main>")})
    for section in ("How It Works", "Industries", "Clients"):
        assert (result.section(section) in ABSENCE_CLAIMS) == is_claimed
    assert result.section("Pricing") in ABSENCE_CLAIMS


@pytest.mark.parametrize(
    ("section", "sentence", "is_claimed"),
    [
        ("Team", "From the start we have worked with one steady team in the yard.", False),
        ("Pricing", "A late departure costs 20 dinars for each further hour.", False),
        ("Pricing", "We have always been known in the valley for our fair prices.", True),
    ],
)
def test_a_word_in_passing_speaks_against_a_stock_line(tmp_path, section, sentence, is_claimed):
    result = document(tmp_path, {"/": html("Fernhill", f"<main><p>{sentence}</p></main>")})
    assert (result.section(section) in ABSENCE_CLAIMS) == is_claimed
