import pytest

from kbcrawler import KnowledgeBase
from kbcrawler.providers.embeddings import LocalEmbedder
from kbcrawler.providers.search_models import Models
from kbcrawler.retrieval import index
from kbcrawler.retrieval.searcher import Searcher
from kbcrawler.store.candidate import KEPT_VERSIONS
from kbcrawler.store.versions import current
from tests.retrieval.bakery import PAGES, SITE, paths, publish

GERMAN = {
    "/lieferung": "# Lieferung\n\nWir liefern Brot und Torten mit dem Fahrrad. Die Lieferung "
    "kostet vier Euro.",
    "/zeiten": "# Öffnungszeiten\n\nDer Laden ist von Dienstag bis Sonntag geöffnet.",
    "/kurse": "# Kurse\n\nUnser Backkurs findet jeden Samstag statt und kostet sechzig Euro. "
    "Kinder dürfen ab zehn Jahren teilnehmen.",
    "/team": "# Team\n\nOdile Marchetti hat das Unternehmen gegründet. Heute arbeiten hier "
    "zwölf Bäcker.",
}
RUSSIAN = {
    "/repair": "# Ремонт\n\nМы ремонтируем двигатели и тормоза грузовиков Scania и Volvo.",
    "/prices": "# Цены\n\nЗамена масла стоит 900 рублей. Замена фильтра стоит 300 рублей.",
    "/drivers": "# Для водителей\n\nНа территории есть столовая, душ и комната отдыха.",
}


@pytest.fixture
def embedded(monkeypatch):
    """Every text that a local model embeds."""
    texts, embed = [], LocalEmbedder.embed

    def watched(self, batch, **options):
        texts.extend(batch)
        return embed(self, batch, **options)

    monkeypatch.setattr(LocalEmbedder, "embed", watched)
    return texts


def by_words(kb, question):
    """The page whose words match best, whatever the passages' vectors say."""
    searcher = Searcher(current(kb.store), Models({"KB_RERANK_MODEL": "none"}))
    scores = searcher.rank(question).keywords.scores
    assert scores.max() > 0
    record = list(searcher.version.records())[searcher.index.record_of[scores.argmax()]]
    return record.source.removeprefix(SITE)


@pytest.mark.parametrize(
    ("pages", "language", "question", "page"),
    [
        (PAGES, "en", "bike", "/delivery"),
        (PAGES, "en", "sesme", "/allergens"),
        (GERMAN, "de", "Firma", "/team"),
        (GERMAN, "de", "children", "/kurse"),
        (RUSSIAN, "ru", "мотор", "/repair"),
    ],
)
def test_the_sites_word_stands_in_for_the_questions(knowledge, pages, language, question, page):
    assert by_words(knowledge(pages, language=language), question) == page


def test_the_word_itself_counts_for_more_than_its_stand_in(knowledge):
    pages = {f"/{word}": f"# Hire\n\nWe lend you a {word}." for word in ("bicycle", "bike")}
    kb = knowledge(PAGES | pages)
    assert (by_words(kb, "bike"), by_words(kb, "bicycle")) == ("/bike", "/bicycle")


@pytest.mark.parametrize(
    ("pages", "language", "answerable", "unanswerable"),
    [
        (GERMAN, "de", "Wer hat die Firma gegründet?", "Liefert ihr Pizza?"),
        (RUSSIAN, "ru", "Вы ремонтируете моторы?", "Сколько стоит замена стекла?"),
    ],
)
def test_an_unknown_word_is_declined_unless_the_site_has_a_near_one(
    knowledge, pages, language, answerable, unanswerable
):
    kb = knowledge(pages, language=language)
    assert kb.ask(answerable).answered
    assert not kb.ask(unanswerable).answered


def test_a_typing_error_is_answered(knowledge):
    assert paths(knowledge().ask("How much is delivry?").citations)[0] == "/delivery"


def test_german_nouns_are_no_names_though_an_english_page_matches_best(knowledge):
    english = ("# Gift cards\n\nYou can buy a gift card in our online shop.", {"language": "en"})
    kb = knowledge(GERMAN | {"/en/gifts": english}, language="de")
    answer = kb.ask("Kann ich eine Geschenkkarte online kaufen?")
    assert paths(answer.citations)[:1] == ["/en/gifts"]


def test_a_word_with_a_stem_in_each_language(knowledge):
    german = ("# Hours\n\nDelivery und opening, classes und refunds.", {"language": "de"})
    assert by_words(knowledge(PAGES | {"/de": german}), "sesme") == "/allergens"


@pytest.mark.parametrize("text", ["# 1\n\n2 3", "# Rye\n\nRye."])
def test_a_site_of_one_word_or_none(knowledge, text):
    assert paths(knowledge({"/only": text}).search("rye bread 2")) == ["/only"]


def test_a_word_is_embedded_once_and_deleted_with_its_last_version(knowledge, folder, embedded):
    kb = knowledge(PAGES | {"/old": "# Old\n\nMarzipan."})
    kb.search("hours")
    count = "SELECT count(*) FROM search_vectors"
    before = kb.store.db.execute(count).fetchone()[0]
    for _ in range(KEPT_VERSIONS):
        publish(folder)
    kb.search("hours")
    assert (embedded.count("sesame"), embedded.count("marzipan")) == (1, 1)
    assert kb.store.db.execute(count).fetchone()[0] == before - 2  # a passage and a word


def test_an_index_of_an_earlier_format_is_rebuilt_and_keeps_its_vectors(
    knowledge, folder, embedded, monkeypatch
):
    with monkeypatch.context() as earlier:
        earlier.setattr(index, "FORMAT", index.FORMAT - 1)
        earlier.setattr(index, "VOCABULARY_SIZE", 0)
        knowledge().search("hours")
    with KnowledgeBase.open(folder) as kb:
        assert by_words(kb, "bike") == "/delivery"
    assert sum("Odile" in text for text in embedded) == 1


def test_an_endpoint_is_not_sent_the_vocabulary(knowledge, endpoint):
    knowledge().search("hours")
    assert endpoint.embedded("sesame") == 1
