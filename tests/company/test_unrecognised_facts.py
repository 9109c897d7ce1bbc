"""Corrections of facts that the site writes in a way that the finders do not know."""

from tests.company.correcting import main, publish

FRENCH = main(
    "Nous trouver",
    "<p>Du lundi au vendredi : 9h00 - 18h00</p><p>Accueil : 01 42 68 53 00</p>",
)


def test_what_may_be_the_old_value_is_named_with_the_entry_that_corrects_it(tmp_path):
    toml = '[facts]\noffice_hours = "Tous les jours 8h00 - 20h00"\nphone = "01 99 00 12 34"\n'
    warnings = publish(tmp_path, {"/lieu": FRENCH}, toml).warnings
    advice = "".join(warning.partition("corrections.toml:")[2] for warning in warnings)
    mended = publish(tmp_path, {"/lieu": FRENCH}, toml + advice)
    assert mended.pages["/lieu"].endswith("Tous les jours 8h00 - 20h00\nAccueil : 01 99 00 12 34")
    assert not mended.warnings


def test_an_old_value_that_the_owner_keeps_gets_no_warning(tmp_path):
    toml = '[facts]\nphone = "01 99 00 12 34"\n'
    (warning,) = publish(tmp_path, {"/lieu": FRENCH}, toml).warnings
    assert "01 42 68 53 00" in warning
    kept = toml + '[[keep]]\ntext = "01 42 68 53 00"'
    assert not publish(tmp_path, {"/lieu": FRENCH}, kept).warnings


def test_an_address_is_corrected_where_its_street_is_abbreviated(tmp_path):
    def german(title, street):
        return main(title, f"<address>{street} 12, 10969 Berlin</address>")

    site = {"/contact": german("Contact", "Lindenstr."), "/b": german("Anfahrt", "Lindenstraße")}
    published = publish(tmp_path, site, '[facts]\naddress = "Neue Allee 5, 10117 Berlin"')
    assert "Linden" not in published.everything
