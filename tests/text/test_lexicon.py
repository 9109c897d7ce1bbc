import re
import shutil
import string
import tomllib
from importlib import resources
from pathlib import Path

import pytest
from babel import Locale
from hypothesis import given, settings
from hypothesis import strategies as st

from kbcrawler.text.lexicon import ANY_LANGUAGE, Lexicon, languages, lexicon_for, read_languages
from kbcrawler.text.normalize import fold
from kbcrawler.text.topics import topics_at_ends, topics_named

FOLDER = Path(str(resources.files("kbcrawler.text") / "languages"))
ENGLISH = languages()["en"]


def with_lists(folder: Path, code: str = "en", **lists: str) -> Lexicon:
    lines = [f"{name} = '''{entries}'''" for name, entries in lists.items()]
    (folder / f"{code}.toml").write_text("\n".join(["[lists]", *lines]), "utf-8")
    return Lexicon(code, read_languages(folder))


def fields(phrase: str) -> set[str]:
    return {name for _, name, _, _ in string.Formatter().parse(phrase) if name}


@pytest.mark.parametrize("code", languages())
def test_a_language_has_every_phrase_and_no_unknown_list(code):
    file = languages()[code]
    for part in ("lists", "patterns", "phrases"):
        own, reference = set(getattr(file, part)), set(getattr(ENGLISH, part))
        assert own - reference == set(), f"{code}.toml has {part} that en.toml lacks"
    assert file.is_partial or set(file.phrases) == set(ENGLISH.phrases)


@pytest.mark.parametrize("code", languages())
def test_a_language_file_is_well_formed(code):
    file = languages()[code]
    assert Locale.parse(code).language == code
    for name, entries in file.lists.items():
        for entry in filter(str.strip, entries.split(",")):
            assert fold(entry), f"{entry!r} in {name} has no word"
            assert not re.search(r"\w\*\w", entry), f"{entry!r} in {name} has a * inside a word"
    for name in file.patterns:
        assert not lexicon_for(code).pattern(name).search(""), name
    for name, phrase in file.phrases.items():
        assert phrase, name
        assert fields(phrase) <= fields(ENGLISH.phrases[name]), name
    assert all(code in Locale("en").currencies for code in file.currencies)


def test_every_list_has_one_name_and_is_explained_in_english():
    source = (FOLDER / "en.toml").read_text("utf-8")
    tables = tomllib.loads(source)
    special = ("topics", "currencies", "phrases", "patterns")
    names = [name for table in tables if table not in special for name in tables[table]]
    assert len({*names, *tables["topics"]}) == len(names) + len(tables["topics"])
    starts = [f"{name} =" for name in (*names, *tables["patterns"])]
    starts += [f"[topics.{topic}]" for topic in tables["topics"]]
    explained = re.findall(r"(?m)^#.*\n(\w+ =|\[.*\])", source)
    assert [start for start in starts if start not in explained] == []


def test_a_language_is_added_by_dropping_in_one_file(tmp_path):
    shutil.copy(FOLDER / "en.toml", tmp_path)
    (tmp_path / "fr.toml").write_text(
        "[time]\nday = 'lundi*, week-end'\n[topics.team]\nkeywords = 'équipe'\n"
        "[phrases]\ndeclined = 'Aucune idée.'",
        "utf-8",
    )
    french = Lexicon("fr-CA", read_languages(tmp_path))
    assert french.language == "fr"
    assert french.contains("day", "Fermé les lundis") and french.contains("day", "le week-end")
    assert french.contains("day", "Closed on Mondays")
    assert topics_named("equipe", french) == {"team"}
    assert french.phrase("declined") == "Aucune idée."


def test_topics_in_a_script_without_spaces(tmp_path):
    shutil.copy(FOLDER / "en.toml", tmp_path)
    (tmp_path / "ja.toml").write_text(
        "[topics.pricing]\nkeywords = '料金'\n[topics.faq]\nnames = 'よくあるご質問'", "utf-8"
    )
    japanese = Lexicon("ja", read_languages(tmp_path))
    assert topics_named("よくあるご質問", japanese) == {"faq"}
    assert topics_named("ご利用料金", japanese) == set()
    assert topics_at_ends("ご利用料金", japanese) == ["pricing"]


def test_a_broken_file_is_named(tmp_path):
    (tmp_path / "fr.toml").write_text("[time]\nday = 'aujourd'hui'")
    with pytest.raises(ValueError, match=r"fr\.toml.*line 2"):
        read_languages(tmp_path)


def test_which_languages_apply():
    german = lexicon_for("de-AT")
    assert german is lexicon_for("DE")
    assert german.contains("closed", "Ruhetag") and german.contains("closed", "Closed")
    assert not german.contains("closed", "выходной")
    for tag in (None, "", "sw", "pl"):
        assert lexicon_for(tag).contains("closed", "выходной")
        assert lexicon_for(tag).contains("closed", "Fermé")
        assert lexicon_for(tag).language == "en"


def test_a_phrase_falls_back_to_english():
    assert lexicon_for("fr").phrase("declined") == "Je n’ai pas trouvé de réponse sur le site."
    assert lexicon_for("pl").phrase("see_also", url="u") == "See u"
    assert lexicon_for("sw").phrase("declined") == "I found no answer on the site."


def test_an_unknown_name_is_an_error():
    with pytest.raises(KeyError, match="no word list named 'clsoed'"):
        ANY_LANGUAGE.contains("clsoed", "closed")
    with pytest.raises(KeyError, match="no pattern named 'stret'"):
        ANY_LANGUAGE.pattern("stret")


@pytest.mark.parametrize(
    ("entries", "text", "found"),
    [
        ("sign in", "Please SIGN-IN first", True),
        ("sign in", "design included", False),
        ("let's talk", "Let’s talk!", True),
        ("ещё", "Показать еще", True),
        ("straße", "STRASSE", True),
        ("*team", "Unser Praxisteam", True),
        ("*team", "teams", False),
        ("цен*", "Наши цены", True),
        ("цен*", "оценка", False),
        ("*preis*", "Festpreisgarantie", True),
        ("kostenlose* versand", "Kostenloser Versand", True),
        ("kostenlose* versand", "Kostenloser Rückversand", False),
        ("料金", "ご利用料金について", True),
        ("料金", "材料と金属", False),
        ("faq", "よくあるFAQです", True),
        ("ราคา", "ดูราคาสินค้า", True),
        ("कीमत", "हमारी कीमत देखें", True),
        ("iletişim", "İletişim", True),
        ("", "anything", False),
    ],
)
def test_contains(tmp_path, entries, text, found):
    assert with_lists(tmp_path, words=entries).contains("words", text) is found


def test_the_other_ways_to_match(tmp_path):
    lexicon = with_lists(tmp_path, words="read, read more, ideal for")
    assert lexicon.equals("words", "Read more »") and not lexicon.equals("words", "Read more now")
    assert not lexicon.equals("words", "")
    assert lexicon.starts("words", "» Read it") and not lexicon.starts("words", "Do read it")
    assert lexicon.without("words", "Read more of it, and read") == "of it and"
    assert lexicon.after("words", "It is ideal for small firms everywhere", 2) == "small firms"
    assert lexicon.spans("words", "So read more, read") == [(1, 3), (3, 4)]
    assert re.fullmatch(lexicon.regex("words"), "READ more")


WORDS = st.text("ab", min_size=1, max_size=3)
ENTRIES = st.lists(
    st.lists(st.tuples(st.booleans(), WORDS, st.booleans()), min_size=1, max_size=2), max_size=4
)


@settings(max_examples=150, derandomize=True, deadline=None)
@given(ENTRIES, st.lists(WORDS, max_size=6))
def test_matching_agrees_with_a_regular_expression(tmp_path_factory, entries, words):
    written = [" ".join("*" * a + word + "*" * b for a, word, b in entry) for entry in entries]
    lexicon = with_lists(tmp_path_factory.getbasetemp(), words=", ".join(written))
    either = "|".join(entry.replace("*", r"\w*") for entry in written) or "(?!)"
    pattern, text = re.compile(rf"\b(?:{either})\b"), " ".join(words)
    assert lexicon.contains("words", text) == bool(pattern.search(text))
    assert lexicon.starts("words", text) == bool(pattern.match(text))
    assert lexicon.equals("words", text) == bool(pattern.fullmatch(text))
