import pytest

from kbcrawler.discovery import url_words
from kbcrawler.text.lexicon import ANY_LANGUAGE, languages, lexicon_for
from kbcrawler.text.topics import topics_named

TOPICS = ("contact", "about", "services", "team", "pricing", "faq")
MENUS = {
    "fr": "Coordonnées|Qui sommes-nous ?|Nos prestations|L'équipe|Nos tarifs|Foire aux questions",
    "es": "Contáctanos|Quiénes somos|Nuestros servicios|El equipo|Tarifas|Preguntas frecuentes",
    "it": "Dove siamo|Chi siamo|I nostri servizi|Lo staff|Listino|Domande frequenti",
    "pt": "Fale conosco|Quem somos|Nossos serviços|A nossa equipa|Preços|Perguntas frequentes",
    "nl": "Openingstijden|Over ons|Onze diensten|Ons team|Tarieven|Veelgestelde vragen",
    "ja": "アクセス|会社概要|サービス一覧|スタッフ紹介|料金のご案内|よくあるご質問",
    "zh": "联系我们|公司简介|产品中心|我们的团队|收费标准|常見問題",
}


@pytest.mark.parametrize("code", MENUS)
def test_a_menu_names_its_topics(code):
    for lexicon in (lexicon_for(code), ANY_LANGUAGE):
        named = [topics_named(label, lexicon) for label in MENUS[code].split("|")]
        assert named == [{topic} for topic in TOPICS]


def test_ten_languages_are_complete():
    complete = {code for code, file in languages().items() if not file.is_partial}
    assert complete == {"en", "de", "ru", *MENUS}


def test_urls_are_spelt_without_accents():
    assert {"preguntas-frecuentes", "qui-sommes-nous", "soluções", "solucoes"} <= (
        url_words.PREFERRED_NAMES
    )
    assert {"deconnexion", "cerrar-sesion"} <= url_words.LOG_OUT


@pytest.mark.parametrize("name", ["role", "stop_word", "enable", "views", "how_to", "trouble"])
def test_english_words_are_not_taken_for_another_languages(name):
    words = "ability catalogue collaboration come comment directory door monitor parts son van"
    assert not ANY_LANGUAGE.contains(name, f"{words} visualization")


def test_a_language_with_no_file_has_its_weekdays():
    assert lexicon_for("sv").contains("day", "Måndag–fredag")
    assert not lexicon_for("xx").contains("day", "Måndag–fredag")
