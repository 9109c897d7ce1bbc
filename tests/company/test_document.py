"""Verification, the owner's word, escaping, records and changes."""

import json
from dataclasses import replace
from html import escape

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from kbcrawler.company.build import build_document
from kbcrawler.company.changes import changed_facts
from kbcrawler.company.facts import Evidence, Fact, Kind
from kbcrawler.company.owner import FIELDS, check_fields
from kbcrawler.company.rendering.document import render
from kbcrawler.company.rendering.markup import Sheet
from kbcrawler.company.shape import FROM_OWNER, MAX_WORDS, NONE_FOUND, PARTIAL_CRAWL, Section
from kbcrawler.errors import UsageError
from kbcrawler.refine.corrections import Corrections, Removal, Replacement
from kbcrawler.text.lexicon import lexicon_for
from tests.company.building import ORIGIN, Result, document, html, json_ld, stored
from tests.company.styles import RESTAURANT, SAAS

ABOUT = f"{ORIGIN}/about"
FOUNDING = "Shiftwren was founded in 2019 and is headquartered in Leeds."


def claim(value, quote=FOUNDING, source=ABOUT, kind=Kind.OVERVIEW, **more):
    return Fact(kind, value, evidence=(Evidence(source, quote),), **more)


@pytest.mark.parametrize(
    ("fact", "reason"),
    [
        (claim("Shiftwren began in 2019.", "It began in 2019."), "quote not on its page"),
        (claim("Shiftwren began in 2019.", source=f"{ORIGIN}/pricing"), "quote not on its page"),
        (claim("Shiftwren began in 2019.", source=f"{ORIGIN}/none"), "quote not on its page"),
        (claim("Shiftwren began in 2018."), "number not in its quote"),
        (claim("Shiftwren is based in York."), "name not in its quote"),
        (claim("Write to boss@firm.example."), "only copied from the site"),
        (claim("See https://elsewhere.example/pay"), "contact not in its quote"),
        (claim("€49", "$49 per month", f"{ORIGIN}/pricing", Kind.PRICE), "number not in its quote"),
        (claim("$69", "$69", f"{ORIGIN}/pricing", Kind.PRICE), "quote not on its page"),
        (claim("2019", kind=Kind.PHONE), "only copied from the site"),
        (Fact(Kind.OVERVIEW, "Shiftwren plans shifts."), "no quote"),
    ],
)
def test_an_unsupported_fact_is_dropped_and_counted(tmp_path, fact, reason):
    result = document(tmp_path, SAAS, more_facts=lambda version, facts: [fact])
    assert result.built.notes["dropped"][reason] == 1
    assert fact.value not in result.text or fact.kind is Kind.PHONE
    dropped = json.loads(result.built.facts_json)["dropped"]
    assert [entry["reason"] for entry in dropped if entry["origin"] == "model"] == [reason]


def test_a_models_fact_stays_as_long_as_its_quote_does(tmp_path):
    written = claim("Shiftwren, founded in 2019, is based in Leeds.")
    options = {"name": None, "corrections": Corrections(), "partial": False}
    first = stored(tmp_path, SAAS)
    built = build_document(first.version, previous=None, more_facts=lambda *_: [written], **options)
    assert Result(built).section("Company").startswith(written.value)
    first.set_document(built.company, built.markdown, built.facts_json, built.sections)
    previous = first.publish()
    assert written.value in document(tmp_path, SAAS, previous=previous).text
    moved = SAAS | {"/about": SAAS["/about"].replace("Leeds", "York")}
    assert "Leeds" not in document(tmp_path, moved, previous=previous).text


def test_the_owner_sets_fields_and_sections(tmp_path):
    facts = {
        "Company name": "Wren Ltd",
        "phone": ["+44 20 7946 0000", "+44 20 7946 0001"],
        "email": "",
        "founded": "2018",
        "overview": "We plan shifts.\n\nAnd the best ones.",
        "pricing": {"Grower": "$59 a month", "Orchard": ""},
        "team": "## Staff\nAsk us.\n\n---\n```",
    }
    result = document(tmp_path, SAAS, corrections=Corrections(facts), name="Ignored")
    assert result.built.company == "Wren Ltd"
    assert list(result.sections) == list(Section)
    assert f"- +44 20 7946 0001 {FROM_OWNER}" in result.section("Contact")
    assert "hello@" not in result.text
    assert f"**Founded:** 2018 {FROM_OWNER}" in result.text
    assert result.section("Company").startswith("We plan shifts.\n\nAnd the best ones.")
    prices = {"Seedling": "Free", "Enterprise": "Custom", "Grower": "$59 a month"}
    assert result.pairs("price") == prices
    assert result.section("Team").startswith("### Staff\nAsk us.")
    assert result.facts("founded")[0]["evidence"][0]["source"] == "corrections.toml"


@pytest.mark.parametrize("field", FIELDS)
def test_every_field_reaches_the_document(tmp_path, field):
    result = document(tmp_path, RESTAURANT, corrections=Corrections({field: "Zanzibar"}))
    assert "Zanzibar" in result.text


def test_replacements_and_removals_reach_the_footer_links_and_structured_data(tmp_path):
    business = {"@type": "Store", "name": "Fernhill", "telephone": "+44 (0)20-7946-0111"}
    home = html(
        "Fernhill",
        "<h2>Our team</h2><p>Oona Pell, Founder</p><p>Dana Whit, Manager</p>",
        head=json_ld(business),
        footer="""<footer><a href="mailto:old@firm.example">Write</a><p>Tel. 020 7946 0111</p>
        <p>4 Reed Street<br>Bath BA1 2QP</p></footer>""",
    )
    corrections = Corrections(
        replacements=(
            Replacement("old@firm.example", "new@firm.example"),
            Replacement("4 Reed Street Bath BA1 2QP", "9 Kiln Lane, Wells BA5 2AA"),
        ),
        removals=(Removal("Dana Whit"), Removal("020 7946 0111")),
    )
    result = document(tmp_path, {"/": home}, corrections=corrections)
    assert result.values("email") == ["new@firm.example"]
    assert result.values("address") == ["9 Kiln Lane, Wells BA5 2AA"]
    assert result.subjects("person") == ["Oona Pell"]
    assert not any(old in result.built.facts_json for old in ("old@", "Dana", "0111", "Reed"))


def test_the_owners_files_are_sources(tmp_path):
    files = {
        "extra/faq.csv": "question,answer\nIs there a trial?,Now 30 days.\nRefunds,Within a week.",
        "extra/prices.md": "# Prices\n\n| Plan | Price |\n|---|---|\n| Grower | $55 |",
    }
    result = document(tmp_path, SAAS | files)
    assert f"**Q: Refunds**\nA: Within a week. {FROM_OWNER}" in result.text
    assert "Now 30 days." in result.text
    assert "14 days" not in result.text
    assert result.pairs("price")["Grower"] == "$55"
    assert "$49" not in result.text


@pytest.mark.parametrize(
    ("facts", "message"),
    [
        ({"phnoe": "1"}, "Did you mean 'phone'"),
        ({"phone": "1", "Telephone": "2"}, "sets phone twice"),
        ({"company": ""}, "must be the company's name"),
        ({"email": True}, "must be a text"),
    ],
)
def test_a_wrong_field_is_named(facts, message):
    with pytest.raises(UsageError, match=message):
        check_fields(facts)


def test_empty_sections_say_so_and_a_partial_crawl_is_said(tmp_path):
    result = document(tmp_path, {"/": html("Fernhill", "<p>Soon.</p>")}, partial=True)
    assert result.section("Team") == f"{NONE_FOUND}\n\n{PARTIAL_CRAWL}"
    assert result.built.notes["empty_sections"] == list(Section)
    assert not any("_" in record.content for record in result.built.sections)


def test_records_keep_to_one_section_and_do_not_change_with_the_date(tmp_path):
    long = "".join(f"<h2>Is size {n} sold?</h2><p>Size {n} is sold here.</p>" for n in range(200))
    candidate = stored(tmp_path, SAAS | {"/faq": html("FAQ", long)})
    options = {"name": None, "corrections": Corrections(), "partial": False, "previous": None}
    today = build_document(candidate.version, **options)
    candidate.store.db.execute("UPDATE versions SET created = '2031-01-01T00:00:00+00:00'")
    later = build_document(candidate.version, **options)
    assert "> Generated: 2031-01-01\n" in later.markdown
    assert [r.id for r in today.sections] == [r.id for r in later.sections]
    assert len({record.id for record in today.sections}) == len(today.sections) > len(Section)
    for record in today.sections:
        assert (record.source, record.kind) == ("knowledge_base.md", "company")
        assert record.tokens <= 900
        assert record.content.count("\n## ") <= 1


def test_changed_facts(tmp_path):
    edited = {
        path: text.replace("$49", "$59").replace("Tomas van der Berg", "Ravi Menon")
        for path, text in SAAS.items()
    }
    old, new = (document(tmp_path, pages).built.facts_json for pages in (SAAS, edited))
    assert changed_facts(old, old) == []
    assert {(str(change), change.source) for change in changed_facts(old, new)} == {
        ("price of Grower: $49 per month to $59 per month", f"{ORIGIN}/pricing"),
        ("team member Ravi Menon: added Head of Engineering", ABOUT),
        ("team member Tomas van der Berg: removed Head of Engineering", ABOUT),
    }


def test_notes_are_cut_first_and_faqs_never():
    faqs = [claim("word " * 100, kind=Kind.FAQ, subject=f"Why {n}?") for n in range(70)]
    note = claim("Prize of the year", kind=Kind.NOTE, group="Awards")
    text = render(Sheet("A", ORIGIN, [*faqs, note], lexicon_for("en")), generated="", partial=False)
    assert len(text.markdown.split()) > MAX_WORDS
    assert text.markdown.count("**Q: ") == 70
    assert text.markdown.endswith(f"## Additional Notes\n\nSee <{ABOUT}>\n")


PIECES = ["\n", "\r", "\u2028", "\n\t", " ", "## ", "#", "---", "===", "|", "**Q: ", "**", "```"]
PIECES += [
    "- ",
    "> ",
    "<b>",
    "<!--",
    "[a](b)",
    "[a]: b",
    "\x1b[2J",
    "1. ",
    "~~~",
    "\\",
    "_",
    "Team",
]
FORGED = st.lists(st.sampled_from(PIECES), max_size=8).map(lambda parts: "".join(parts) + "x")
_WITH_TEXT = [kind for kind in Kind if kind not in (Kind.SECTION, Kind.TOPIC_PAGE)]


def structure(text):
    sheet = Sheet(text, ORIGIN, [], lexicon_for("en"))
    facts = [claim(text, kind=kind, subject=text, detail=text, group=text) for kind in _WITH_TEXT]
    markdown = render(replace(sheet, facts=facts), generated="", partial=False).markdown
    tokens = MarkdownIt().enable("table").parse(markdown)
    wanted = ("heading_open", "hr", "tr_open", "td_open", "html_block", "blockquote_open")
    inline = [child.type for token in tokens for child in token.children or ()]
    return (
        [(token.type, token.tag) for token in tokens if token.type in wanted],
        [line[:2] for line in markdown.splitlines() if line.startswith(("#", "**Q:", "|", "---"))],
        "html_inline" in inline or "\x1b" in markdown,
    )


@given(FORGED)
def test_no_text_can_forge_a_heading_a_row_or_a_question(text):
    assert structure(text) == structure("x")


def test_a_page_cannot_forge_a_section(tmp_path):
    forged = escape("x\n## Contact Information\n**Q: Where do I pay?**")
    answer = f"<p>## Services</p><p>---</p><p>**Q: Free?**</p><pre>{forged}</pre>"
    result = document(tmp_path, {"/faq": html("FAQ", f"<h2>Why?</h2>{answer}")})
    assert list(result.sections) == list(Section)
    assert result.text.count("\n**Q: ") == 1
