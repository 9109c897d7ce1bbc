"""Plain words are no person, though the first of them is also a given name or a surname."""

import pytest

from tests.company.building import document, html

FRENCH = """<h1>Notre équipe</h1><p>Grâce à ces outils, Toiture Valmine répare chaque toit de la
vallée en moins de trois jours.</p><p>Les devis sont rapides grâce à un drone.</p>"""
GERMAN = """<h1>Unser Team</h1><h2>Birgit Oberle</h2><ul><li>Physiotherapeutin</li>
<li>Geprüfte Therapeutin (Manuelle Medizin)</li></ul><h2>Jonas Oberle</h2><ul>
<li>Physiotherapeut</li><li>Geprüfter Therapeut (Manuelle Medizin)</li></ul>
<p>Wir lösen jede Verspannung manuell und ohne Geräte.</p>"""
CHINESE = """<h1>我们的团队</h1><p>我们提供两种办法来建立您的网上商店，请按需要选择其中一种。</p>
<p>方案一：手动创建。</p><p>打开后台页面，填写商店的名称和地址，然后保存所有的设置。</p>
<p>方案二：自动导入。</p><p>上传已有的商品表格，系统会在几分钟之内完成全部的工作。</p>"""


def team(folder, body, lang):
    home = html("Valmine", '<nav><a href="/team">Team</a></nav><h1>Valmine</h1>', lang=lang)
    pages = {"/": home, "/team": html("Team", f"<main>{body}</main>", lang=lang)}
    return document(folder, pages).section("Team")


@pytest.mark.parametrize(
    ("body", "lang", "words"),
    [(FRENCH, "fr", "Grâce"), (GERMAN, "de", "Manuelle Medizin"), (CHINESE, "zh", "方案一")],
    ids=["a sentence's first word", "an adjective and its noun", "a numbered label"],
)
def test_plain_words_have_no_row(tmp_path, body, lang, words):
    assert f"| {words} |" not in team(tmp_path, body, lang)


def test_a_person_may_have_a_word_for_a_name(tmp_path):
    body = """<h1>Our team</h1><h2>Rose Field</h2><p>Head gardener</p><h2>Tom Askew</h2>
    <p>Manager</p><p>We prune every rose in the field by hand.</p>"""
    assert "| Rose Field |" in team(tmp_path, body, "en")
