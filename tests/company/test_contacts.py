import json

import pytest

from tests.company.building import document, html

PROSE = {
    "en": "We have looked after the gardens of this valley for many years, in every season.",
    "fr": "Nous entretenons les jardins de la vallée depuis de nombreuses années, en toute saison.",
    "es": "Cuidamos los jardines del valle desde hace muchos años, en todas las estaciones.",
    "it": "Curiamo i giardini della valle da molti anni, in tutte le stagioni dell'anno.",
    "pt": "Cuidamos dos jardins do vale há muitos anos, em todas as estações do ano.",
    "nl": "Wij onderhouden al vele jaren de tuinen van deze streek, in ieder seizoen.",
    "sv": "Vi har skött dalens trädgårdar i många år, under alla årstider och i alla väder.",
    "ja": "私たちは長年にわたり、この地域の庭の手入れを季節を問わず続けてきました。",
    "zh": "多年来，我们一年四季都在为这个地区的花园提供养护。",
}


def site(folder, lang, contact, **others):
    def page(title, lines):
        body = "".join(x if x[0] == "<" else f"<p>{x}</p>" for x in lines.split("¶") if x)
        return html(title, f"<main><h1>{title}</h1><p>{PROSE[lang]}</p>{body}</main>", lang=lang)

    pages = {"/": page("Larch", ""), "/contact": page("Contact", contact)}
    return document(folder, pages | {f"/{x}": page(x, text) for x, text in others.items()})


def dropped(found):
    return {x["value"]: x["reason"] for x in json.loads(found.built.facts_json)["dropped"]}


@pytest.mark.parametrize(
    ("lang", "contact", "phone", "hours"),
    [
        (
            "fr",
            "12 rue des Lilas¶75011 Paris¶01 42 68 53 00¶SIREN 812 345 679¶"
            "Du lundi au vendredi¶9h - 18h",
            "+33 1 42 68 53 00",
            "Du lundi au vendredi 9h - 18h",
        ),
        (
            "es",
            "C/ Olmo 5, 41001 Sevilla¶954 21 30 77¶De lunes a viernes de 9 a 14 h",
            "+34 954 21 30 77",
            "De lunes a viernes de 9 a 14 h",
        ),
        (
            "it",
            "Via Verdi 3, 40126 Bologna¶Tel. 051 230771 - P. IVA 00767520191¶Lun-Ven 9.00-13.00",
            "+39 051 230771",
            "Lun-Ven 9.00-13.00",
        ),
        (
            "pt",
            "Rua das Flores, 120, Curitiba - PR, 80020-250¶(41) 3322-7701¶Seg a Sex: 8h às 18h",
            "+55 (41) 3322-7701",
            "Seg a Sex: 8h às 18h",
        ),
        (
            "nl",
            "Lindelaan 22, 3702 AR Zeist¶030 691 77 01¶KvK 30127701¶ma t/m vr 9.00 - 17.00 uur",
            "+31 30 691 77 01",
            "ma t/m vr 9.00 - 17.00 uur",
        ),
        (
            "sv",
            "Storgatan 12, 114 51 Stockholm¶08-662 77 01¶Måndag–fredag 9–17",
            "08-662 77 01",  # valid in Sweden and in Finland
            "Måndag–fredag 9–17",
        ),
        (
            "ja",
            "〒104-0051 東京都中央区佃9-2-10¶電話：03-3531-7701¶営業時間：10:00〜19:00",
            "+81 3-3531-7701",
            "10:00〜19:00",
        ),
        (
            "zh",
            "地址：上海市浦东新区松林路58号¶电话：021-58347701¶周一至周五 9:00-18:00",
            "+86 21-58347701",
            "周一至周五 9:00-18:00",
        ),
    ],
)
def test_contacts_in_each_language(tmp_path, lang, contact, phone, hours):
    found = site(tmp_path, lang, contact)
    assert found.values("address") == [
        ", ".join(contact.removeprefix("地址：").split("¶")[: 1 + (lang == "fr")])
    ]
    assert found.values("phone") == [phone]
    assert found.values("office_hours") == [hours]


def test_two_numbers_on_one_line(tmp_path):
    found = site(tmp_path, "es", "C/ Olmo 5, 41001 Sevilla¶Teléfonos: 954 213 077 / 654 213 078")
    assert found.values("phone") == ["+34 954 213 077", "+34 654 213 078"]


def test_branches_have_their_names(tmp_path):
    found = site(
        tmp_path,
        "en",
        "<h2>Kendal</h2>¶4 Mill Lane, Kendal LA9 4AB¶Phone: 01539 720114¶"
        "<h2>Leeds</h2>¶Address¶9 Quay Street, Leeds LS1 4AB¶Phone: 0113 245 0731",
    )
    assert found.subjects("address") == found.subjects("phone") == ["Kendal", "Leeds"]


def test_what_is_left_out_is_listed_with_its_reason(tmp_path):
    legal = (
        "Larch SARL, 12 rue des Lilas, 75011 Paris¶Fax : 01 42 68 53 01¶"
        "<h2>Hébergeur</h2>¶Nuage SAS, 2 rue du Port, 59100 Roubaix¶Tél. 03 20 82 77 01"
    )
    found = site(tmp_path, "fr", "nom@exemple.fr¶info@firm.example", **{"mentions-legales": legal})
    assert found.values("phone") == []
    assert found.values("address") == ["12 rue des Lilas, 75011 Paris"]
    assert dropped(found) == {
        "01 42 68 53 01": "a fax number",
        "03 20 82 77 01": "another party's contact",
        "Nuage SAS, 2 rue du Port, 59100 Roubaix": "another party's contact",
        "nom@exemple.fr": "a theme's sample text",
    }


@pytest.mark.parametrize("glued", ["までご連絡ください", "Телефон", "Phone", "로"])
def test_nothing_is_glued_to_an_email_address(tmp_path, glued):
    assert site(tmp_path, "en", f"info@firm.example{glued}").values("email") == [
        "info@firm.example"
    ]
