import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kbcrawler.text.lexicon import lexicon_for
from kbcrawler.text.normalize import digits, fold, has_phrase, numbers, tidy
from kbcrawler.text.sentences import ends_sentence, is_question, opening, sentence_spans, sentences
from kbcrawler.text.topics import title_parts, topics_at_ends, topics_named, topics_of_keyword
from kbcrawler.text.words import (
    gist,
    is_stop_word,
    negations,
    search_words,
    share_of_name,
    stems,
    word_count,
)

ANY_TEXT = st.text('aB1 .!?\n。」"*)ж語İ\u200d', max_size=30)


@pytest.mark.parametrize(
    "expected",
    [
        ["Ask Dr. Smith today.", "Élise runs the shop."],
        ["It costs $19.99.", "Call us."],
        ["We close at 18:00.", "Call us."],
        ["We opened in 2020.", "It went well."],
        ["The answer is no.", "We don't.", "Sorry!"],
        ["See No. 5 and Fig. 2, e.g. The Mill by J. R. Hartley."],
        ["Wir öffnen am 12. Mai, inkl. Café.", "Über uns."],
        ["Офис на ул. Ленина, д. 5 открыт.", "Ждём вас!"],
        ["1. Mix it.", "2. Bake it."],
        ["He said “Stop.”", "**Really?**", "(Yes.)", "¿Por qué?"],
        ["Wait... then go."],
        ["Version 2.4.1 of example.com is out."],
        ["設置は一日です。", "「本当？」と聞かれます！", "iPhoneで見られます。"],
        ["真的吗？！", "是的。"],
        ["यह सही है।", "हम आएंगे।"],
    ],
)
def test_sentences(expected):
    assert sentences(" ".join(expected)) == expected


def test_sentences_with_no_space_between_them():
    assert sentences("一日です。二日です。") == ["一日です。", "二日です。"]


def test_a_line_break_ends_a_sentence_unless_the_text_is_only_wrapped():
    text = "Prices\n\n- Tea\n- Cake that is\nbaked daily"
    assert sentences(text) == ["Prices", "- Tea", "- Cake that is\nbaked daily"]


@settings(max_examples=300, derandomize=True)
@given(ANY_TEXT)
def test_sentence_spans_cover_the_text_and_folding_is_stable(text):
    assert "".join(text[start:end] for start, end in sentence_spans(text)) == text
    assert fold(fold(text)) == fold(text)


def test_the_end_of_a_text():
    assert all(map(ends_sentence, ["Done.", "**Done!** ", "«Да.»", "完了。", "„Ja.“"]))
    assert not any(map(ends_sentence, ["", "Prices:", "3.5"]))
    assert all(map(is_question, ["**Why?**", "なぜ？", "« Pourquoi ? »"]))
    assert not is_question("Why? Because.")


def test_opening():
    assert opening("One two. Three four. Five.", 4) == "One two. Three four."
    assert opening("One two three. Four five.", 2) == "One two three."
    assert opening("一日です。二日です。三日です。", 10) == "一日です。二日です。"
    assert opening("", 5) == ""


def test_folding():
    assert fold("**Ca\xadfé**,\u2028ＯＰＥＮ: 1,500.00 ₩!") == "café open 1,500.00 ₩"
    assert has_phrase(fold("設置は一日で終わります。"), fold("一日で"))
    assert not has_phrase(fold("It costs 150."), fold("15"))


def test_tidy_keeps_the_joiners_that_spell_a_word():
    assert tidy(" a\u200db \x85 c\ue001 ") == "ab c"
    assert tidy("می\u200cخواهم") == "می\u200cخواهم"


def test_numbers_and_digits():
    assert numbers("1,500.00 or 1.500 or 1\xa0500 or １，５００") == {"1500"}
    assert numbers("0.125 and 2,5") == {"0.125", "2.5"}
    assert digits("０３-12") == "0312"


def test_words_in_a_script_without_spaces():
    assert word_count("We fit it - today") == 5
    assert word_count("センサーは、iPhoneで設置。") == 5
    assert search_words("Wi-Fi設置費") == ["wi", "fi", "設置", "置費"]
    assert stems("Installing a 設置費") == {"instal", "設置", "置費"}
    assert share_of_name("設置費", "設置は無料") == 0.5
    assert share_of_name("Ремонт квартир", "о ремонте квартиры") == 1


@pytest.mark.parametrize(
    "text",
    [
        *("We don’t deliver", "non-refundable", "excluding VAT", "Wir liefern niemals"),
        *("Nous ne livrons pas", "Il n'y a personne", "Nunca cerramos", "配達しません"),
    ],
)
def test_negations(text):
    assert negations(text)


def test_what_is_no_negation():
    assert not negations("Not only tea, but T-shirts and notes")
    assert negations("Not only tea, but no coffee") == [(4, 5)]
    assert not negations("Am 3. Mai", lexicon_for("de"))


def test_stop_words_and_gist():
    assert all(map(is_stop_word, ["my", "können", "сколько"])) and not is_stop_word("price")
    assert gist(["please", "purchase", "tea"]) == gist(["buy", "tea"])
    assert gist(["Swift"]) != gist(["Fast"])


@pytest.mark.parametrize(
    ("name", "topics"),
    [
        ("Meet our team", {"team"}),
        ("Praxisteam", {"team"}),
        ("Fees & FAQ", {"pricing", "faq"}),
        ("Preise und Kontakt", {"pricing", "contact"}),
        ("uber-uns", {"about"}),
        ("o-nas", {"about"}),
        ("Hosting & Support", set()),
        ("Floor plans", set()),
        ("2024", set()),
    ],
)
def test_topics_named(name, topics):
    assert topics_named(name) == topics


def test_keywords_name_a_topic_beside_other_words():
    assert topics_at_ends("roofing-prices") == ["pricing"]
    assert topics_at_ends("Contact our team") == ["team", "contact"]
    assert topics_at_ends("How we set our prices") == topics_at_ends("floor-plans") == []
    assert topics_of_keyword("новости") == {"posts"} and not topics_of_keyword("plans")


def test_title_parts():
    assert title_parts("Prices | Larkspur – Wi-Fi｜料金") == ["Prices", "Larkspur", "Wi-Fi", "料金"]
