"""A branch's name is not a person's, even where it follows a brand that reads like one."""

from tests.company.building import document, html

HOME = """<main><h1>Mr Tolliver</h1><h2>About</h2><h3>Mr Tolliver</h3>
<p>Mr Tolliver was born of two friends and a great appetite for pies.</p>
<h2>Our shops</h2>
<article><img src="a.jpg" alt="Mr Tolliver Marden-Orley"><h3>Marden Orley</h3>
<p>7 Mill Road, Bath BA1 2AB</p></article>
<article><img src="b.jpg" alt=""><h3>Town Centre</h3>
<p>66 Kiln Street, Bath BA2 4CD</p></article></main>"""


def test_a_branch_is_not_in_the_team(tmp_path):
    result = document(tmp_path, {"/": html("Mr Tolliver", HOME)})
    assert "Marden Orley" in result.subjects("address")
    assert "Marden Orley" not in result.section("Team")


def test_a_street_named_after_someone_is_not_quoted_as_the_team(tmp_path):
    body = "<p>Nous faisons des tartes salées pour tout le quartier.</p><p>9 Rue Marie Boucher</p>"
    result = document(tmp_path, {"/": html("Tartelune", f"<main>{body}</main>", lang="fr")})
    assert "Boucher" not in result.section("Team")
