"""People whom only running text names, names that are no one's, and the cells of their rows."""

from itertools import product

import pytest

from kbcrawler.company.finders.person_names import find_names, word_score
from kbcrawler.text.lexicon import lexicon_for
from tests.company.building import document, html

TEXT = {
    "en": "<p>Fernhill builds and repairs timber stairs for homes all over the county.</p>",
    "de": "<p>Fernhill baut und repariert Treppen aus Holz für Häuser in der ganzen Region.</p>",
    "fr": "<p>Fernhill fabrique et répare des escaliers en bois dans toute la région.</p>",
    "es": "<p>Fernhill fabrica y repara escaleras de madera para casas de toda la región.</p>",
    "it": "<p>Fernhill costruisce e ripara scale in legno per le case di tutta la regione.</p>",
    "nl": "<p>Fernhill maakt en repareert houten trappen voor woningen in de hele regio.</p>",
    "pt": "<p>A Fernhill fabrica e repara escadas de madeira para casas de toda a região.</p>",
    "ru": "<p>Мы изготавливаем и ремонтируем деревянные лестницы для домов по всей области.</p>",
    "zh": "<p>我们为全省的住宅制作和维修实木楼梯，所有产品都在自己的工厂里完成加工。</p>",
    "ja": "<p>当社は県内の住宅向けに、木製の階段の製作と修理を行っている会社です。</p>",
}


@pytest.fixture
def site(tmp_path):
    def build(lang="en", title="Fernhill", home="", footer="", **others):
        links = "".join(f'<a href="/{name}">{name.title()}</a>' for name in others)
        frame = {"header": f"<nav>{links}</nav>", "footer": f"<footer>{footer}</footer>"}
        bodies = {"": home, **others}
        pages = {
            f"/{name}": html(
                name.title() or title, f"<main>{TEXT[lang]}{body}</main>", lang=lang, **frame
            )
            for name, body in bodies.items()
        }
        return document(tmp_path, pages)

    return build


NAMED = {
    "owners in a sentence": (
        {"about": "<p>Nora Quilter and Dev Anand are the owners of Fernhill, and run it.</p>"},
        {"Nora Quilter": "", "Dev Anand": ""},
    ),
    "a role after our": (
        {"about": "<p>In 2011 our Managing Director Colm Feeney moved the workshop here.</p>"},
        {"Colm Feeney": "Managing Director"},
    ),
    "a given name on another page": (
        {
            "about": "<p>Nora trained as a joiner and has made stairs for twenty years.</p>",
            "contact": "<p>Nora Quilter</p><p>Phone: 01632 960123</p>",
        },
        {"Nora Quilter": ""},
    ),
    "two roles": (
        {"about": "<p>Owner and operator Luis Ortega has 25 years of experience.</p>"},
        {"Luis Ortega": "Owner and operator"},
    ),
    "the founder's own words": (
        {
            "about": "<blockquote>We treat every home as if it were our own.</blockquote>"
            "<p>Jo Baird, Founder of Fernhill</p>"
        },
        {"Jo Baird": "Founder of Fernhill"},
    ),
    "a rare name among known ones": (
        {
            "team": "".join(
                f"<div><img src=a.jpg><h3>{x}</h3></div>" for x in ("Amy", "Josh", "Bex")
            )
        },
        {"Amy": "", "Josh": "", "Bex": ""},
    ),
    "given names in a line": (
        {"team": "<p>Beverly, Loretta, and Connie.</p>"},
        {"Beverly": "", "Loretta": "", "Connie": ""},
    ),
    "two names that start alike": (
        {"about": "<p>Fernhill was founded by Marco Neri and Maria Neri.</p>"},
        {"Marco Neri": "", "Maria Neri": ""},
    ),
    "given names with roles": (
        {"team": "<h2>Molly – Joiner</h2><h2>Noelle – Aide</h2>"},
        {"Molly": "Joiner", "Noelle": "Aide"},
    ),
    "a nickname and the office dog": (
        {
            "team": "<h2>Elizabeth Burns</h2><p>Eliza is a joiner, and loves her work here.</p>"
            "<h2>Molly Burns</h2><p>Office dog</p>"
        },
        {"Elizabeth Burns": ""},
    ),
    "a surname that only a picture has": (
        {
            "team": '<div><img src=a.jpg alt="Nora Quilter"><h3>Nora</h3><p>Director</p></div>'
            "<div><img src=b.jpg><h3>Colm Feeney</h3><p>Joiner</p></div>"
        },
        {"Nora": "Director", "Colm Feeney": "Joiner"},
    ),
    "long names": (
        {"team": "<h3>Helena X. S. Moura Lima</h3>Director<h3>Pierre‑Luc Da Silva</h3>Joiner"},
        {"Helena X. S. Moura Lima": "Director", "Pierre‑Luc Da Silva": "Joiner"},
    ),
    "a signature": (
        {"about": "<p>Thank you for your trust over the years.</p><p>Nora Quilter, Owner</p>"},
        {"Nora Quilter": "Owner"},
    ),
    "a given name that signs a letter": (
        {"story": "<p>Warm regards,</p><p>Luca,</p><p>Owner, Fernhill</p>"},
        {"Luca": ""},
    ),
    "a picture and the copyright line": (
        {
            "about": '<img src="n.jpg" alt="Nora Quilter, joiner at Fernhill">'
            "<p>Every stair is drawn by Nora and built in the workshop behind the house.</p>",
            "footer": "© 2026 Nora Quilter",
        },
        {"Nora Quilter": ""},
    ),
    "a legal notice": (
        {"lang": "de", "impressum": "<p>Jörg Wenninger<br>Am Bach 4<br>79100 Freiburg</p>"},
        {"Jörg Wenninger": ""},
    ),
    "a couple": (
        {
            "lang": "fr",
            "about": "<p>Notre atelier a été fondé en 2004 par Maëlle Kerjean et Yann Le Goff.</p>",
        },
        {"Maëlle Kerjean": "", "Yann Le Goff": ""},
    ),
    "the title": (
        {"lang": "ru", "title": "Дизайнер Ольга Ветрова — лестницы", "footer": "© Ольга Ветрова"},
        {"Ольга Ветрова": "Дизайнер"},
    ),
    "Chinese running text": (
        {"lang": "zh", "about": "<p>公司由创始人林志远先生于2004年创立，他至今仍负责设计。</p>"},
        {"林志远": ""},
    ),
    "Japanese running text": (
        {
            "lang": "ja",
            "about": "<p>はじめまして、代表の森川健太です。階段を作って二十年です。</p>",
        },
        {"森川健太": "代表"},
    ),
}
NOBODY = {
    "a sister firm": {
        "about": "<h2>Our team</h2><h3>Amber Finch</h3>"
        "<p>Amber Finch is a timber company with two sawmills in the north of the county.</p>"
    },
    "a preposition that is also a name": {
        "lang": "es",
        "about": "<h1>Quiénes somos</h1>"
        "<p>Durante toda la obra protegemos los suelos y los muebles de la casa.</p>",
    },
    "a web designer": {"footer": "© 2026 Fernhill. Website by Nora Quilter"},
    "a credit in other words": {"lang": "fr", "footer": "© Fernhill - Création par Anna Kerjean"},
    "a quoted author": {
        "about": "<p>As the architect William Morris once said, have only useful things.</p>"
    },
    "a motto": {"about": "<p>“Have only what is useful.”</p><p>William Morris, designer</p>"},
    "a client": {
        "home": "<p>Last year we built a spiral stair for the chef Nora Quilter in Leeds.</p>"
    },
    "a teacher": {
        "about": "<p>Our joints follow the method of Colm Feeney, a carpenter from Cork.</p>"
    },
    "a street": {
        "lang": "es",
        "footer": "Calle Antonio Machado 12, 28035 Madrid. Tel. 912 345 678",
        "contacto": "<p>Antonio Machado, 12</p><p>28035 Madrid</p><p>Tel. 912 345 678</p>",
    },
    "a town": {
        "title": "Fernhill | Stairs in Milton Keynes",
        "contact": "<p>4 Mill Lane<br>Milton Keynes<br>MK9 1AA</p><p>Phone: 01632 960123</p>",
    },
    "a trade and its town": {
        "title": "Fernhill | Carpenter Milton Ernest",
        "home": "<p>We fit stairs in Milton Ernest.</p><p>Our yard in Milton Ernest is open.</p>",
    },
    "a prize": {"about": "<p>In 2020 our team won the Nora Quilter Award for joinery.</p>"},
    "German nouns": {
        "lang": "de",
        "team": "<h2>Warum Fernhill</h2><p>Eingetragener Meisterbetrieb</p>"
        "<p>Klare Kostenvoranschläge, saubere Arbeit und offene Worte bis zur Abnahme.</p>",
    },
    "Chinese words before a role": {
        "lang": "zh",
        "about": "<p>我们有许多位设计师和高级工程师，为客户提供高品质顾问服务。</p>",
    },
}

# A language, a sentence of the about page, and the people whom it puts in the team.
SENTENCES = [
    ("en", "Priya Raman opened Fernhill in 2014 after ten years abroad.", ["Priya Raman"]),
    ("en", "The business was set up in 1998 by Tom Okafor.", ["Tom Okafor"]),
    ("en", "In 2016, Ian Doyle took over the company from his father.", ["Ian Doyle"]),
    ("en", "Fernhill was created by interior designer Zoe Hart.", ["Zoe Hart"]),
    ("en", "Fernhill was founded by Pete and Linda in 2003.", ["Pete", "Linda"]),
    ("en", "Our founder, Joe, started out with one van.", ["Joe"]),
    ("en", "Your hosts Mark and Julie look forward to your visit.", ["Mark", "Julie"]),
    ("en", "We are Ben Hale and Sam Ito, two friends who love timber.", ["Ben Hale", "Sam Ito"]),
    ("en", "Our workshop is staffed by Ann Teller, Rob Finch.", ["Ann Teller", "Rob Finch"]),
    ("en", "Dr. Voss and his team have served the town for years.", ["Dr. Voss"]),
    ("de", "Im Jahr 2009 übernahm Stefan Brandl den Betrieb.", ["Stefan Brandl"]),
    ("de", "Der Betrieb wurde 1995 von Katrin Vogt gegründet.", ["Katrin Vogt"]),
    ("fr", "Claire et Marc vous accueillent toute l'année.", ["Claire", "Marc"]),
    ("fr", "L'entreprise a été reprise en 2018 par son fils Luc Morel.", ["Luc Morel"]),
    ("fr", "Fernhill a été fondé par Yann Le Scouarnec en 2004.", ["Yann Le Scouarnec"]),
    ("es", "Al frente del taller está Jorge Peña, que aprendió de su padre.", ["Jorge Peña"]),
    ("it", "Lo studio del dott. Luca Bianchi si trova a Como.", ["dott. Luca Bianchi"]),
    ("pt", "A empresa foi criada em 2005 por Rui Matos.", ["Rui Matos"]),
    ("nl", "Fernhill is het bedrijf van Jan Bakker.", ["Jan Bakker"]),
    ("ru", "Компанию основал в 2008 году Игорь Соколов.", ["Игорь Соколов"]),
    ("zh", "公司董事长王建国带领团队不断创新。", ["王建国"]),
    ("en", "We use timber from Hollow Farm, run by Jack Turner.", []),
    ("en", "Our timber comes from sawmills run by Tom Wells and others.", []),
    ("en", "Our workshop was opened by the Mayor, Susan Clarke, in May 2019.", []),
    ("en", "Our clients include chef Gordon Blake and author Ann Teller.", []),
    ("en", "Our late founder, Arthur Penn, died in 2004.", []),
    ("en", "On Friday we welcome singer Ella Brooks for an evening of jazz.", []),
    ("en", "We opened our second shop in Glen Ellyn last spring.", []),
    ("en", "Our team raised money for a charity led by Ruth Amos.", []),
    ("en", "The shop is behind Marks and Spencer.", []),
    ("en", "We are Victoria's leading stair maker.", []),
    ("de", "Wir arbeiten nach der Methode von Greta Holm, der Gründerin der Schule.", []),
    ("de", "Wir führen Produkte von Hugo Lindner und Betty Kramer.", []),
    ("fr", "Notre logo a été créé par Léa Martin.", []),
    ("it", "Il nostro locale si trova dietro San Lorenzo.", []),
]


@pytest.mark.parametrize(("lang", "sentence", "people"), SENTENCES)
def test_a_sentence_shows_who_works_here(site, lang, sentence, people):
    assert site(lang, about=f"<p>{sentence}</p>").subjects("person") == people


@pytest.mark.parametrize("case", NAMED)
def test_an_owner_with_no_card_is_found(site, case):
    pages, people = NAMED[case]
    assert site(**pages).pairs("person") == people


@pytest.mark.parametrize("case", NOBODY)
def test_other_names_stay_out(site, case):
    assert site(**NOBODY[case]).pairs("person") == {}


@pytest.mark.parametrize("page", ["services", "partners"])
def test_a_team_is_found_on_a_page_with_another_topic(site, page):
    names = ["Nora Quilter", "Colm Feeney", "Ida Brandt"]
    cards = "".join(f"<div><h3>{name}</h3></div>" for name in names)
    assert site(**{page: f"<h2>Our team</h2><div>{cards}</div>"}).subjects("person") == names


def test_a_given_name_is_not_completed_by_the_shops(site):
    cards = "".join(
        f"<div><h3>{name}</h3><p>{name} is a joiner who has been with us for years.</p></div>"
        for name in ("Nora", "Colm", "Ida")
    )
    found = site(
        title="Nora Furniture",
        home="<h1>Nora Furniture</h1>",
        footer="© 2026 Nora Furniture",
        team=f"<h1>Our team</h1><h2>Nora Furniture</h2><div>{cards}</div>",
    )
    assert found.subjects("person") == ["Nora", "Colm", "Ida"]


def test_a_qualification_is_background_and_a_slogan_is_nothing(site):
    cards = {
        "Nora Quilter": "<p>BSc Hons, MCIOB</p><p>Site Manager</p>",
        "Colm Feeney": "<p>Engineer from the University of Leeds</p>",
        "Dev Anand": "<p>I am a weekend singer</p>",
        "Ida Brandt": "<p>B.Sc. Timber Construction</p>",
        "Tom Okafor": "<p>The county's best joiner, with 800+ stairs</p>",
    }
    team = "".join(f"<div><h3>{name}</h3>{rest}</div>" for name, rest in cards.items())
    rows = [(x["subject"], x["value"], x["detail"]) for x in site(team=team).facts("person")]
    assert rows == [
        ("Nora Quilter", "Site Manager", "BSc Hons, MCIOB"),
        ("Colm Feeney", "", "Engineer from the University of Leeds"),
        ("Dev Anand", "", ""),
        ("Ida Brandt", "", "B.Sc. Timber Construction"),
        ("Tom Okafor", "", ""),
    ]


def test_a_name_that_may_be_the_owners_speaks_against_the_stock_line(site):
    found = site(home="<p>On most days you will find Nora Quilter at the bench.</p>")
    assert not found.facts("person")
    assert "not publicly listed" not in found.section("Team")


@pytest.mark.timeout(30)
def test_a_paragraph_of_endless_names_is_read_quickly(site):
    names = (f"Ann B{a}{b}{c}er" for a, b, c in product("aeiou", "lmnrstvw", "bdgkpt" * 6))
    assert not site(about=f"<p>{'; '.join(names)}</p>").facts("person")


def test_words_are_scored_as_names_or_ordinary_words():
    assert min(map(word_score, ["Annemieke", "McAllister", "Кузнецова", "Nakamura"])) > 0
    assert max(map(word_score, ["Warum", "Massage", "Terminvereinbarung", "Услуги"])) < 0


def test_a_name_ends_where_the_next_word_is_ordinary():
    text = "Ask Dr. Nora van Dijk Coaching, or Jo\u0308rg Pu\u0308tz."
    names = [text[start:end] for start, end in find_names(text, lexicon_for("en"))]
    assert names == ["Dr. Nora van Dijk", "Jo\u0308rg Pu\u0308tz"]
