"""The page in Chromium: asking, browsing and navigation."""

import re
import threading
from contextlib import ExitStack
from dataclasses import replace

import pytest
from playwright.sync_api import expect

from kbcrawler.api import Answer, Citation
from kbcrawler.publishing.publish import roll_back
from kbcrawler.retrieval.results import Contact
from kbcrawler.store.database import Store
from kbcrawler.store.versions import current
from kbcrawler.web.app import create_app
from tests.retrieval.bakery import PAGES, SITE, publish
from tests.sites import Reply, Site, User, page, prose, text
from tests.web.servers import demo_routes, many_pages
from tests.web.tabs import ask, go, look_again, running

VIEWS = ["ask", "search?q=delivery", "company", "pages", "chunks", "urls", "versions", "api"]
HOURS = Citation(source=f"{SITE}/hours", path="Hours", quote="Closed.", fetched="2026-03-02")


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    """The demo site, with an old price, and pages that the crawler cannot have."""
    links = ["/members", "/private/plans", "/app", "/offer"]
    offer = "<table><tr><th>Plan</th><th>Price</th></tr>{}</table>".format(
        "".join(f"<tr><td>Plan {n}</td><td>£{n}0 per month</td></tr>" for n in (8, 9))
    )
    routes = demo_routes() | {
        "/robots.txt": text("User-agent: *\nDisallow: /private/"),
        "/members": Reply("Log in", 401),
        "/app": '<div id="app"></div><script src="/app.js"></script>',
        "/offer": page("Offer", offer.replace("Plan 8", "Family")),
    }
    anchors = "".join(f'<a href="{link}">More</a>' for link in links)
    routes["/"].body = routes["/"].body.replace(b"</nav>", f"{anchors}</nav>".encode(), 1)
    user, site = User(tmp_path_factory.mktemp("demo")), Site(routes)
    user.crawl(site.url(), "--render", "never")
    site.stop()
    return user.kb


@pytest.fixture
def visit(tab, opened):
    """Serves a knowledge base, and gives a tab on it, with its `home` and `index`."""
    with ExitStack() as servers:

        def start(folder, view="ask", token=None, **options):
            tab.index = opened(folder, **options)
            tab.home = servers.enter_context(running(create_app(tab.index, token)))
            tab.goto(f"{tab.home}#/{view}")
            return tab

        yield start


def copy_of(tab):
    """Opens the tab's address in another tab, as a copied link does."""
    other = tab.context.new_page()
    other.goto(tab.url)
    expect(other.locator("h1")).to_be_visible()
    tab.bring_to_front()
    return other


def test_an_answer_leads_to_its_place_on_the_page_and_back(visit, demo):
    tab = visit(demo)
    ask(tab, "How long does a full charge take from an ordinary socket?")
    source = tab.locator(".source").first
    expect(source).to_contain_text("four and a half hours")
    expect(source.locator("h3").first).to_contain_text("Charging and caring for the battery")
    expect(source).to_contain_text("Fetched")
    assert "/help/battery.html" in source.locator("a.outside").get_attribute("href")
    source.get_by_text("Show in context").click()
    expect(tab.locator(".chunk:focus .quoted").first).to_contain_text("four and a half hours")
    assert tab.locator(".chunk").count() > 1
    expect(copy_of(tab).locator(".quoted").first).to_contain_text("four and a half hours")
    tab.go_back()
    expect(source).to_contain_text("four and a half hours")
    tab.reload()
    expect(source).to_contain_text("four and a half hours")
    assert tab.requests.count(f"{tab.home}api/ask") == 1
    go(tab, "search?q=twenty bikes twelve households")
    expect(source).to_contain_text("Published 6 Apr 2021")


def test_facts_urls_and_sizes_can_be_looked_into(visit, demo):
    tab = visit(demo, "company")
    tab.locator("tr", has_text="Head Mechanic").first.get_by_role("button").click()
    for shown in (tab, copy_of(tab)):
        expect(shown.locator(".document .evidence:visible")).to_contain_text("/team.html")
    tab.locator(".document .evidence:visible").get_by_text("Stored page").click()
    expect(tab.locator("[data-target]")).to_be_in_viewport()
    expect(tab.locator(".quoted", has_text="Dacre Okonwell").first).to_be_in_viewport()
    tab.go_back()
    expect(tab.locator(".document q:visible").first).to_contain_text("Dacre Okonwell")
    expect(tab.locator(".document .evidence:visible")).to_be_in_viewport()

    go(tab, "urls")
    tab.keyboard.press("/")
    tab.keyboard.type("checklist")
    expect(tab.locator(".fate")).to_have_count(1)
    expect(tab.locator(".fate")).to_contain_text("the setting “documents”")

    go(tab, "chunks")
    expect(tab.locator(".band")).to_contain_text("350 to 750")
    bar = tab.locator(".bar").last
    bar.press("Enter")
    expect(tab.locator(".rows li")).to_have_count(int(bar.text_content()))
    tab.reload()
    expect(bar).to_have_attribute("aria-pressed", "true")
    expect(tab.locator(".rows li")).to_have_count(int(bar.text_content()))

    go(tab, "api?open=search&open=ask")
    for stated in ("q required", "at least 1", "question required", "503", "404", "413"):
        expect(tab.locator(".rows")).to_contain_text(stated)

    tab.set_viewport_size({"width": 360, "height": 700})
    for view in [*VIEWS, "page?url=/help/error-codes"]:
        go(tab, view)
        assert tab.evaluate("document.documentElement.scrollWidth") <= 360, view
        expect(tab.get_by_role("alert")).to_have_count(0)
    assert all(url.startswith(tab.home) for url in tab.requests)


def test_the_document_can_be_linked_and_says_what_it_left_out(visit, demo):
    tab = visit(demo, "company")
    tab.set_viewport_size({"width": 360, "height": 700})
    tab.get_by_label("Contents").get_by_text("FAQs").click()
    assert "section=faqs" in tab.url
    expect(copy_of(tab).get_by_role("heading", name="FAQs")).to_be_in_viewport()
    buttons = tab.locator(".cite").evaluate_all(
        "all => all.map(b => [b.ariaLabel, b.offsetHeight])"
    )
    assert len({name for name, _ in buttons}) == len(buttons) > 20
    assert min(height for _, height in buttons) >= 24
    table = tab.locator("table", has_text="Head Mechanic")
    expect(table.locator("th").last).to_have_text("Source")
    expect(table.locator("td.cited").first).to_have_text(re.compile(r"^(\d sources|source)$"))

    left_out = tab.locator(".dropped li", has_text="£80")
    for stated in ("Family", "follows the pricing page", "It says “£119 per month”", "/offer"):
        expect(left_out).to_contain_text(stated)
    left_out.locator("b").click()
    expect(copy_of(tab).locator(".dropped li", has_text="£80")).to_be_in_viewport()


def test_any_spelling_of_an_address_is_found_and_each_reason_has_a_remedy(visit, demo):
    tab = visit(demo, "api")
    host = tab.request.get(f"{tab.home}api/status").json()["source"].split("/")[2]
    for typed in (f"https://www.{host}/offer/?utm_source=x#top", f"{host}/offer/", "/offer#top"):
        for view in ("urls", "pages"):
            go(tab, view)
            tab.get_by_role("searchbox").fill(typed)
            expect(tab.locator(".rows li")).to_have_text([re.compile("/offer")])
    remedies = {
        "/private/plans": "Allow: /",
        "/members": "cookies",
        "/login": "“priority”",
        "/app": "JavaScript",
    }
    for path, remedy in remedies.items():
        go(tab, f"urls?q={path}")
        expect(tab.locator(".fate").first).to_contain_text(remedy)
        expect(tab.locator(".remedy").first).to_be_visible()


def test_a_quote_marks_its_own_row_or_short_line(visit, tmp_path):
    rows = "".join(f"| Loaf {n} | £{n} |\n" for n in range(60))
    table = f"# Prices\n\n| Name of the loaf | Price of the loaf |\n| --- | --- |\n{rows}"
    shop = "# Shop\n\nParking is hard to find.\n\n- Parking\n- Wi-Fi"
    tab = visit(publish(tmp_path, {"/prices": table, "/shop": shop}))
    with Store.open(tmp_path) as store:
        chunks = list(current(store).chunks())
    for quote, marked in (("| Loaf 58 | £58 |", "Loaf 58 £58"), ("- Parking", "Parking")):
        (chunk,) = (chunk for chunk in chunks if quote in chunk.text)
        cited = replace(HOURS, source=chunk.source, id=chunk.id, quote=quote)
        answer = Answer(answered=True, answer=quote, citations=[cited])
        tab.index.kb.ask = lambda *_, answer=answer, **__: answer
        go(tab, "ask")
        ask(tab, marked)
        tab.get_by_text("Show in context").click()
        expect(tab.locator(".quoted")).to_have_text([marked])
        expect(tab.locator(".quoted")).to_be_in_viewport()


def test_site_text_stays_text(visit, tmp_path):
    markup = "<img src=x onerror=alert(1)><script>alert(2)</script>"
    odd = f"# {markup}\n\nDelivery {markup} ![a](/a.png) [b](javascript:alert(3))"
    publish(tmp_path, PAGES | {"/odd": "# Odd\n\nPlain."})
    tab = visit(publish(tmp_path, {"/odd": odd}, document=odd))
    for view in ["search?q=delivery", "company", "pages", "chunks", "versions", "page?url=/odd"]:
        go(tab, view)
        expect(tab.locator("main")).to_contain_text(markup)
        assert tab.locator("main :is(img, script, [href^=javascript])").count() == 0
    assert all(url.startswith(tab.home) for url in tab.requests)


def test_each_kind_of_answer_is_shown_and_a_follow_up_has_the_history(visit, tmp_path):
    tab = visit(publish(tmp_path))
    phone = Contact(kind="phone", value="020 7946 0999", link="tel:+442079460999")
    answers = {
        "Open on Monday?": Answer(
            answered=True, answer="**No** [1] [9].", citations=[HOURS], model="small"
        ),
        "And at Easter?": Answer(
            answered=False,
            answer="I found no answer on the site.",
            related=[replace(HOURS, quote="Closed at Christmas.")],
            contacts=[phone],
            notice="The model failed.",
        ),
        "Thanks": Answer(answered=True, answer="You are welcome.", kind="thanks"),
    }
    histories = []

    def answer(question, history, **_):
        histories.append([turn["content"] for turn in history])
        return answers[question]

    tab.index.kb.ask = answer
    ask(tab, "Open on Monday?")
    expect(tab.locator(".answer")).to_have_text("No 1 [9].")
    tab.get_by_role("button", name="Source 1").click()
    expect(tab.locator(".source")).to_be_focused()
    for question in ("And at Easter?", "Thanks"):
        tab.get_by_label("Ask a follow-up").fill(question)
        tab.keyboard.press("Enter")
    expect(tab.locator(".answer").last).to_have_text("You are welcome.")
    tab.reload()
    for stated in ("found no answer", "Closed at Christmas", "The model failed", "not searched"):
        expect(tab.locator("main")).to_contain_text(stated)
    expect(tab.get_by_role("link", name=phone.value)).to_have_attribute("href", phone.link)
    assert [len(history) for history in histories] == [0, 2, 4]
    assert histories[1] == ["Open on Monday?", "**No** [1] [9]."]


def test_a_question_is_asked_once_and_the_latest_is_shown(visit, tmp_path):
    tab = visit(publish(tmp_path))
    asked, late = [], threading.Event()

    def answer(question, *_, **__):
        asked.append(question)
        late.wait(60 * (question == "Slow"))
        return Answer(answered=False, answer=f"Reply to {question}")

    tab.index.kb.ask = answer
    ask(tab, "Slow")
    tab.keyboard.press("Enter")
    ask(tab, "Quick")
    expect(tab.locator(".declined .prose")).to_have_text("Reply to Quick")
    with tab.expect_response("**/api/ask"):
        late.set()
    tab.wait_for_function("() => sessionStorage.answers.includes('Reply to Slow')")
    expect(tab.locator(".declined .prose")).to_have_text("Reply to Quick")
    tab.keyboard.press("Enter")
    tab.go_back()
    expect(tab.locator(".declined .prose")).to_have_text("Reply to Slow")
    assert sorted(asked) == ["Quick", "Slow"]


def test_another_website_cannot_call_the_model(visit, serve, tmp_path):
    tab = visit(publish(tmp_path))
    asked = []
    quoted = Answer(answered=True, answer="Closed.", citations=[HOURS])
    tab.index.kb.ask = lambda *_, use_model, **__: asked.append(use_model) or quoted
    tab.goto(serve({"/": "<p>Elsewhere</p>"}).url())
    send = """url => fetch(url, {method: "POST", mode: "no-cors",
        body: new Blob(['{"question": "cake"}'])}).catch(() => null)"""
    tab.evaluate(send, f"{tab.home}api/ask")
    go(tab, "ask?q=cake")
    expect(tab.get_by_label("Ask a question")).to_have_value("cake")
    expect(tab.locator(".source")).to_contain_text("Closed.")
    assert asked == [False]
    with tab.expect_response("**/api/ask"):
        tab.get_by_role("button", name="Ask", exact=True).click()
    assert asked == [False, True]


def test_a_question_waits_for_the_index_in_plain_sight(slow_model, visit, tmp_path):
    tab = visit(publish(tmp_path, many_pages()), env=slow_model.env)
    ask(tab, "Delivery costs and is free for orders over?")
    expect(tab.locator("#banner")).to_contain_text("32 of")
    expect(tab.locator(".loading")).to_contain_text("Waiting for the search index")
    slow_model.go.set()
    expect(tab.locator(".source").first).to_contain_text("£4.50")
    go(tab, "pages")
    tab.get_by_role("button", name="Show more").click()
    expect(tab.locator(".more")).to_contain_text("100 of 156 pages")
    tab.reload()
    expect(tab.locator(".more")).to_contain_text("100 of 156 pages")
    publish(tmp_path, many_pages() | {"/a": "# Apples\n\nWe have apples."})
    tab.get_by_role("button", name="Show more").click()
    expect(tab.locator(".more")).to_contain_text("150 of 157 pages")
    expect(tab.locator(".rows li").first).to_contain_text("Apples")


def test_the_page_follows_the_knowledge_base_from_nothing_to_a_diff(visit, tmp_path):
    Store.create(tmp_path).close()
    tab = visit(tmp_path, "versions")
    expect(tab.locator("h1")).to_have_text("Nothing is published yet")
    publish(tmp_path)
    look_again(tab)
    expect(tab.locator(".empty")).to_contain_text("Nothing to compare yet")
    publish(tmp_path, PAGES | {"/hours": PAGES["/hours"].replace("7:00", "8:30")})
    look_again(tab)
    tab.get_by_role("button", name="Show it").click()
    expect(tab.locator("del mark")).to_have_text("7:00")
    expect(tab.locator("ins mark")).to_have_text("8:30")
    tab.context.set_offline(True)
    tab.get_by_role("link", name="Pages").click()
    expect(tab.locator("main [role=alert]")).to_contain_text("does not answer")
    tab.context.set_offline(False)
    tab.get_by_role("button", name="Try again").click()
    expect(tab.locator(".rows li")).to_have_count(6)


def test_versions_mark_the_changed_words_and_follow_rollbacks(visit, tmp_path):
    before = f"We open at 7:00. {prose(1, 50)} Bread costs £3 and cake £4."
    after = before.replace("7:00", "8:00").replace("£3", "£5").replace("£4", "£6")
    edited = {"/shop": f"# Shop\n\n{prose(2)}\n\n{after}"}
    for pages in ({"/shop": f"# Shop\n\n{before}"}, edited, edited | {"/new": "# New\n\nBuns."}):
        publish(tmp_path, many_pages() | pages)
    tab = visit(tmp_path, "versions")
    tab.locator("summary", has_text="/new").click()
    expect(tab.locator("ins").last).to_have_text("Buns.")
    tab.reload()
    tab.get_by_text("Stored page").click()
    expect(tab.locator("h1")).to_have_text("New")

    go(tab, "pages")
    tab.locator(".rows li").last.scroll_into_view_if_needed()
    with Store.open(tmp_path) as store:
        roll_back(store)
        roll_back(store)
    look_again(tab)
    expect(tab.get_by_text("A rollback has published version 1").first).to_be_in_viewport()
    go(tab, "versions")
    expect(tab.get_by_label("Changes from")).to_have_value("2")
    expect(tab.locator("del mark")).to_have_text(["8:00.", "£5", "£6."])
    expect(tab.locator("ins mark")).to_have_text(["7:00.", "£3", "£4."])


def test_the_token_is_typed_or_comes_with_the_link(visit, tmp_path):
    tab = visit(publish(tmp_path), token="the+right/token/1234==")
    tab.get_by_label("Token").fill("a-guess")
    tab.keyboard.press("Enter")
    expect(tab.get_by_role("alert")).to_contain_text("not the right one")
    tab.goto(f"{tab.home}#token=the+right/token/1234==")
    expect(tab.locator("h1")).to_have_text("Bakery")
    assert "token" not in tab.url


def test_the_theme_follows_the_system_until_one_is_chosen(visit, tmp_path):
    tab = visit(publish(tmp_path))
    tab.emulate_media(color_scheme="dark")
    expect(tab.locator("body")).to_have_css("background-color", "rgb(17, 21, 20)")
    tab.get_by_label("Switch between light and dark").click()
    tab.reload()
    expect(tab.locator("body")).to_have_css("background-color", "rgb(247, 247, 244)")
