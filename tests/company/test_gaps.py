"""Empty sections, FAQs in their order, what was left out, and what the audit says of them."""

import json

import pytest

from kbcrawler.company.audit.check import Audit
from kbcrawler.company.changes import FactChange
from kbcrawler.company.facts import Evidence, Fact, Kind, Rank
from kbcrawler.company.finders import registry
from kbcrawler.company.merge import merge
from kbcrawler.company.rendering.document import render
from kbcrawler.company.rendering.markup import Sheet
from kbcrawler.company.shape import ABSENCE_CLAIMS, MAX_WORDS, NONE_FOUND, Section, placeholder
from kbcrawler.config.options import Options
from kbcrawler.content.chunk import ChunkSizes
from kbcrawler.publishing.document import Recipe
from kbcrawler.refine.corrections import Corrections
from kbcrawler.text.lexicon import lexicon_for
from tests.company.building import ORIGIN, document, html, json_ld, stored

INTRO = "<h1>Fernhill</h1><p>Fernhill keeps the gardens of the valley in order all year round.</p>"
CREW = "Four gardeners and an apprentice work here, and all of them grew up in the valley."
TEAM = html("Our team", f"<h1>Our team</h1><p>{CREW}</p><a class=btn href=/>Book now</a>")


def home(body="", **options):
    return {"/": html("Fernhill", f"<main>{INTRO}{body}</main>", **options)}


def found(kind, value, page="/", **more):
    return Fact(kind, value, evidence=(Evidence(ORIGIN + page, value),), **more)


def test_a_page_with_no_facts_is_quoted_and_linked(tmp_path):
    result = document(tmp_path, home() | {"/team": TEAM})
    assert result.section("Team") == f"See “Our team” at <{ORIGIN}/team>\n\n> {CREW}"
    assert "> Fernhill keeps the gardens" in result.section("Services")
    assert result.section("Pricing") == placeholder(Section.PRICING)
    assert Section.TEAM in result.built.notes["empty_sections"]


def test_a_quotation_does_not_bring_back_what_the_owner_took_out(tmp_path):
    corrections = Corrections({"team": {"apprentice": ""}})
    result = document(tmp_path, home() | {"/team": TEAM}, corrections=corrections)
    assert result.section("Team") == f"See “Our team” at <{ORIGIN}/team>"


@pytest.mark.parametrize(
    ("section", "body", "expected"),
    [
        ("Pricing", "<p>The fee for a first visit came to £45 all told.</p>", "> The fee for"),
        ("Pricing", "<p>One hedge last spring came to £450 all told.</p>", NONE_FOUND),
        ("Pricing", "<p>First visit: 130.46 + tax</p>", NONE_FOUND),
        ("Pricing", "<p>Open 9.00 - 17.30</p>", placeholder(Section.PRICING)),
        ("Pricing", "<a href='https://booking.example/'>Prices</a>", NONE_FOUND),
        ("Team", "<p>Ask for Oona Pell, who is the gardener on duty.</p>", "> Ask for Oona Pell"),
        ("Team", "<h3>Oona Pell</h3>", NONE_FOUND),
        ("Team", "<p>We know every lane.</p>", placeholder(Section.TEAM)),
    ],
)
def test_sums_and_names_speak_against_the_stock_line(
    tmp_path, monkeypatch, section, body, expected
):
    for finder in ("find_people", "find_prices"):
        monkeypatch.setattr(registry, finder, lambda *_: [])
    assert expected in document(tmp_path, home(body)).section(section)


def test_a_language_with_no_file_gets_no_claim_of_absence(tmp_path):
    text = "Hoidamme laakson puutarhoja ympäri vuoden, ja tulemme paikalle myös viikonloppuisin."
    result = document(tmp_path, {"/": html("Puutarha", f"<p>{text}</p>", lang="fi")})
    assert not any(claim in result.text for claim in ABSENCE_CLAIMS)
    assert result.section("Pricing") == NONE_FOUND


def questions(*subjects, tag="h2"):
    answer = "<p>The {0} takes us one whole working day, weather allowing.</p>"
    return "".join(f"<{tag}>How long for a {x}?</{tag}>{answer.format(x)}" for x in subjects)


def test_the_companys_faqs_come_before_a_case_studys(tmp_path):
    pitch = "<div><div><h3>Like it?</h3><p>Say so.</p><a class=btn href=/>Go on</a></div></div>"
    pages = home() | {
        "/case-studies/mill": html(
            "The Mill", f"<h1>The Mill</h1>{questions('dam', 'race', 'weir')}"
        ),
        "/hedges": html("Hedges", f"<h1>Hedges</h1>{questions('yew', 'box', 'beech')}"),
        "/faq": html("FAQ", f"<h1>FAQ</h1>{questions('lawn', 'pond', tag='h3')}{pitch}"),
    }
    result = document(tmp_path, pages)
    asked = [subject.split()[-1] for subject in result.subjects("faq")]
    assert asked == ["lawn?", "pond?", "yew?", "box?", "beech?", "dam?", "race?", "weir?"]
    assert result.text.index("beech?") < result.text.index("### The Mill")


def test_full_width_question_marks_are_read_and_reworded_markup_is_no_second_faq(tmp_path):
    asked = {
        "予約は必要ですか？": "予約は不要です。直接お越しください。",
        "駐車場は？": "二台あります。",
    }
    answer = {"@type": "Answer", "text": asked["予約は必要ですか？"]}
    reworded = {"@type": "Question", "name": "教室の予約は必要ですか？", "acceptedAnswer": answer}
    body = "".join(f"<details><summary>{q}</summary><p>{a}</p></details>" for q, a in asked.items())
    head = json_ld({"@type": "FAQPage", "mainEntity": [reworded]})
    assert document(tmp_path, {"/": html("教室", body, head=head, lang="ja")}).pairs("faq") == asked


def test_an_articles_faqs_are_cut_for_length_and_the_companys_are_not():
    def faqs(count, **more):
        return [
            found(Kind.FAQ, "word " * 100, subject=f"{more} {n}?", **more) for n in range(count)
        ]

    facts = [*faqs(40, group="Post", rank=Rank.POST), *faqs(40)]
    text = render(
        Sheet("A", ORIGIN, facts, lexicon_for("en")), generated="", partial=False
    ).markdown
    own, _, of_post = text.partition("### Post")
    assert own.count("**Q: ") == 40 > of_post.count("**Q: ") > 0
    assert len(text.split()) <= MAX_WORDS


def test_what_a_finder_left_out_is_listed_with_its_quote(tmp_path, monkeypatch):
    def find_people(site, *_):
        for value in ("£60", "£70"):
            site.sources.leave_out(found(Kind.PRICE, value), "for the test")
        return []

    monkeypatch.setattr(registry, "find_people", find_people)
    result = document(tmp_path, home("<p>A visit was <del>£60</del> until May.</p>"))
    dropped = json.loads(result.built.facts_json)["dropped"]
    # The page does not say £70, and facts.json quotes only what is stored.
    assert [x["evidence"][0]["quote"] for x in dropped if x["reason"] == "for the test"] == ["£60"]


def test_every_fact_that_loses_is_dropped_with_a_reason():
    seats = [found(Kind.HEADQUARTERS, "York"), found(Kind.HEADQUARTERS, "Hull", rank=Rank.HOME)]
    kept, (lost,) = merge(seats)
    assert (kept, lost.fact) == (seats[1:], seats[0])
    assert lost.reason.startswith("outranked by a page")


@pytest.fixture
def audited(tmp_path):
    contact = "<p>ann@fernhill.example</p><p>bo@fernhill.example</p><p>cy@fernhil.example</p>"
    candidate = stored(tmp_path, home() | {"/team": TEAM, "/contact": html("Contact", contact)})
    recipe = Recipe(Options(), Corrections(), ChunkSizes.around())
    with candidate.store:
        built = recipe.build(candidate.version, None)
        yield built.markdown, Audit(built, recipe.site(candidate.version))


def test_the_audit_reports_a_gap_that_the_site_speaks_against(audited):
    text, audit = audited

    def levels(text):
        return [x.level for x in audit.findings(text) if x.section == Section.TEAM and x.line]

    assert levels(text) == ["warning"]
    start, end = text.index("See “Our team”"), text.index(CREW) + len(CREW)
    claimed = text[:start] + placeholder(Section.TEAM) + text[end:]
    assert levels(claimed) == ["fault"]
    assert audit.mended(claimed, audit.findings(claimed)) == text


def test_the_audit_warns_of_a_doubtful_line(audited):
    text, audit = audited
    (warning,) = (x for x in audit.findings(text) if "misspelling" in x.message)
    assert warning.level == "warning"
    assert "cy@fernhil.example" in text.splitlines()[warning.line - 1]


@pytest.mark.parametrize(
    ("old", "joiner", "new"),
    [
        ("$3,900", "to", "$4,100"),
        ("+1 319-653-4012", "to", "+1 319-653-4712"),
        ("$10 to $20", "→", "$15 to $25"),
        ("$10-$20", "→", "$25"),
        ("Mon 9:00-17:00", "→", "Mon 9:00-18:00"),
        ("Yes.", "→", "No, not any more."),
    ],
)
def test_a_change_has_an_arrow_only_where_to_is_unclear(old, joiner, new):
    assert str(FactChange("price", old, new, "")) == f"price: {old} {joiner} {new}"


@pytest.mark.parametrize(("count", "is_quoted"), [(1, True), (3, False)])
def test_an_offer_page_that_gave_few_services_is_quoted_above_them(tmp_path, count, is_quoted):
    text = "We also take on fences, sheds and most other work in wood."
    names = ["Roof repair", "Gutter cleaning", "Loft insulation"][:count]
    pages = {"/services": html("Services", f"<h1>Services</h1><p>{text}</p>")}
    for n, name in enumerate(names):
        pages[f"/services/{n}"] = html(name, f"<h1>{name}</h1><p>{name} takes a single day.</p>")
    result = document(tmp_path, home() | pages)
    assert result.subjects("service") == names
    assert (f"> {text}\n\n### Roof repair" in result.section("Services")) is is_quoted
