"""People and prices in several languages, and what only looks like them."""

import json
import random

import pytest

from tests.company.building import document, html, json_ld


def each(template, *rows):
    return "".join(template.format(*row.split("|")) for row in rows)


def build(folder, lang, path, body, title="Nordlicht", head=""):
    pages = {"/": html(title, "<main><h1>Nordlicht</h1></main>", lang=lang)}
    pages[path] = html(title, f"<main>{body}</main>", lang=lang, head=head)
    return document(folder, pages)


CARD = "<div><img src=x.jpg><h3>{}</h3><p>{}</p></div>"
ROW = "<tr><th>{}</th><td>{}</td></tr>"

PEOPLE = {
    "a company profile": (
        (
            "ja",
            "/company",
            each(f"<table>{ROW * 3}</table>", "社名|北光|代表者|代表取締役 鷲尾 健|設立|2001年"),
        ),
        {"鷲尾 健": "代表取締役"},
    ),
    "a Japanese name with no space": (
        (
            "ja",
            "/company",
            "<dl><dt>代表取締役</dt><dd>鷲尾健一</dd><dt>所在地</dt><dd>札幌市</dd></dl>",
        ),
        {"鷲尾健一": "代表取締役"},
    ),
    "a role before a Japanese name": (
        ("ja", "/staff", "<h2>院長挨拶</h2><h3>院長 森田 さくら</h3><h2>診療時間</h2>"),
        {"森田 さくら": "院長"},
    ),
    "Chinese names": (
        ("zh", "/team", each(CARD, "王建国|总经理", "李娜|设计师") + "<h3>联系我们</h3>"),
        {"王建国": "总经理", "李娜": "设计师"},
    ),
    "surnames in capitals": (
        ("fr", "/equipe", each(CARD, "MOREAU Camille|Avocate", "Maître Luc de La Tour|Associé")),
        {"MOREAU Camille": "Avocate", "Maître Luc de La Tour": "Associé"},
    ),
    "a list of names": (
        ("nl", "/team", each("<p>{}</p>", "Sanne van der Berg", "Pieter de Wit", "Wiebke Oud")),
        {"Sanne van der Berg": "", "Pieter de Wit": "", "Wiebke Oud": ""},
    ),
    "first names under portraits": (
        ("it", "/team", each("<div><img src=x.jpg><h3>{}</h3></div>", "Giulia", "Marco", "Chiara")),
        {"Giulia": "", "Marco": "", "Chiara": ""},
    ),
    "roles before names": (
        ("de", "/team", each("<p>{}</p>", "Rechtsanwalt Jan Roth", "Inhaberin: Petra Koch")),
        {"Jan Roth": "Rechtsanwalt", "Petra Koch": "Inhaberin"},
    ),
    "an about text": (
        (
            "en",
            "/about",
            "<p>Our head chef Marco Bellini buys the fish himself each morning.</p>"
            "<p>The house was drawn by the architect Edward Marsh in 1902.</p>",
        ),
        {"Marco Bellini": "head chef"},
    ),
    "a greeting": (
        (
            "es",
            "/sobre-mi",
            "<p>Hola, soy Lucía Ferrer, psicóloga desde hace más de diez años.</p>",
        ),
        {"Lucía Ferrer": ""},
    ),
    "a heading on a page about one person": (
        (
            "de",
            "/ueber-mich",
            "<h1>Katrin Vogel</h1><p>Ich arbeite seit 2004 in eigener Praxis.</p>",
        ),
        {"Katrin Vogel": ""},
    ),
    "a sole practitioner": (
        ("pt", "/", "<p>Atendo crianças e adultos.</p>", "Dra. Helena Prado | Nutricionista"),
        {"Dra. Helena Prado": "Nutricionista"},
    ),
    "a portrait on the about page": (
        ("en", "/about", "<img alt='Elena Conti' src=e.jpg><h2>Elena Conti</h2>Ceramics"),
        {"Elena Conti": "Ceramics"},
    ),
    "a rare name that is introduced": (
        ("nl", "/over-mij", "<p>Mijn naam is Wendelmoet Giel. Ik werk al jaren met kinderen.</p>"),
        {"Wendelmoet Giel": ""},
    ),
    "a trade after the name": (
        ("en", "/", "<p>I teach pottery to adults in my shed.</p>" * 2, "Helen Ward Pottery"),
        {"Helen Ward": ""},
    ),
    "a school's patron": (
        ("fr", "/", "<p>Nous accueillons 300 élèves.</p>", "Lycée Victor Hugo"),
        {},
    ),
    "things": (
        (
            "fr",
            "/",
            "<h2>Team building</h2>" + each(CARD, "Escape Game|Avec un coach", "Blind Test|1 h"),
        ),
        {},
    ),
    "products with given names": (
        ("en", "/", each(CARD, "Victoria Sponge|£4", "Charlotte Royale|£5", "Anna Potatoes|£3")),
        {},
    ),
    "customers": (
        (
            "en",
            "/",
            each(
                "<div><h4>{}</h4><p>{}</p><p>They rebuilt our whole shop in a week.</p></div>",
                "Sarah Miller|CEO",
                "David Clark|Owner",
            ),
        ),
        {},
    ),
    "authors": (
        (
            "en",
            "/",
            each("<div><h3>{}</h3><p>{}</p></div>", "Moss|Sarah Miller", "Ivy|David Clark"),
        ),
        {},
    ),
}


@pytest.mark.parametrize("case", PEOPLE)
def test_people(tmp_path, case):
    site, people = PEOPLE[case]
    assert build(tmp_path, *site).pairs("person") == people


TABS = (
    "<ul><li><a href='#'>Individual</a><li><a href='#'>Pareja</a></ul><div>"
    + each("<div><h3>Pack de 5 sesiones</h3><p>{}</p></div>", "200 €", "300 €")
    + "</div>"
)
DISHES = ("Soup|6", "Trout|14.5", "Lamb|19", "Tart|7", "Cheese|9")
BARE = [("Dinner", *dish.split("|")) for dish in DISHES]

# The group, name and value of each price.
PRICES = {
    "tabs": (
        ("es", "/precios", TABS),
        [("Individual", "Pack de 5 sesiones", "200 €"), ("Pareja", "Pack de 5 sesiones", "300 €")],
    ),
    "a menu with no currency": (
        ("en", "/menu", "<h2>Dinner</h2>" + each("<p>{} {}</p>", *DISHES)),
        BARE,
    ),
    "cards with no currency": (("en", "/menu", "<h2>Dinner</h2>" + each(CARD, *DISHES)), BARE),
    "a table with no currency": (
        ("en", "/menu", f"<h2>Dinner</h2><table>{each(ROW, *DISHES)}</table>"),
        BARE,
    ),
    "numbered steps": (("en", "/prices", each("<p>Step {}</p>", *"123456")), []),
    "a row of dots": (
        ("fr", "/tarifs", "<h2>Soins</h2><h3>Tarifs</h3><p>Massage 1h…….....75€</p>"),
        [("Soins", "Massage 1h", "75€")],
    ),
    "numbers as names": (
        ("de", "/preise", f"<table>{each(ROW, 'Minuten|Preis', '30|60 Euro')}</table>"),
        [("", "Minuten 30", "60 Euro")],
    ),
    "several on a line": (
        ("ru", "/ceny", "<h2>Уборка</h2><p>Стандарт от 2 800 ₽ Люкс от 5 500 ₽</p>"),
        [("Уборка", "Стандарт", "от 2 800 ₽"), ("Уборка", "Люкс", "от 5 500 ₽")],
    ),
    "yen": (
        ("ja", "/price", "<dl><dt>カット</dt><dd>4,400円（税込）</dd></dl><p>カラー ￥6,600～</p>"),
        [("", "カット", "4,400円（税込）"), ("", "カラー", "￥6,600～")],
    ),
    "yuan": (
        ("zh", "/price", "<ul><li>洗牙：200元/次</li><li>补牙 300元起</li></ul>"),
        [("", "洗牙", "200元/次"), ("", "补牙", "300元起")],
    ),
    "a label before the sum": (
        ("nl", "/tarieven", each(CARD, "Knippen|Prijs: € 25,-", "Verven|Prijs: € 60,-")),
        [("", "Knippen", "Prijs: € 25,-"), ("", "Verven", "Prijs: € 60,-")],
    ),
    "a label and no currency": (
        ("fr", "/services", CARD.format("Hypnose", "Tarif : 95,50 + tx")),
        [("", "Hypnose", "Tarif : 95,50 + tx")],
    ),
    "a plan called Budget": (
        ("en", "/prices", each(CARD, "Budget|$5", "Plus|$9", "Max|$20")),
        [("", "Budget", "$5"), ("", "Plus", "$9"), ("", "Max", "$20")],
    ),
    "cases won": (
        ("en", "/", each("<p>{} {}</p>", "Fall|$900,000", "Fire|$75,000", "Crash|$450,000")),
        [],
    ),
}


@pytest.mark.parametrize("case", PRICES)
def test_prices(tmp_path, case):
    site, prices = PRICES[case]
    found = build(tmp_path, *site).facts("price")
    assert [(x["group"], x["subject"], x["value"]) for x in found] == prices


def test_a_price_in_prose_is_quoted(tmp_path):
    said = "Una lezione di prova costa 15 euro e dura un'ora."
    assert build(tmp_path, "it", "/", f"<p>{said}</p>").values("pricing_note") == [said]


def test_structured_data_gives_a_price_as_the_page_writes_it(tmp_path):
    offer = {"price": "2.9", "priceCurrency": "GBP"}
    head = json_ld({"@type": "Product", "name": "Plum Sauce", "offers": offer})
    body = "<p>Our Plum Sauce is yours for £2.90 and it keeps for a year.</p>"
    assert build(tmp_path, "en", "/", body, head=head).pairs("price") == {"Plum Sauce": "£2.90"}


def test_a_struck_price_is_dropped_with_its_quote(tmp_path):
    found = build(tmp_path, "en", "/prices", CARD.format("Survey", "<del>£99</del> £80"))
    assert found.pairs("price") == {"Survey": "£80"}
    [dropped] = json.loads(found.built.facts_json)["dropped"]
    assert dropped["reason"] == "a struck-out price"
    assert [x["quote"] for x in dropped["evidence"]] == ["£99"]


@pytest.mark.parametrize("seed", range(4))
def test_any_mix_of_names_sums_and_marks_is_read_without_a_fault(tmp_path, seed):
    pieces = (
        "Dr.|Ann|Lee|van|Owner|Meet|院長|山田|€5|12|9.50|$|from|Price|:|,|(|)|–|/|…|©|DDS|.|and"
    )
    tags = ["<p>{}</p>", "<h3>{}</h3>", "<li>{}", "<div><b>{}</b>", "</div>{}<br>", "<td>{}"]
    tags += ["<table><tr><td>{}", "</table>{}"]
    pick = random.Random(seed)
    texts = (pick.choices(pieces.split("|"), k=pick.randint(1, 6)) for _ in range(300))
    body = "".join(pick.choice(tags).format(" ".join(text)) for text in texts)
    found = build(tmp_path, "en", "/team" if seed % 2 else "/prices", body)
    assert all(fact["subject"] for fact in found.facts("person") + found.facts("price"))
