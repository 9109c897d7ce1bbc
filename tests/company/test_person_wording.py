"""What the words around a name say of its bearer."""

import pytest

from kbcrawler.company.finders import person_network
from kbcrawler.company.finders.person_wording import NAME, read_wording
from kbcrawler.text.lexicon import lexicon_for


def odds(text, language="en"):
    before, _, after = text.partition("@")
    wording = read_wording(before, after, lexicon_for(language))
    return wording.odds(person_network._fitted().wording)


@pytest.mark.parametrize(
    ("language", "ours", "other"),
    [
        ("en", "Ring @ to fix a day for the survey.", "Lovely stairs, would use again!\n@, York"),
        ("de", "Die Werkstatt leitet heute @.", "Wir verwenden Öle von @."),
        ("fr", "@ vous reçoit à l'atelier.", "Une maison bâtie par le comte @ en 1780."),
        ("es", "El taller lo dirige hoy @.", "Estamos cerca de @."),
        ("ja", "工房長の@と申します。", "@様邸の階段"),
    ],
)
def test_the_companys_own_people_are_worded_otherwise(language, ours, other):
    assert odds(ours, language) > odds(other, language) + 1


def test_each_name_of_a_list_has_the_wording_of_all():
    texts = ("Run by @.", f"Run by {NAME}, {NAME} and @.", f"Run by @ & {NAME}.")
    assert len(set(map(odds, texts))) == 1


def test_a_phones_digits_change_nothing():
    assert odds("@ 01632 960123") == odds("@ 0171 482-7391")


def test_a_name_may_stand_alone():
    assert abs(odds("@")) < 5
