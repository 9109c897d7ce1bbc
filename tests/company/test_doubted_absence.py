"""A stock line is a claim, and is not written in doubt."""

import pytest

from kbcrawler.company.shape import NONE_FOUND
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
