"""Cases on which extraction, the company document and search once disagreed."""

import pytest

from kbcrawler.company.audit.concordance import amounts
from kbcrawler.content.blocks import Block
from kbcrawler.content.features import contacts, is_statement
from kbcrawler.content.kinds import page_kind
from kbcrawler.content.volatile import may_change
from kbcrawler.discovery.rules import Priority, Rules
from kbcrawler.discovery.scope import BLOG, Scope
from kbcrawler.refine.dedup import only_restates
from kbcrawler.retrieval.passages import sections_of


@pytest.mark.parametrize("price", ["100 zł", "249 kr", "300 Kč", "500 руб."])
def test_an_offer_in_a_header_is_kept_in_any_currency(price):
    assert is_statement(Block("paragraph", f"Lunch today for {price}", zone="chrome"))
    assert not is_statement(Block("paragraph", "Basket total is 0 zł", zone="chrome"))


def test_the_audit_knows_each_spelling_of_a_sum():
    assert amounts("100 PLN or 5 Euro") == amounts("100 zł or €5") == ["zł100", "€5"]


@pytest.mark.parametrize(
    ("path", "kind"),
    [
        ("/preisliste", "pricing"),
        ("/praxisteam", "team"),
        ("/our-doctors", "team"),
        ("/floor-plans", "page"),
        ("/uber-accidents", "page"),
        ("/product/basic-plan", "page"),
        ("/terms-of-service", "legal"),
        ("/aviso-legal", "legal"),
        ("/chocolate-cookies", "page"),
        ("/delivery", "page"),
        ("/privacy-policy", "legal"),
        ("/aktuelles/sommerfest", "post"),
        ("/docs/classes", "docs"),
    ],
)
def test_a_page_has_its_kind_from_the_one_table_of_topics(path, kind):
    assert page_kind(f"https://firm.example{path}", "", set(), []) == kind


def test_the_crawl_knows_the_same_blog_folders():
    assert {"aktuelles", "blog", "новости"} <= BLOG


def test_an_address_is_found_inside_japanese_text():
    assert contacts("ご連絡はinfo@firm.exampleか03-1234-5678まで") == {
        "info@firm.example",
        "2345678",
    }


def test_a_word_that_starts_like_a_month_is_no_date():
    assert may_change("Open until 25 December") and not may_change("Over 25 marketing experts")


def test_a_left_out_japanese_negation_keeps_the_chunk():
    kept = "配達します。"
    assert only_restates(kept, f"{kept}日曜も営業します。")
    assert not only_restates(kept, f"{kept}日曜は配達しません。")


def test_a_fence_with_a_language_does_not_close_a_code_block():
    content = "Page\n```\n```sh\n# no heading\n```\nText"
    assert [span.kind for span in sections_of(content)[0].body] == ["code", "text"]


def test_a_topic_s_other_names_prefer_a_url_only_as_a_whole_segment():
    rules = Rules(Scope(["https://firm.example/"]))
    paths = ("/our-services", "/management", "/reputation-management")
    priorities = [rules.priority(f"https://firm.example{path}") for path in paths]
    assert priorities == [Priority.PREFERRED, Priority.PREFERRED, Priority.ORDINARY]
