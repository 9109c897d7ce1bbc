"""A theme's own e-mail address is not the company's."""

import pytest

from tests.company.building import document, html

LOREM = "<p>Lorem ipsum dolor sit amet, consectetur adipiscing elit.</p>"


@pytest.mark.parametrize(
    ("above", "email", "is_kept"),
    [
        (LOREM, "hello@pixelforge.net", False),
        ("", "info@orchardthemes.net", False),
        ("", "info@freetemplates.net", False),
        ("", "support@mobirise.com", False),
        ("", "stay@themeadows.net", True),
        ("", "hello@pixelforge.net", True),
        (LOREM, "orders@quillbake.com", True),
    ],
)
def test_a_second_address_in_the_footer(tmp_path, above, email, is_kept):
    footer = f"<footer><p>shop@quillbake.com</p><div>{above}<p>{email}</p></div></footer>"
    page = html("Quillbake", "<main><h1>Quillbake</h1><p>We bake bread.</p></main>", footer=footer)
    text = document(tmp_path, {"/": page}).text
    assert "shop@quillbake.com" in text
    assert (email in text) == is_kept
