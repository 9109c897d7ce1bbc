"""A corrected price that the item's own page gives more than once."""

from tests.company.correcting import main, publish

TABLE = (
    "<table><tr><th>Service</th><th>Price</th></tr><tr><td>Massage</td><td>€1,200.00</td></tr>"
    "<tr><td>Sauna</td><td>€35.00</td></tr><tr><td>Bath</td><td>€45.00</td></tr></table>"
)


def test_a_repetition_is_corrected_and_a_possible_fee_is_reported(tmp_path):
    body = (
        "<p>The Massage costs €1,200.</p><p>Nur EUR 1200,– für zwei.</p>"
        "<p>Only €1200 for two.</p><p>We hold a deposit of €1,200 until you leave.</p>"
    )
    site = {"/prices": main("Prices", TABLE), "/massage": main("Massage", body)}
    result = publish(tmp_path, site, '[facts.pricing]\nMassage = "€1,350"')
    lines = result.pages["/massage"].splitlines()[1:]
    assert ["1,350" in line for line in lines] == [True, True, True, False]
    (warning,) = result.warnings
    assert "deposit" in warning
