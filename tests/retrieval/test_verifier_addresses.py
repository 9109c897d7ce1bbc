import pytest

from kbcrawler.providers.verifier import Quote, unsupported

LINDEN = "Sie finden uns in der Lindenstraße 4 in 34117 Kassel."
BERLINER = "Sie finden uns in der Berliner Str. 4 in 34117 Kassel."
DUTCH = "U vindt ons aan de Molenstraat 4 in Utrecht."
CHINESE = "地址 台中市西屯區福星路二段88號"
JAPANESE = "住所は東京都渋谷区神南1丁目2番3号です。"


@pytest.mark.parametrize(
    ("language", "quote", "statement"),
    [
        ("de", LINDEN, LINDEN.replace("straße", "gasse")),
        ("de", LINDEN, "You can find us at Lindenweg 4 in Kassel."),
        ("de", BERLINER, BERLINER.replace("Berliner", "Bremer")),
        ("de", BERLINER, BERLINER.replace("Str.", "Allee")),
        ("nl", DUTCH, DUTCH.replace("straat", "laan")),
        ("zh", CHINESE, "我們位於台中市西屯區文華路二段88號。"),
        ("zh", CHINESE, "我們位於台中市南屯區福星路二段88號。"),
        ("ja", JAPANESE, JAPANESE.replace("神南", "松濤")),
    ],
)
def test_an_invented_street_or_district_is_refused(language, quote, statement):
    assert unsupported(statement, [Quote(quote, language=language)]) == "address not in its quote"


@pytest.mark.parametrize(
    ("language", "quote", "statement"),
    [
        ("de", LINDEN, LINDEN.replace("straße", "str.")),
        ("de", LINDEN.replace("straße", "str."), LINDEN),
        ("de", LINDEN, "You can find us at Lindenstrasse 4 in Kassel."),
        ("de", BERLINER, BERLINER.replace("Str.", "Straße")),
        ("de", "Ein Parkplatz kostet 5 Euro.", "Sie zahlen für einen Stellplatz 5 Euro."),
        ("zh", CHINESE, "我們位於台中市西屯區福星路二段88號。"),
        ("ja", JAPANESE, "住所は渋谷区神南1丁目2番3号です。"),
    ],
)
def test_the_quoted_address_passes_in_another_spelling(language, quote, statement):
    assert unsupported(statement, [Quote(quote, language=language)]) is None
