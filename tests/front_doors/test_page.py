"""The page in Chromium. Any error in its console, such as a broken policy, fails the test."""

import shutil
import socket
import threading

import pytest
import uvicorn
from playwright.sync_api import expect, sync_playwright

from kbcrawler.api import Answer, Citation
from kbcrawler.store.database import Store
from kbcrawler.web.app import create_app
from tests.front_doors.doors import demo_routes, many_pages
from tests.processes import require
from tests.retrieval.bakery import PAGES, SITE, publish
from tests.sites import Site, User

VIEWS = ["ask", "search?q=delivery", "company", "pages", "chunks", "urls", "versions", "api"]
expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def browser():
    require(chromium := shutil.which("chromium"), "Chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    user, site = User(tmp_path_factory.mktemp("demo")), Site(demo_routes())
    user.crawl(site.url())
    site.stop()
    return user.kb


@pytest.fixture
def visit(browser, opened):
    """Serves a knowledge base, and gives a tab on it, with `home` and its `requests`."""
    tab, servers, errors = browser.new_page(), [], []
    tab.requests = []
    tab.on("request", lambda request: tab.requests.append(request.url))
    tab.on("pageerror", lambda error: errors.append(str(error)))
    tab.on("console", lambda line: line.type == "error" and errors.append(line.text))

    def start(folder, view="ask", token=None, **options):
        tab.index = opened(folder, **options)
        listener = socket.create_server(("127.0.0.1", 0))
        tab.home = f"http://127.0.0.1:{listener.getsockname()[1]}/"
        config = uvicorn.Config(create_app(tab.index, token), log_config=None, ws="none")
        tab.server = uvicorn.Server(config)
        servers.append(threading.Thread(target=tab.server.run, args=([listener],), daemon=True))
        servers[-1].start()
        tab.goto(f"{tab.home}#/{view}")
        return tab

    yield start
    tab.close()
    tab.server.should_exit = True
    servers[-1].join()
    assert not [error for error in errors if not error.startswith("Failed to load")]


def go(tab, view):
    tab.goto(f"{tab.home}#/{view}")
    name = "pages" if view.startswith("page") else view.partition("?")[0]
    expect(tab.locator("nav [aria-current]")).to_have_attribute("href", f"#/{name}")
    expect(tab.locator("h1")).to_be_visible()
    expect(tab.locator("[aria-busy]")).to_have_count(0)


def ask(tab, question):
    expect(tab.get_by_label("Ask a question")).to_be_focused()
    tab.keyboard.type(question)
    tab.keyboard.press("Enter")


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
    tab.go_back()
    expect(source).to_contain_text("four and a half hours")
    assert tab.requests.count(f"{tab.home}api/ask") == 1
    go(tab, "search?q=twenty bikes twelve households")
    expect(source).to_contain_text("Published 6 Apr 2021")


def test_facts_urls_and_sizes_can_be_looked_into(visit, demo):
    tab = visit(demo, "company")
    tab.locator("tr", has_text="Head Mechanic").first.get_by_role("button").click()
    expect(tab.locator(".evidence:visible")).to_contain_text("/team.html")
    expect(tab.locator(".evidence:visible q").first).to_contain_text("Dacre Okonwell")

    go(tab, "urls")
    tab.keyboard.press("/")
    tab.keyboard.type("checklist")
    expect(tab.locator(".fate")).to_have_count(1)
    expect(tab.locator(".fate")).to_contain_text("only with --documents")

    go(tab, "chunks")
    expect(tab.locator(".band")).to_contain_text("350 to 750")
    bar = tab.locator(".bar").last
    bar.press("Enter")
    expect(tab.locator(".rows li")).to_have_count(int(bar.text_content()))

    tab.set_viewport_size({"width": 360, "height": 700})
    for view in [*VIEWS, "page?url=/help/error-codes"]:
        go(tab, view)
        assert tab.evaluate("document.documentElement.scrollWidth") <= 360, view
        expect(tab.get_by_role("alert")).to_have_count(0)
    assert all(url.startswith(tab.home) for url in tab.requests)


def test_site_text_stays_text(visit, tmp_path):
    markup = "<img src=x onerror=alert(1)><script>alert(2)</script>"
    text = f"# {markup}\n\nDelivery {markup} ![a](/a.png) [b](javascript:alert(3))"
    publish(tmp_path, PAGES | {"/odd": "# Odd\n\nPlain."})
    tab = visit(publish(tmp_path, {"/odd": text}, document=text))
    for view in ["search?q=delivery", "company", "pages", "chunks", "versions", "page?url=/odd"]:
        go(tab, view)
        expect(tab.locator("main")).to_contain_text(markup)
        assert tab.locator("main :is(img, script, [href^=javascript])").count() == 0
    assert all(url.startswith(tab.home) for url in tab.requests)


def test_a_models_answer_points_to_its_sources_and_a_refusal_is_plain(visit, tmp_path):
    tab = visit(publish(tmp_path))
    cited = Citation(source=f"{SITE}/hours", path="Hours", quote="Closed.", fetched="2026-03-02")
    written = Answer(answered=True, answer="**No** [1] [9].", citations=[cited], model="small")
    answers = [Answer(answered=False, answer="The site does not say."), written]
    tab.index.kb.ask = lambda *_, **__: answers.pop()
    ask(tab, "Open on Monday?")
    expect(tab.locator(".answer")).to_have_text("No 1 [9].")
    tab.get_by_role("button", name="Source 1").click()
    expect(tab.locator(".source")).to_be_focused()
    tab.get_by_role("button", name="Ask").click()
    expect(tab.locator(".empty")).to_contain_text("The site does not say.")


def test_another_website_cannot_ask(visit, serve, tmp_path):
    tab = visit(publish(tmp_path))
    asked = []
    tab.index.kb.ask = lambda question, *_, **__: asked.append(question)
    tab.goto(serve({"/": "<p>Elsewhere</p>"}).url())
    send = """url => fetch(url, {method: "POST", mode: "no-cors",
        body: new Blob(['{"question": "cake"}'])}).catch(() => null)"""
    tab.evaluate(send, f"{tab.home}api/ask")
    go(tab, "ask?q=cake")
    expect(tab.get_by_label("Ask a question")).to_have_value("cake")
    assert tab.requests.count(f"{tab.home}api/ask") == 1
    assert not asked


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


def test_the_page_follows_the_knowledge_base_from_nothing_to_a_diff(visit, tmp_path):
    def look_again():
        tab.evaluate("document.dispatchEvent(new Event('visibilitychange'))")

    Store.create(tmp_path).close()
    tab = visit(tmp_path, "versions")
    expect(tab.locator("h1")).to_have_text("Nothing is published yet")
    publish(tmp_path)
    look_again()
    expect(tab.locator(".empty")).to_contain_text("Nothing to compare yet")
    publish(tmp_path, PAGES | {"/hours": PAGES["/hours"].replace("7:00", "8:30")})
    look_again()
    tab.get_by_role("button", name="Show it").click()
    expect(tab.locator("del mark")).to_have_text("7:00")
    expect(tab.locator("ins mark")).to_have_text("8:30")
    tab.context.set_offline(True)
    tab.get_by_role("link", name="Pages").click()
    expect(tab.locator("main [role=alert]")).to_contain_text("does not answer")
    tab.context.set_offline(False)
    tab.get_by_role("button", name="Try again").click()
    expect(tab.locator(".rows li")).to_have_count(6)


def test_the_token_is_typed_or_comes_with_the_link(visit, tmp_path):
    tab = visit(publish(tmp_path), token="the-right-token-1234")
    tab.get_by_label("Token").fill("a-guess")
    tab.keyboard.press("Enter")
    expect(tab.get_by_role("alert")).to_contain_text("not the right one")
    tab.goto(f"{tab.home}#token=the-right-token-1234")
    expect(tab.locator("h1")).to_have_text("Ask Bakery")
    assert "token" not in tab.url


def test_the_theme_follows_the_system_until_one_is_chosen(visit, tmp_path):
    tab = visit(publish(tmp_path))
    tab.emulate_media(color_scheme="dark")
    expect(tab.locator("body")).to_have_css("background-color", "rgb(17, 21, 20)")
    tab.get_by_label("Switch between light and dark").click()
    tab.reload()
    expect(tab.locator("body")).to_have_css("background-color", "rgb(247, 247, 244)")
