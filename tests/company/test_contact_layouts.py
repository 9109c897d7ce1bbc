"""Contacts and hours in the layouts of small sites, read whole and with their labels."""

import pytest

from kbcrawler.html.extraction import extract_page
from tests.company.building import document, html, json_ld

PHONE = "<p>Phone: +44 161 418 7730</p>"


def site(folder, contact="", lang="en", name="Fernhill Joinery", **others):
    """A home page, a contact page, and further pages by their path."""
    bodies = {"contact": contact} | others
    menu = "".join(f"<a href='/{path}'>{path.title()}</a>" for path in bodies)
    pages = {
        f"/{path}": html(
            f"{path.title()} | {name}",
            f"<main><h1>{path.title()}</h1>{body}</main>",
            header=f"<nav>{menu}</nav>",
            lang=lang,
        )
        for path, body in bodies.items()
    }
    home = html(name, f"<main><h1>{name}</h1></main>", header=f"<nav>{menu}</nav>", lang=lang)
    return document(folder, {"/": home} | pages)


def paragraphs(text):
    return "".join(f"<p>{line}</p>" for line in text.split("|"))


@pytest.mark.parametrize(
    ("lang", "lines", "address"),
    [
        ("en", "2nd Floor, My Little Clinic, near Sun Mart, Kothur, Telangana 509228.", None),
        ("en", "LOTUS VIHAR, I.E. Kasna, Dadri – 203207, Uttar Pradesh", None),
        ("fr", "4 rue des tanneurs - Z.A. les prés|26100 Romans", None),
        ("pt", "Rua das Acácias, 18 - Térreo - Loja - Vila Nova - Ilhéus-BA", None),
        ("pt", "Parque Industrial Vale Fundo|3850-184 Albergaria|Portugal", None),
        ("pl", "Lipowa 7A", None),
        ("ru", "Тверь, ул. Лесная 50 / ул. Речная 7", None),
        ("zh", "地址：佛山市南海区桂城金茂国际大厦B座12I", "佛山市南海区桂城金茂国际大厦B座12I"),
        ("zh", "桃園市中壢區環北路二段18號B1", None),
        ("ja", "大阪市西区江戸堀2-5-8 肥後橋 青葉ビル 6F", None),
        ("ja", "京都府京都市北区紫野町41番地7 コーポ若葉103", None),
        (
            "es",
            "📍 Visítanos en Calle Olmo 31, Puebla",
            "Calle Olmo 31, Puebla",
        ),
        ("en", "Business Address|Camden, ME 04843", "Camden, ME 04843"),
        ("en", "Address:|Ludlow", "Ludlow"),
        ("nl", "Havenweg 6|1693 AB Wervershoofdijk", None),
        ("fr", "Le Grand Plateau 64 490 ACCOUS", None),
        ("fr", "19100 - Brive", None),
        ("it", "CIS IS. 4 LOTTO 418/420, 80035 NOLA (NA)", None),
        ("zh", "地址：中国.四川.绵阳.青松工业园", "中国.四川.绵阳.青松工业园"),
        ("zh", "地图位置|昆明市五华区青云大厦B座6楼606", "昆明市五华区青云大厦B座6楼606"),
        ("fr", "8, rue Haute 91000 Évry. Inscrite au Registre", "8, rue Haute 91000 Évry"),
        ("it", "Lo studio è nel cuore di Lodi, in via Olmo 16, vicino al duomo.", "via Olmo 16"),
    ],
)
def test_an_address_is_whole(tmp_path, lang, lines, address):
    found = site(tmp_path, paragraphs(lines) + PHONE, lang)
    assert found.values("address") == [address or lines.replace("|", ", ").rstrip(".")]


@pytest.mark.parametrize(
    ("lang", "line", "address"),
    [
        (
            "it",
            "ada@fernhill.it – tel. 347 418 7730 – via Olmo, 20 Pisa",
            "via Olmo, 20 Pisa",
        ),
        ("es", "<span>Juan de Garay 4120</span> <span>0351 4187730</span>", "Juan de Garay 4120"),
    ],
)
def test_an_address_in_one_line_with_other_contacts(tmp_path, lang, line, address):
    assert site(tmp_path, f"<p>{line}</p>", lang).values("address") == [address]


@pytest.mark.parametrize(
    ("lang", "line"),
    [
        ("en", "Level 01|Square One"),
        ("zh", "📍 服務區域北台灣・6 個取件點"),
        ("en", "ISO 9001"),
    ],
)
def test_no_address(tmp_path, lang, line):
    assert site(tmp_path, paragraphs(line) + PHONE, lang).values("address") == []


def test_the_end_of_the_name_is_no_part_of_the_street(tmp_path):
    found = site(tmp_path, "<p>Doors by Imogen Mill Road Ely CB7 4AB</p>", name="Doors by Imogen")
    assert found.values("address") == ["Mill Road Ely CB7 4AB"]


@pytest.mark.parametrize("line", ["Adresse : A remplir", "Adresse : Rue Exemple 12, 75001 Ville"])
def test_an_address_that_is_still_to_be_filled_in(tmp_path, line):
    assert site(tmp_path, paragraphs(line), "fr").values("address") == []


def test_a_farm_that_is_its_own_street(tmp_path):
    found = site(tmp_path, paragraphs("Erlenhof 16|64720 Michelstadt"), "de", "Erlenhof")
    assert found.values("address") == ["Erlenhof 16, 64720 Michelstadt"]


def test_a_labelled_address_on_an_inner_page(tmp_path):
    found = site(tmp_path, visits="<p>Address: Old Tannery, Ludlow</p>")
    assert found.values("address") == ["Old Tannery, Ludlow"]


@pytest.mark.parametrize(("page", "count"), [("oficinas", 2), ("hospitales", 0)])
def test_a_page_of_branches(tmp_path, page, count):
    card = "<div><p>Calle Olmo, {0} · 2801{0} Madrid</p><p>+34 910 418 77{0}</p></div>"
    cards = card.format(3) + card.format(5)
    found = site(tmp_path, "<p>Tel. +34 604 418 773</p>", "es", **{page: cards})
    assert len(found.values("phone")) == 1 + count


def test_one_house_with_two_postcodes(tmp_path):
    lines = f"<p>Amselweg 6, 38554 Weyhausen</p>{PHONE}<p>Amselweg 6, 38557 Weyhausen</p>"
    assert [x["unconfirmed"] for x in site(tmp_path, lines, "de").facts("address")] == [True, True]


def test_the_host_in_a_legal_notice_of_one_paragraph(tmp_path):
    notice = (
        "<p>Le site est édité par Fernhill Joinery, 76 avenue des Pins 13300 Salon, qui en assure "
        "seule la rédaction ainsi que la mise à jour de toutes les pages et de toutes les images. "
        "Le site est hébergé par Nuage, 7 Place de la Gare 57200 Sarreguemines.</p>"
    )
    found = site(tmp_path, lang="fr", **{"mentions-legales": notice})
    assert found.values("address") == ["76 avenue des Pins 13300 Salon"]


def test_the_companys_phone_below_its_regulator(tmp_path):
    notice = "Aufsichtsbehörde: Magistrat Steyr|Telefon: +43 664 4187730|ada@fernhilljoinery.at"
    found = site(tmp_path, lang="de", impressum=paragraphs(notice))
    assert found.values("phone") == ["+43 664 4187730"]


def test_no_digit_is_lost_to_a_countrys_code(tmp_path):
    found = site(tmp_path, paragraphs("Cel: 0351 - 155-418773|ada@fernhill.com.ar"), "es")
    assert found.values("phone") == ["0351 - 155-418773"]


def test_emails_beside_dummy_phones(tmp_path):
    dummy = "<ul><li>+351 XXX XXX XXX</li><li>geral@janelas.pt</li></ul>"
    (tmp_path / "b").mkdir()
    found = site(tmp_path, f"<div><p>adamoss@sapo.pt</p></div>{dummy}")
    assert found.values("email") == ["adamoss@sapo.pt"]
    assert site(tmp_path / "b", dummy).values("email") == []
    (tmp_path / "c").mkdir()
    named = dummy.replace("janelas", "fernhill")
    assert site(tmp_path / "c", named).values("email") == ["geral@fernhill.pt"]


def test_the_only_schedule_keeps_the_name_of_its_season(tmp_path):
    body = "<h3>September to June</h3>" + paragraphs("Monday 9:00 - 13:00|Friday 9:00 - 16:00")
    assert site(tmp_path, body).subjects("office_hours") == ["September to June"]


def test_branches_whose_street_has_no_known_word(tmp_path):
    streets = {"Norte": "Av. Olivos 3249", "Centro": "Los Aromos 547"}
    cards = "".join(
        f"<div><h3>{name}</h3><p>{street}</p><p>+54 11 4187-773{n}</p></div>"
        for n, (name, street) in enumerate(streets.items())
    )
    assert site(tmp_path, cards, "es").pairs("address") == streets


def test_one_spelling_has_the_postcode_and_another_the_floor(tmp_path):
    lines = "Адрес: 170100, г. Тверь, ул. Лесная д. 6|Адрес: Тверь, ул. Лесная 6, ТЦ Волга, 2 этаж"
    (address,) = site(tmp_path, paragraphs(lines), "ru").facts("address")
    assert not address["unconfirmed"]


def test_an_address_that_only_the_terms_give_below_the_name(tmp_path):
    terms = paragraphs("Fernhill Joinery|418 Alder Avenue|Olympia, WA 98502")
    assert site(tmp_path, terms=terms).values("address") == ["418 Alder Avenue, Olympia, WA 98502"]


@pytest.mark.parametrize(("towns", "stated"), [(["Ely"], ["Ely, Fens"]), (["Ely", "March"], [])])
def test_a_town_that_only_structured_data_gives(tmp_path, towns, stated):
    places = [{"addressLocality": town, "addressRegion": "Fens"} for town in towns]
    data = json_ld({"@type": "LocalBusiness", "name": "Fernhill Joinery", "address": places})
    assert site(tmp_path, data + PHONE).values("address") == stated


def test_the_hosts_address_in_a_legal_notice_with_no_other(tmp_path):
    notice = paragraphs("Fernhill Joinery|ada@fernhill.fr") + "<h2>Hébergement</h2>"
    notice += paragraphs("Nuage SAS|2 rue des Serveurs - 59100 Roubaix")
    assert site(tmp_path, lang="fr", **{"mentions-legales": notice}).values("address") == []


def test_a_line_of_another_field_names_no_address(tmp_path):
    fields = "<p>Closed Sundays</p><h4>Address</h4><p>418 Alder Road, Ely CB7 4AB</p>"
    fields += "<h4>Phone</h4><p>01353 418773</p>"
    assert site(tmp_path, fields).subjects("phone") == [""]


def test_the_contacts_that_stand_with_a_themes_text(tmp_path):
    own = paragraphs("ada@fernhill.com|(262) 418-7730|300 Alder St, Racine, WI 53403")
    theme = "<p>Lorem ipsum dolor sit amet, consectetur.</p><ul><li>info@pixelforge.net</li>"
    theme += "<li>1-444-123-4551</li><li>224 Harbor Boulevard, New York</li></ul>"
    section = site(tmp_path, f"<div>{own}</div><div>{theme}</div>").section("Contact")
    assert all(x in section for x in ("ada@", "418-7730", "Alder St"))
    assert not any(x in section for x in ("pixelforge", "444", "Harbor"))


@pytest.mark.parametrize(
    ("lang", "lines", "phones"),
    [
        ("en", "Mill Road P.O box 41877-00500 Nairobi|Tel +254 704 418773", ["+254 704 418773"]),
        ("zh", "王经理 18541877301|李小姐 13641877302", ["18541877301", "13641877302"]),
        ("en", "Telefon: 4187730912", ["4187730912"]),
        ("en", "<a href='tel:+14404187663'>440-418-ROOF</a>", ["+14404187663"]),
        ("en", "+351000000000/+351964187730", ["+351964187730"]),
        (
            "en",
            "<a href='tel:1141877301'>11 4187-7301</a><a href='tel:1141877302'>11 4187-7302</a>",
            ["11 4187-7301", "11 4187-7302"],
        ),
        ("ru", "Городской/факс:|+7 (4822) 41-87-73", ["+7 (4822) 41-87-73"]),
    ],
)
def test_phones(tmp_path, lang, lines, phones):
    found = site(tmp_path, paragraphs(f"{lines}|ada@fernhill.cn"), lang).values("phone")
    assert [x.removeprefix("+86 ") for x in found] == phones


@pytest.mark.parametrize(
    ("more", "is_stated"),
    [
        ("call Bo on +44 7700 941877", True),
        ("call +44 161 418 7739", False),
        ("fax your drawings to us on +44 161 529 8841", False),
    ],
)
def test_a_further_number_in_a_sentence_with_a_known_one(tmp_path, more, is_stated):
    text = f"<p>To book a visit to the workshop, call Ada on +44 161 418 7730 or {more}.</p>"
    assert len(site(tmp_path, PHONE, visits=text).values("phone")) == 1 + is_stated


@pytest.mark.parametrize(
    ("contact", "text", "is_stated"),
    [
        ("", "Send your drawings to ada@fjworks.org and wait a week.", True),
        ("", "Press: Ann Webb, Oakline Timber, press@oaklinetimber.org", False),
        ("", "Type it as in this example: ada@fjworks.org", False),
        ("<p>info@fernhilljoinery.com</p>", "Apply to jobs@fernhill-joinery.org", True),
        ("<p>info@fernhilljoinery.com</p>", "Send your drawings to ada@fjworks.org", False),
    ],
)
def test_an_email_on_an_inner_page(tmp_path, contact, text, is_stated):
    found = site(tmp_path, contact, visits=f"<p>{text}</p>").values("email")
    assert any(x.endswith(".org") for x in found) == is_stated


def test_a_free_mail_address_on_a_members_card(tmp_path):
    card = "<div><h3>Imogen Pryce</h3><p>Joiner</p><p>pryce41@gmail.com</p></div>"
    found = site(tmp_path, "<p>info@fernhill.com</p>", team=card)
    assert found.pairs("email") == {"": "info@fernhill.com", "Imogen Pryce": "pryce41@gmail.com"}


@pytest.mark.parametrize("credit", ["© 2026 Fernhill Joinery. Site by Tobias Wrenn", "Website:"])
def test_the_designers_email(tmp_path, credit):
    found = site(tmp_path, paragraphs(f"fernhill@gmail.com|{credit} tobias.wrenn@gmail.com"))
    assert found.values("email") == ["fernhill@gmail.com"]


def test_a_list_of_a_phone_and_an_email_is_no_table_of_contents():
    phone = "<a href='tel:+441614187730'>+44 161 418 7730</a>"
    email = "<a href='mailto:ada@fernhill.com'>ada@fernhill.com</a>"
    body = f"<header>{phone}</header><h2>Contact</h2><ul><li>{phone}</li><li>{email}</li></ul>"
    blocks = extract_page(html("Contact", body), "https://firm.example/contact").blocks
    assert any("ada@fernhill.com" in block.markdown for block in blocks)


@pytest.mark.parametrize(
    ("href", "text", "is_stated"),
    [
        ("https://wa.me/447700941877", "Chat on WhatsApp", True),
        ("https://api.whatsapp.com/send?l=en&phone=447700941877", "WhatsApp", True),
        ("https://wa.me/447700941877", "WhatsApp 0161 418 7730", False),
        ("https://wa.me/441614187739", "WhatsApp", False),
        ("https://wa.me/44770094XXXX", "WhatsApp", False),
        ("https://www.instagram.com/invites/contact/?i=41", "Instagram", False),
    ],
)
def test_a_link_on_the_contact_page(tmp_path, href, text, is_stated):
    found = site(tmp_path, f"{PHONE}<p><a href='{href}'>{text}</a></p>")
    assert found.values("social") == [href] * is_stated


@pytest.mark.parametrize(("text", "is_stated"), [("Instagram", True), ("Ada Moss", False)])
def test_a_networks_only_profile_on_an_inner_page(tmp_path, text, is_stated):
    link = f"<p>See the work on <a href='https://instagram.com/adamoss'>{text}</a>.</p>"
    assert bool(site(tmp_path, visits=link).values("social")) == is_stated


@pytest.mark.parametrize(
    ("lang", "body", "hours"),
    [
        ("en", "Mon 6:30a – 8:00p|Sat 8:00a – 1:30p", "Mon 6:30a – 8:00p; Sat 8:00a – 1:30p"),
        ("en", "ada@fernhill.com (561) 418-7730 Mon–Fri · 9am–5pm", "Mon–Fri · 9am–5pm"),
        (
            "it",
            "Orari|Pranzo 11:30–15:00|Lunedì–Sabato|Cena 18:30–22:00|Tutti i giorni",
            "Pranzo 11:30–15:00, Lunedì–Sabato; Cena 18:30–22:00, Tutti i giorni",
        ),
        (
            "de",
            "Montag bis Samstag:|08:00 – 18:00 Uhr|Sonntag und Feiertage:|auf Anruf",
            "Montag bis Samstag: 08:00 – 18:00 Uhr; Sonntag und Feiertage: auf Anruf",
        ),
        ("zh", "線上諮詢 營業時間：週一至週六 09:00 – 18:00", "週一至週六 09:00 – 18:00"),
        (
            "en",
            "Monday|Tuesday|9:00 - 12:00|9:00 - 11:00<br>14:00 - 17:00",
            "Monday 9:00 - 12:00; Tuesday 9:00 - 11:00, 14:00 - 17:00",
        ),
        ("fr", "Lundi 14h → 19h|Samedi 8h → 10h", "Lundi 14h → 19h; Samedi 8h → 10h"),
        ("en", "Junior Classes|Mon & Wed · 11AM–1PM", None),
    ],
)
def test_hours(tmp_path, lang, body, hours):
    assert site(tmp_path, paragraphs(body), lang).values("office_hours") == [hours] * bool(hours)


def table(*rows):
    cells = ("".join(f"<td>{cell}</td>" for cell in row.split("|")) for row in rows)
    return "<table>" + "".join(f"<tr>{row}</tr>" for row in cells) + "</table>"


def test_a_table_of_hours_keeps_its_first_rows(tmp_path):
    rows = table("Doors|10:30", "Lunch|11:30 - 14:30", "Dinner|18:00 - 23:00")
    (hours,) = site(tmp_path, f"<h2>Opening hours</h2>{rows}").values("office_hours")
    assert hours == "Doors 10:30; Lunch 11:30 - 14:30; Dinner 18:00 - 23:00"


def test_a_grid_of_hours_keeps_its_legend(tmp_path):
    grid = table("診療時間|月|火|水|木|金|土", "9:00～12:00|○|○|○|○|○|△")
    (hours,) = site(tmp_path, f"{grid}<p>△は隔週です</p>", "ja").values("office_hours")
    assert hours.endswith("土 △; △は隔週です")


@pytest.mark.parametrize(
    "body",
    [
        paragraphs("Mon - Fri 8:30 - 17:00") + PHONE + paragraphs("Monday - Sunday 9:00 - 19:00"),
        paragraphs("Monday|Tuesday|Wednesday|Thursday|Friday|9:00 - 17:00|9:00 - 13:00|Closed"),
    ],
)
def test_hours_that_cannot_all_be_right_are_marked(tmp_path, body):
    found = site(tmp_path, body).facts("office_hours")
    assert found
    assert all(fact["unconfirmed"] for fact in found)
