import msgspec
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kbcrawler.refine import template as learning
from kbcrawler.refine.cleaning import clean_page
from kbcrawler.refine.template import Template
from tests.html.pages_of import PROSE, TOPICS, article, cleaned, extracted, holders, site

PHONE = "+44 20 7946 0123"
MENU = '<a href="/">Start</a> <a href="/shop">Browse the shop</a> <a href="/jobs">Work with us</a>'
FOOTER = f"<p>14 Mill Lane, York</p><p>Call {PHONE}</p><p>© 2026 Larkspur. All rights reserved.</p>"
HEADER = f'<header><nav>{MENU}</nav><a href="tel:02079460123">{PHONE}</a></header>'
MARKED = f"{HEADER}{{}}<footer>{FOOTER}</footer>"
UNMARKED = f"<div>{MENU}</div>{{}}<div>{FOOTER}</div>"
QUOTE = "Larkspur halved our losses in the first winter, and the support has been superb."
layouts = pytest.mark.parametrize("layout", [MARKED, UNMARKED], ids=["marked", "unmarked"])


@layouts
def test_facts_of_the_chrome_are_kept_once_and_the_rest_is_not(layout):
    texts, template = cleaned(site(layout))
    everything = "\n".join(texts.values())
    assert holders(texts, PHONE) == holders(texts, "14 Mill Lane") == ["/frost"]
    assert template.facts_page.endswith("/frost")
    assert everything.count(PHONE) == 1
    assert "Browse" not in everything
    assert "rights" not in everything
    assert texts["/pumps"] == cleaned({"/pumps": article("pumps")})[0]["/pumps"]


def test_facts_are_kept_once_on_a_site_of_two_pages():
    assert holders(cleaned(site(MARKED, TOPICS[:2]))[0], PHONE) == ["/frost"]


def test_facts_survive_a_start_page_without_text():
    texts, _ = cleaned({"/": MARKED.replace("{}", ""), **site(MARKED)})
    assert holders(texts, PHONE) == ["/"]


def test_facts_in_a_copyright_line_are_kept_without_it():
    line = f"© 2026 Larkspur Ltd. All rights reserved. Phone {PHONE}. Generated 2026-05-03 10:00:01"
    text = cleaned(site(f"{{}}<footer>{line}</footer>"))[0]["/frost"]
    assert text.endswith(f"## Contact\n\nPhone {PHONE}")


def test_a_statement_in_the_footer_is_kept_once_and_a_cookie_notice_never():
    motto = "Baking cookies and bread by hand in York for three generations"
    notice = "This website uses cookies so that it can remember your basket."
    texts, _ = cleaned(site(f"{{}}<footer><p>{motto}</p><p>{notice}</p></footer>"))
    assert holders(texts, f"## About this site\n\n{motto}") == ["/frost"]
    assert not holders(texts, notice)


@pytest.mark.parametrize("tag", ["aside", "div"])
def test_a_linked_name_in_a_sidebar_is_kept_with_the_text_below_it(tag):
    people = {"Ida Marsh": "Head of Field Operations", "Tom Reed": "Head of Sales and Support"}
    cards = "".join(
        f'<div><a href="/staff/{name[:3]}">{name}</a><p>{role}</p></div>'
        for name, role in people.items()
    )
    sidebar = f"<{tag}><h3>Leadership</h3>{cards}<p>{QUOTE}</p></{tag}>"
    texts, _ = cleaned(site(f"<div>{MENU}</div>{{}}{sidebar}"))
    for name, role in people.items():
        assert holders(texts, name) == holders(texts, f"{name}\n\n{role}") == ["/frost"]
    assert holders(texts, "Leadership") == ["/frost"]
    assert not holders(texts, "Browse")


def test_a_figure_that_ends_some_pages_stays_on_each():
    short = site("{}<p>Takes 30 minutes</p>", TOPICS[:4])
    texts, _ = cleaned(short | site("{}<p>Takes 90 minutes</p>", TOPICS[4:]))
    assert holders(texts, "30 minutes") == list(short)


def test_hours_keep_their_days():
    hours = "<div>Weekdays</div><div>9:00–17:00</div><div>Saturday</div><div>10:00–14:00</div>"
    text = cleaned(site(f"{{}}<footer>{hours}<nav>{MENU}</nav></footer>"))[0]["/frost"]
    assert text.endswith("Weekdays\n\n9:00–17:00\n\nSaturday\n\n10:00–14:00")


@layouts
def test_the_contact_page_keeps_its_own_address(layout):
    own = '<h1>Contact</h1><div class="card"><p>14 Mill Lane, York</p></div>'
    texts, _ = cleaned({**site(layout), "/contact": layout.replace("{}", own)})
    assert texts["/contact"] == "# Contact\n\n14 Mill Lane, York"


def test_a_template_of_one_section():
    offer = f"{{}}<h3>Enjoyed this post?</h3><p>{QUOTE}</p>"
    others = [f"crop {letter * 3}" for letter in "abcdefghijklmnopqrst"]
    texts, _ = cleaned({**site("{}", others), **site(offer, TOPICS[:4], "/blog/")})
    assert holders(texts, QUOTE) == holders(texts, "Enjoyed") == ["/blog/frost"]


def test_repeated_headings_labels_and_values_stay():
    pages = {
        f"/{topic}": f"<h1>{topic}</h1><h2>Summary</h2><p>On {topic}.</p><p>Price:</p><p>$49</p>"
        f"<h2>Details</h2><p>Ask about {topic}.</p>"
        for topic in TOPICS
    }
    texts, _ = cleaned(pages)
    for text in ("## Summary", "Price:\n\n$49", "## Details"):
        assert holders(texts, text) == list(pages)


def test_a_warning_in_a_manual_stays_wherever_it_applies():
    warning = f"<p>This interface is experimental. {QUOTE} {PROSE}</p>"
    pages = site("{}", folder="/docs/")
    warned = list(pages)[:5]
    pages |= {path: pages[path].replace("</h1>", f"</h1>{warning}") for path in warned}
    assert holders(cleaned(pages)[0], "experimental") == warned


def test_plans_that_differ_in_name_and_price_keep_both():
    prices = {"Seedling": "$19", "Grower": "$49", "Estate": "$199"}
    texts, _ = cleaned(
        {f"/{n}": f"<h1>{n}</h1><p>{p}</p><p>{PROSE}</p>" for n, p in prices.items()}
    )
    assert all(f"# {name}\n\n{price}" in texts[f"/{name}"] for name, price in prices.items())
    assert holders(texts, PROSE)


def test_a_body_that_some_pages_share_is_left_for_deduplication():
    copies = {f"/{town}": f"<h1>{town}</h1><p>{PROSE * 5}</p>" for town in ("York", "Hull", "Ely")}
    assert holders(cleaned({**site("{}", TOPICS[:3]), **copies})[0], PROSE) == list(copies)


def test_a_title_that_every_page_has_gives_way_to_the_first_heading():
    pages = [extracted(f"<title>Best sensors</title>{article(t)}", f"/{t}") for t in TOPICS]
    assert (
        clean_page(pages[1], learning.learn_template(lambda: pages)).title == "All about humidity"
    )
    assert clean_page(pages[1], Template()).title == "Best sensors"


def test_a_post_keeps_the_paragraph_that_other_pages_quote():
    teaser = f'{{}}<aside class="recent"><p>{QUOTE}</p></aside>'
    texts, _ = cleaned({**site(teaser), "/blog/win": f"<h1>A win</h1><p>{QUOTE}</p>"})
    assert "/blog/win" in holders(texts, QUOTE)


@pytest.mark.parametrize("tag", ["footer", "div"])
@pytest.mark.parametrize(
    ("line", "values"),
    [
        ("Last updated: %s", ["3 May 2026", "14 June 2026"]),
        ("Page generated on %s", ["2026-05-03 10:00:01", "2026-06-14 23:59:00"]),
        ("© %s Larkspur", ["2025", "2026"]),
        (f"Call {PHONE}. Updated %s", ["2026-05-03", "2026-06-14"]),
        ("Request id %s", ["9f8a7c61d2", "17800312"]),
        ("nonce=%s", ["k3J9xQ", "Zp01aa"]),
    ],
)
def test_a_changing_footer_changes_no_text(tag, line, values):
    before, after = (site(f"{{}}<{tag}><p>{line % value}</p></{tag}>") for value in values)
    texts, template = cleaned(before)
    assert cleaned(after, template) == (texts, template)
    assert len(holders(texts, PHONE)) == (PHONE in line)


def test_a_date_that_is_a_page_s_own_stays():
    pages = {
        f"/{topic}": f"{article(topic)}<p>Deadline: {day} May 2026</p>"
        for day, topic in enumerate(TOPICS, 1)
    }
    assert holders(cleaned(pages)[0], "Deadline") == list(pages)


@layouts
def test_a_refresh_learns_new_chrome(layout):
    _, template = cleaned(site(layout))
    changed = f"<div><p>{QUOTE}</p></div>" + layout.replace("0123", "0456")
    texts, _ = cleaned(site(changed), template)
    assert holders(texts, QUOTE) == holders(texts, "7946 0456") == ["/frost"]
    assert not holders(texts, "7946 0123")


def test_a_new_page_does_not_take_a_sidebar_that_one_page_had():
    with_quote = f"{{}}<aside><p>{QUOTE}</p></aside>"
    pages = site("{}") | site(with_quote, ["pumps"])
    before, template = cleaned(pages)
    assert cleaned(site(with_quote, ["aphids"]) | pages, template)[0]["/pumps"] == before["/pumps"]


def test_a_page_that_sorts_first_does_not_take_the_facts():
    _, template = cleaned(site(MARKED))
    texts, _ = cleaned(site(MARKED, ["aphids", *TOPICS]), template)
    assert holders(texts, PHONE) == ["/frost"]
    assert holders(cleaned(site(MARKED, TOPICS[1:]), template)[0], PHONE) == ["/humidity"]


SHARED = [f"<p>{QUOTE}</p>", f"<aside><p>{PROSE}</p></aside>", "<p>In stock for 2 days</p>"]
extras = st.lists(st.sampled_from(SHARED), unique=True).map("".join)


@settings(max_examples=40)
@given(st.lists(extras, min_size=3, max_size=7), extras, st.integers(0, 7))
def test_one_new_or_edited_page_rewrites_no_other(ends, end, number):
    pages = {
        f"/{t}": MARKED.replace("{}", article(t) + e) for t, e in zip(TOPICS, ends, strict=False)
    }
    before, template = cleaned(pages)
    assert cleaned(pages, template) == (before, template)
    path = f"/{TOPICS[number]}"
    pages[path] = MARKED.replace("{}", article("changes") + (ends[number:] or [""])[0] + end)
    after, _ = cleaned(pages, template)
    assert all(after[other] == text for other, text in before.items() if other != path)
    for text in (QUOTE, PROSE, "In stock"):
        assert bool(holders(after, text)) == any(text in html for html in pages.values())


def test_the_template_is_found_when_counts_are_thinned(monkeypatch):
    monkeypatch.setattr(learning, "_MAX_COUNTED", 60)
    texts, template = cleaned(site(UNMARKED, [f"crop {n}" for n in range(60)]))
    assert holders(texts, PHONE) == ["/crop 0"]
    assert msgspec.msgpack.decode(msgspec.msgpack.encode(template), type=Template) == template


LINKS = "".join(f'<li><a href="/{topic}">{topic}</a></li>' for topic in TOPICS)
TEASERS = "".join(f'<h2><a href="/{t}">{t}</a></h2><p>{PROSE} {QUOTE} {t}</p>' for t in TOPICS)
COUNTED = "".join(f'<li><a href="/tag/{topic}">{topic}</a> (3)</li>' for topic in TOPICS)


@pytest.mark.parametrize(
    ("path", "html", "empty"),
    [
        ("/a-z", f"<h1>A to Z</h1><h2>F</h2><ul>{LINKS}</ul>", True),
        ("/tags/", f"<h1>Tags</h1><ul>{COUNTED}</ul>", True),
        ("/topics", f"<h1>Topics</h1><ul>{COUNTED}</ul>", True),
        ("/tag/frost", f"<h1>Frost</h1>{TEASERS}", True),
        ("/search", "<h1>Search</h1><form><input></form><p>No results found.</p>", True),
        ("/soon", "<h1>Soon</h1>", True),
        ("/tag/frost", f"<h1>Frost</h1><p>{PROSE} {QUOTE}</p>{TEASERS}", False),
        ("/category/probes", '<h2><a href="/s">S200</a></h2><p>$49</p>', False),
        ("/services", f"<h1>Services</h1><ul>{LINKS}</ul>", False),
        ("/files", '<h1>Files</h1><ul><li><a href="/a.pdf">Manual</a></li></ul>', False),
        ("/hours", '<meta name="robots" content="noindex"><p>Open daily.</p>', False),
    ],
)
def test_a_page_with_nothing_of_its_own_says_so(path, html, empty):
    page = clean_page(extracted(html, path), Template())
    assert (page.empty is not None, not page.blocks) == (empty, empty)
