"""What an answer and its citations quote of a page."""

import pytest

from kbcrawler import KnowledgeBase
from kbcrawler.company.shape import UNCONFIRMED
from kbcrawler.providers.search_models import Models
from kbcrawler.retrieval.answerability import judge
from kbcrawler.retrieval.answers import quoted_answer, quotes
from kbcrawler.retrieval.expectations import Expectation
from kbcrawler.retrieval.searcher import Searcher
from kbcrawler.retrieval.wanted import Wanted
from kbcrawler.store.versions import current
from tests.retrieval.bakery import PAGES, paths, publish

VAN = "Our van visits the harbour market, where it parks beside the old customs house. " * 4
MORE = {
    "/van": f"# The van\n\n{VAN}\n\nVan hours: Friday 09:00-17:00 {UNCONFIRMED}",
    "/boxes": "# Bread boxes\n\n| Loaves a week | Price |\n| --- | --- |\n| 2 | £9 |\n| 4 | £16 |",
    "/office": "# Office\n\nWrite to us to join our mailing list for the news of each season.\n\n"
    "- Accountant: Ines Varga\n- Buyer: Tom Reed\n\n(Image: A desk with a lamp)",
    "/hire": "# Hire\n\n## Cake stands\n\nWe lend cake stands for weddings.\n\n"
    "## Deposit\n\nThe deposit for a cake stand is £20.",
    "/tour": "# Tours\n\nBook a tour",
}


@pytest.fixture(scope="module")
def searcher(tmp_path_factory):
    with KnowledgeBase.open(publish(tmp_path_factory.mktemp("quoting"), PAGES | MORE)) as kb:
        yield Searcher(current(kb.store), Models({}))


def ask(searcher, question):
    return quoted_answer(searcher.rank(question, thorough=True))


@pytest.mark.parametrize(
    "question", ["What are the van hours on Friday?", "Where does the van park?"]
)
def test_a_guess_from_a_pages_markup_is_never_quoted(searcher, question):
    ranking = searcher.rank(question, thorough=True)
    assert UNCONFIRMED in ranking.matches[0].record.content
    answer = quoted_answer(ranking)
    quoted = [citation.quote for citation in answer.citations + answer.related]
    assert "09:00" not in " ".join([answer.answer, *quoted])


def test_rows_that_fit_equally_are_all_shown(searcher):
    answer = ask(searcher, "How much is a bread box?").answer
    assert "> | --- | --- |\n> | 2 | £9 |\n> | 4 | £16 |\n" in answer


def test_an_answer_starts_at_its_labelled_line_and_describes_no_image(searcher):
    answer = ask(searcher, "Who is the accountant?").answer
    assert answer.startswith(
        "> **Office**\n> \n> - Accountant: Ines Varga\n> - Buyer: Tom Reed\n\n"
    )


def test_close_matches_of_one_page_share_a_quote_named_for_the_best(searcher):
    first, *others = quotes(searcher.rank("What is the deposit for cake stands?").matches)
    assert first.path == "Hire > Deposit"
    assert first.quote.startswith("## Cake stands") and first.quote.endswith("£20.")
    assert "/hire" not in paths(others)


def test_a_button_is_no_answer(searcher):
    assert judge(searcher.rank("How do I book a tour?")).signals["scrap"] == 1


def test_a_key_word_that_the_passage_lacks_counts_against_it(searcher):
    def missing(question):
        return judge(searcher.rank(question)).signals["missing_word"]

    assert missing("Do you lend cake stands?") == 0
    assert missing("Do you lend tablecloths for weddings?") > 0.5


def test_keywords_alone_do_not_answer_by_the_verb(searcher):
    by_keywords = Searcher(searcher.version, Models({"KB_EMBEDDING_MODEL": "none"}))
    assert not ask(by_keywords, "Do you lend gift vouchers?").answered
    assert ask(by_keywords, "Do you lend cake stands?").answered


class Unmet(Expectation):
    def is_met(self, ranking, match):
        return False


def test_a_sure_match_answers_though_it_does_not_fit_unless_an_amount_is_wanted(tmp_path):
    pages = {
        "/lieferung": "# Lieferung\n\nWir liefern jeden Samstag mit dem Lastenrad bis zur Haustür.",
        "/kurse": "# Kurse\n\nIm Sauerteigkurs backen acht Personen ihr erstes Brot.",
        "/team": "# Team\n\nOdile Marchetti hat die Bäckerei gegründet.",
    }
    with KnowledgeBase.open(publish(tmp_path, pages, language="de")) as kb:
        searcher = Searcher(current(kb.store), Models({}))
        ranking = searcher.rank("Liefern Sie am Samstag?")
        assert "Lastenrad" in quoted_answer(ranking, Unmet()).answer
        assert not quoted_answer(ranking, Unmet(wanted=Wanted.SUM)).answered
        assert not quoted_answer(searcher.rank("Backen Sie Torten?"), Unmet()).answered
