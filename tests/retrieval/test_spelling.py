import pytest

from kbcrawler.retrieval.spelling import corrected

SITE_WORDS = {
    "en": "ballet tapes county lessons train station check in lite stream clayton",
    "fr": "séance répétition encore ballet dé dommagé",
    "de": "unterricht parkplatz",
    "it": "natura fattura",
    "ru": "расписание",
    "xx": "ballet",
}


def mended(text, language):
    words = set(SITE_WORDS[language].split())
    return corrected(text, language, lambda said: words.issuperset(said.split()), words)


@pytest.mark.parametrize(
    ("language", "typed", "right"),
    [
        ("en", "do you teach balet?", "do you teach ballet?"),
        ("en", "Lesons near the trian station", "lessons near the train station"),
        ("en", "when is checkin", "when is check-in"),
        ("fr", "une répétiton de balet", "une répétition de ballet"),
        ("de", "gibt es einen parkplaz", "gibt es einen parkplatz"),
        ("it", "serve la fatura", "serve la fattura"),
        ("ru", "где росписание", "где расписание"),
    ],
)
def test_a_typing_error_becomes_the_sites_word(language, typed, right):
    assert mended(typed, language) == right


@pytest.mark.parametrize(
    ("language", "text"),
    [
        ("en", "is there a ballot"),
        ("en", "tapas in the country"),
        ("en", "is Mr Claydon in"),
        ("en", "does litestream work"),
        ("en", "write to balet@example.org or see /balet/ and balet_2"),
        ("fr", "avez-vous de l'encre"),
        ("fr", "serai-je bien dédommagé"),
        ("xx", "balet"),
    ],
)
def test_real_words_names_and_addresses_stay(language, text):
    assert mended(text, language) == text


def test_a_slip_is_mended_even_if_the_site_has_its_stem():
    assert corrected("my insurence", "en", lambda _: True, {"insurance"}) == "my insurance"


def test_a_rare_ending_on_a_known_stem_stays():
    assert corrected("vous massez", "fr", lambda _: True, {"masse"}) == "vous massez"
