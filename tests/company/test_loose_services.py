"""Names that stand in no list are candidates for services, and a long menu's dishes are not."""

import pytest

from kbcrawler.company.finders import services as finder
from kbcrawler.company.finders.service_lists import Place
from tests.company.building import document, html

HOME = "<h1>Fernhill</h1><p>Fernhill is a garden studio for small city plots.</p>"
NAMES = ["Hedge trimming", "Lawn care", "Tree pruning"]
TEXT = "We come once a month from spring to autumn, and take all of the cuttings away with us."


@pytest.fixture
def mentions(tmp_path, monkeypatch):
    """Return a function that builds a home page's document, and gives its candidates' mentions."""
    found, weigh = [], finder.weigh

    def spy(candidates, site):
        found.extend(x for candidate in candidates for x in candidate.mentions)
        weigh(candidates, site)

    def build(body, title="Fernhill", lang="en"):
        document(tmp_path, {"/": html(title, HOME + body, lang=lang)})
        return found

    monkeypatch.setattr(finder, "weigh", spy)
    return build


def names_at(place, mentions):
    return [x.name for x in mentions if x.listing.place is place]


def each(template, names=NAMES):
    return "".join(template.format(x) for x in names)


@pytest.mark.parametrize(
    ("place", "body"),
    [
        (Place.LEAD, each(f"<p><b>{{}}</b> {TEXT}</p>")),
        (Place.LEAD, each(f"<p>{{}}: {TEXT}</p>")),
        (Place.LEAD, each(f"<p>{{}} – {TEXT}</p>")),
        (Place.PHRASE, "<p>Hedge trimming, Lawn care and Tree pruning. Ask us about any day.</p>"),
        (Place.LINKS, f"<p>{TEXT} {each('<a href=https://book.example>{}</a> too ')}</p>"),
        (Place.LABELLED, f"<table><tr><th>Services</th><td>{', '.join(NAMES)}</td></tr></table>"),
    ],
)
def test_names_inside_lines_are_candidates(mentions, place, body):
    assert names_at(place, mentions(body)) == NAMES


def test_a_lone_short_line_is_a_candidate(mentions):
    assert "Lawn care" in names_at(Place.LINE, mentions("<div class='big'>Lawn care</div>"))


def test_the_title_gives_candidates_but_none_with_the_company_s_name(mentions):
    found = mentions("", title="Fernhill | Lawn care | Fernhill gardening")
    assert names_at(Place.SUMMARY, found) == ["Lawn care"]


def test_a_profile_s_row_ends_with_its_cell(mentions):
    rows = "<tr><th>事業内容</th><td>屋根工事 外壁塗装 雨樋修理</td></tr>"
    rows += "<tr><th>定休日</th><td>水曜日</td></tr>"
    found = mentions(f"<table>{rows}</table>", lang="ja")
    assert names_at(Place.LABELLED, found) == ["屋根工事", "外壁塗装", "雨樋修理"]


@pytest.mark.parametrize(
    ("written", "names"),
    [
        ("Lawn care25.50", ["Lawn care"]),
        ("【Lawn care】", ["Lawn care"]),
        ("Lawn care (503) 555-0142", []),
    ],
)
def test_a_name_has_no_price_frame_or_phone_number(mentions, written, names):
    found = mentions(f"<h2>{written}</h2><p>{TEXT}</p>")
    assert [x.name for x in found if "Lawn" in x.name] == names


def test_a_long_menu_s_dishes_stay_under_pricing(tmp_path):
    kinds, mains = ("Grilled", "Smoked", "Fried", "Braised"), ("Trout", "Lamb", "Tofu", "Quail")
    dishes = [f"{kind} {main}" for kind in kinds for main in mains]
    menu = each("<div><h3>{}</h3><p>With rice and greens.</p><p>$14.50</p></div>", dishes)
    nav = "<nav><a href='/menu'>Menu</a> <a href='/catering'>Catering</a></nav>"
    pages = {
        "/": "<h1>Copper Pot</h1><p>Copper Pot is a family restaurant by the river.</p>",
        "/menu": f"<h1>Menu</h1>{menu}",
        "/catering": "<h1>Catering</h1><p>We cater for weddings and parties of any size.</p>",
    }
    built = document(tmp_path, {x: html("Copper Pot", y, header=nav) for x, y in pages.items()})
    assert "Catering" in built.subjects("service")
    assert set(dishes).isdisjoint(built.subjects("service"))
    assert set(dishes) <= set(built.subjects("price"))
