import sys

import numpy as np
import pytest
from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st

from kbcrawler import KbError, KnowledgeBase
from kbcrawler.errors import UsageError
from kbcrawler.retrieval.ranking import support
from kbcrawler.store.database import Store
from tests.retrieval.bakery import PAGES, SITE, paths, publish

DOCUMENT = """# Bakery - Company Knowledge Base

> Source: https://bakery.example
> Generated: 2026-03-02

## Pricing & Engagement Models

_Pricing is not listed publicly. Contact the company directly for a quote._

## Contact Information

**Email:** odile@bakery.example
**Phone:** +44 20 7946 0123 (supplied by the owner)
"""
RUSSIAN = {
    "/delivery": "# Доставка\n\nКурьер привозит заказы по городу за 300 рублей.",
    "/hours": "# Режим работы\n\nМагазин открыт со вторника по воскресенье с семи до трёх.",
    "/refunds": "# Возврат\n\nЗа помятый торт мы полностью вернём оплату.",
}


@pytest.mark.parametrize(
    ("question", "page"),
    [
        ("How much is shipping?", "/delivery"),
        ("Can my ten-year-old join a course?", "/classes"),
        ("Is it safe with a peanut allergy?", "/allergens"),
        ("Can I get my money back?", "/refunds"),
    ],
)
def test_a_question_in_other_words_finds_its_page(knowledge, question, page):
    hits = knowledge().search(question)
    assert (paths(hits)[0], len(hits)) == (page, 4)
    assert [hit.score for hit in hits] == sorted((hit.score for hit in hits), reverse=True)
    assert all(hit.passage in hit.content for hit in hits)


@pytest.mark.parametrize("declared", ["ru", "en", None])
def test_a_russian_site_gets_multilingual_models_whatever_it_declares(knowledge, declared):
    kb = knowledge(RUSSIAN, language=declared)
    assert paths(kb.search("Когда можно к вам прийти?"))[0] == "/hours"
    assert paths(kb.search("Can I get my money back?"))[0] == "/refunds"


@pytest.mark.parametrize(
    ("question", "written"),
    [
        ("How much does delivery of the xk214 cost?", "XK-214"),
        ("XK‑214", "XK-214"),
        ("delivery fails with error 503", "503"),
        ("What is delivery_fee?", "`shop.orders.delivery_fee`"),
        ("Why do I get EACCES on delivery?", "EACCES"),
    ],
)
def test_an_exact_identifier_ranks_first(knowledge, question, written):
    alike = ["XK-2140", "XK-241", "5030", "delivery_fees", "EACCESS_2"]
    pages = {f"/{n}": f"# Delivery\n\nDelivery of {alike[n % 5]} costs £{n}." for n in range(35)}
    pages["/stock"] = f"# Stock\n\nWhisks, sieves, trays, {written} and aprons."
    assert paths(knowledge(pages).search(question))[0] == "/stock"


def test_a_current_page_outranks_an_old_post_that_matches_better(knowledge):
    old = "# How much does delivery cost?\n\nDelivery costs £2 for every order."
    kb = knowledge(PAGES | {"/blog/fees": (old, {"kind": "post", "published": "2019-05-01"})})
    assert paths(kb.search("How much does delivery cost?"))[:2] == ["/delivery", "/blog/fees"]
    assert "£2 " not in kb.ask("How much does delivery cost?").answer
    assert paths(kb.search("How much did delivery cost in 2019?"))[0] == "/blog/fees"


@pytest.mark.parametrize(("mark", "kind"), [("> ", "page"), ("", "legal")])
def test_a_page_outranks_a_review_or_the_terms_that_match_a_little_better(knowledge, mark, kind):
    pages = {
        "/presents": "# Cakes\n\nA cake can be gift wrapped in paper and ribbon.",
        "/other": (f"# Cakes\n\n{mark}We gift wrap cakes in paper and ribbon.", {"kind": kind}),
    }
    hits = knowledge(PAGES | pages).search("Do you gift wrap cakes?")
    assert paths(hits)[:2] == ["/presents", "/other"]


def test_a_passage_is_supported_by_the_best_other_one_of_its_record():
    scores = np.array([0.5, 0.1, 0.4, -np.inf])
    assert [support(scores, n) for n in (0, 1)] == pytest.approx([-0.1, 0.4])
    assert support(scores[2:], 0) == 0


def test_a_row_of_the_price_table_outranks_the_post_that_announced_it(knowledge):
    post = "# Introducing the Family box\n\nThe new Family box costs £9 a week, with two loaves."
    table = "# Prices\n\n| Box | Price |\n| --- | --- |\n| Single | £6 |\n| Family | £14 a week |"
    old = (post, {"kind": "post", "published": "2021-04-06"})
    kb = knowledge(PAGES | {"/blog/box": old, "/prices": table})
    assert "| Family | £14 a week |" in kb.ask("How much is the Family box?").citations[0].quote
    assert paths(kb.search("When was the Family box introduced?"))[0] == "/blog/box"


def test_an_old_post_still_answers_what_only_it_says_and_shows_its_date(knowledge):
    post = "# Prize\n\nOur rye loaf won the county baking championship."
    kb = knowledge(PAGES | {"/blog/prize": (post, {"kind": "post", "published": "2019-05-01"})})
    answer = kb.ask("Which loaf won the championship?")
    assert (answer.citations[0].published, paths(answer.citations)[0]) == (
        "2019-05-01",
        "/blog/prize",
    )
    assert "[1] (2019-05-01)" in answer.answer


def test_of_the_company_document_only_the_owners_lines_are_searched(knowledge, keywords_only):
    kb = knowledge(document=DOCUMENT)
    assert "7946 0123" in kb.search("phone")[0].passage
    assert kb.search("publicly listed") == kb.search("email") == []


@pytest.mark.parametrize(
    ("language", "text", "query"),
    [
        ("en-GB", "We are delivering crème brûlée.", "DELIVERED creme"),
        ("de", "Wir liefern in große Städte.", "Stadt"),
        ("ru", "Мы привозим ёлочные игрушки.", "елочная игрушка"),
        ("zh", "我们提供免费送货服务。", "送货多少钱"),
        ("hi", "हम मुफ़्त डिलीवरी करते हैं।", "डिलीवरी"),
        ("xx", "Write an e-mail.", '"e-mail?" OR (NEAR*'),
    ],
)
def test_keywords_match_in_any_form(knowledge, keywords_only, language, text, query):
    kb = knowledge({"/a": f"# A\n\n{text}", "/b": "# B\n\nNothing."}, language=language)
    assert paths(kb.search(query)) == ["/a"]


def test_results_can_be_limited_to_a_language(knowledge, endpoint):
    kb = knowledge(PAGES | {"/de": ("# Lieferung\n\nWir liefern per Rad.", {"language": "de-AT"})})
    assert paths(kb.search("delivery per bicycle", language="DE")) == ["/de"]
    assert kb.search("delivery", language="fr") == []


def test_more_results_than_are_reranked_extend_the_same_list(knowledge):
    kb = knowledge({f"/{n}": f"# Loaf {n}\n\nIt weighs {n} grams." for n in range(45)})
    many = kb.search("heavy loaf", 40)
    assert len({hit.id for hit in many}) == 40
    assert many[:4] == kb.search("heavy loaf")


def test_any_text_is_a_question(knowledge, keywords_only):
    kb = knowledge()

    @settings(suppress_health_check=list(HealthCheck))
    @given(st.text(st.characters(exclude_categories=())).filter(str.strip))
    @example("İSTANBUL ß \udcff")
    def check(question):
        assert all(hit.source.startswith(SITE) for hit in kb.search(question))
        answer = kb.ask(question)
        assert answer.kind != "question" or answer.answered == bool(answer.citations)

    check()


@pytest.mark.parametrize(
    ("question", "k"), [(" ", 4), pytest.param("x" * 2001, 4, id="long"), ("x", 0), ("x", 101)]
)
def test_a_query_past_the_limits_is_refused(knowledge, question, k):
    with pytest.raises(UsageError):
        knowledge().search(question, k)


def test_a_folder_with_nothing_published_is_named(tmp_path):
    with pytest.raises(KbError, match="not a knowledge base"):
        KnowledgeBase.open(tmp_path)
    Store.create(tmp_path).close()
    with KnowledgeBase.open(tmp_path) as kb, pytest.raises(KbError, match="no published version"):
        kb.search("bread")


def test_the_command_prints_no_control_codes_and_imports_no_crawler(user):
    publish(user.kb, {"/a": "# Rye\n\nRye \x1b[2Jbread."})
    args = ["-X", "importtime", "-m", "kbcrawler", "search", user.kb, "rye", "bread"]
    result = user.run(*args, program=sys.executable)
    assert "https://bakery.example/a (fetched 2026-03-02)" in result.stdout
    assert "\x1b" not in result.stdout
    imported = {line.rpartition("|")[2].strip() for line in result.stderr.splitlines()}
    assert "onnxruntime" in imported
    assert not imported & {"scrapy", "trafilatura", "openai", "onnx", "httpx"}
