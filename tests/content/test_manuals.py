"""Markup that documentation builders write."""

from tests.content.chunk_samples import chunks_of
from tests.content.pages_of import PROSE, TOPICS, article, cleaned, holders, markdown, site


def test_a_navigation_table_of_pictures_is_left_out():
    arrows = "".join(
        f'<td><a href="/{name}"><img src="{name}.png" alt="{name}"></a></td>'
        for name in ("Earlier", "Later")
    )
    table = f'<table><tr><th colspan="2">Chapter 3</th></tr><tr>{arrows}</tr></table>'
    page = article("frost")
    assert markdown(f'<div class="navheader">{table}</div>{page}') == markdown(page)


def test_a_note_beside_a_picture_is_no_table():
    icon = '<td rowspan="2"><img src="tip.png" alt="[Tip]"></td>'
    html = f"<table><tr>{icon}<th>Tip</th></tr><tr><td><p>{PROSE}</p></td></tr></table>"
    assert markdown(html) == f"Tip\n\n{PROSE}"


def test_pointers_to_sections_that_are_questions_are_left_out():
    pointers = (
        '<p>Next: <a href="#b" rel="next">How are the probes calibrated in winter?</a>, Previous: '
        '<a href="#a" rel="prev">Where should the probes be mounted in a tunnel?</a></p>'
    )
    assert markdown(article("frost") + pointers) == markdown(article("frost"))


def test_a_path_below_the_title_is_no_breadcrumb():
    line = 'Source: <a href="/src">lib/probes/frost.py</a>'
    assert "lib/probes/frost.py" in markdown(f"<h1>Frost</h1><p>{line}</p><p>{PROSE}</p>")


def test_a_way_through_menus_is_no_breadcrumb():
    line = 'Go to <a href="/s">Settings</a> → Account → Billing.'
    assert "Account → Billing" in markdown(f"<h1>Invoices</h1><p>{line}</p><p>{PROSE}</p>")


def test_a_type_whose_parts_are_links_has_no_entity_in_it():
    html = '<p>It returns a <a href="/v">vector</a>&lt;<a href="/p">probe</a>&gt; by value.</p>'
    assert markdown(html) == "It returns a vector\\<probe> by value."


def test_a_list_of_links_inside_many_pages_of_a_manual_goes():
    links = "".join(f'<li><a href="/{n}">{n}</a></li>' for n in ("Changes", "Issues", "Report it"))
    box = f"<h3>Checklist</h3><ul>{links}</ul><h3>Use</h3>"
    pages = site("{}", TOPICS + [f"old {topic}" for topic in TOPICS[:4]], "/docs/")
    pages |= {path: pages[path].replace("</p>", f"</p>{box}", 1) for path in list(pages)[:8]}
    texts, _ = cleaned(pages)
    assert not holders(texts, "Report it") + holders(texts, "Checklist")


def test_a_footer_s_row_of_translations_is_one_line_whichever_they_are():
    names = ["Català", "Español", "Français", "Italiano", "Magyar", "Nederlands", "Polski"]
    pages = {}
    for number, topic in enumerate(TOPICS[:5]):
        row = ", ".join(f'<a href="/{name}">{name}</a>' for name in names[: number + 3])
        footer = f'<div id="footer"><p>Other languages: {row}. About translations.</p></div>'
        pages[f"/{topic}"] = article(topic) + footer
    assert len(holders(cleaned(pages)[0], "Other languages")) <= 1


def test_the_path_does_not_repeat_a_heading_that_ends_the_title():
    (chunk,) = chunks_of(f"## 3.1 Frost\n\n{PROSE}", title="Grower's Handbook: 3.1 Frost")
    assert chunk.path == "Grower's Handbook: 3.1 Frost"
