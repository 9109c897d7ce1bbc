"""The chat widget in Chromium, on the demo site, with the bot on another origin.

Pages have the strictest policy that the docs allow, and a script error or a breach fails the test.
"""

import gzip
import json
import re
import shutil
from dataclasses import replace
from types import SimpleNamespace

import pytest
from playwright.sync_api import expect, sync_playwright

from kbcrawler.bot.profile import Profile
from kbcrawler.bot.replies import link_to_quote, sanitize_markdown
from kbcrawler.bot.widget import all_texts, script_tag, texts
from kbcrawler.config.bot import BotSettings
from kbcrawler.html.extraction import extract_page
from kbcrawler.store.conversations import ConversationLog
from kbcrawler.text.lexicon import languages
from tests.bot.bots import running
from tests.processes import require
from tests.sites import ROOT, Reply, Site, User, page, prose
from tests.web.servers import demo_routes

POLICY = (
    "default-src 'none'; script-src {bot}; connect-src {bot}; style-src 'self'; "
    "form-action 'none'; require-trusted-types-for 'script'; trusted-types 'none'"
)
PHONE = {"viewport": {"width": 360, "height": 700}, "is_mobile": True, "has_touch": True}
ANY_ORIGIN = {"Access-Control-Allow-Origin": "*"}
SOURCE = {"title": "Terms", "path": "Terms > Fees", "quote": "", "url": "https://a.example/terms"}
LABELS = texts("en")
expect.set_options(timeout=60_000)


@pytest.fixture(scope="module")
def browser():
    # The headless shell opens a page for half the work.
    chromium = shutil.which("chromium-headless-shell") or shutil.which("chromium")
    require(chromium, "Chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=["--disable-gpu"])


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    """The demo site with the script tag on each page, and its bot with the default models."""
    user, site = User(tmp_path_factory.mktemp("widget")), Site(demo_routes())
    user.crawl(site.url())
    options = ["--id", "demo", "--messages-per-minute", 1000]
    with running(user.folder, user.kb, *options, env={"KB_EMBEDDING_MODEL": ""}) as bot:
        tag = script_tag(bot.url, "demo")
        for reply in site.routes.values():
            reply.body = reply.body.replace(b"</body>", f"{tag}</body>".encode())
            reply.headers["Content-Security-Policy"] = POLICY.format(bot=bot.url)
        site.routes["/style.css"] = Reply(
            (ROOT / "examples/demo-site/style.css").read_bytes(), type="text/css"
        )
        yield SimpleNamespace(user=user, site=site, bot=bot, tag=tag)
    site.stop()


@pytest.fixture
def visit(browser, demo):
    """Opens a page of the site, or one made of `html`, for a new visitor."""
    contexts, errors = [], []

    def start(path="/", *, html=None, opened=True, before="", **options):
        contexts.append(browser.new_context(reduced_motion="reduce", **options))
        tab = contexts[-1].new_page()
        tab.on("pageerror", lambda error: errors.append(str(error)))
        tab.on("console", lambda line: line.type == "error" and errors.append(line.text))
        if before:
            tab.add_init_script(before)
        if html:
            demo.site.routes[path := "/made"] = html
        tab.goto(demo.site.url(path) if path.startswith("/") else path)
        if opened:
            tab.locator(".launcher").click()
        return tab

    yield start
    for context in contexts:
        context.close()
    assert not [e for e in errors if not e.startswith("Failed to load") and "favicon" not in e]


def field(tab):
    return tab.locator(".composer textarea")


def ask(tab, question):
    """Ask, and return the reply."""
    turns = tab.locator(".turn")
    expect(turns.first).to_be_attached()  # the greeting, which would pass for the reply
    count = turns.count()
    field(tab).fill(question)
    field(tab).press("Enter")
    expect(turns).to_have_count(count + 1)
    return turns.nth(count)


def script_reply(tab, text="Yes.", **fields):
    """Answer in the bot's place. Returns the list that gets each request's body."""
    reply = {"id": "1", "text": text, "answered": True, "kind": "question", "language": "en"}
    reply |= {"citations": [], "related": [], "contacts": [], "notice": None} | fields
    requests = []

    def answer(route):
        requests.append(json.loads(route.request.post_data))
        route.fulfill(json={"kbcrawler": reply}, headers=ANY_ORIGIN)

    tab.route("**/chat/completions", answer)
    return requests


def test_a_visitor_asks_follows_up_opens_a_source_leaves_a_message_and_sees_a_refresh(visit, demo):
    tab = visit(viewport={"width": 1000, "height": 500})
    expect(tab.get_by_role("dialog", name="Fernhollow Cycles")).to_contain_text("Hello!")
    tab.get_by_role("button", name="What happens if my bike is stolen?").click()
    expect(tab.locator(".turn").nth(1)).to_contain_text("£150")

    expect(ask(tab, "How much is the Family plan?")).to_contain_text("£119")
    reply = ask(tab, "And the Business plan?")
    expect(reply).to_contain_text("£169")
    with tab.expect_response("**/feedback"):
        reply.get_by_role("button", name="Helpful", exact=True).click()

    reply = ask(tab, "Do charities get a discount?")
    expect(reply).to_contain_text("20% off")
    with tab.context.expect_page() as opened:
        reply.get_by_role("link", name="Pricing").first.click()
    source = opened.value
    expect(source.locator("main").get_by_text("Registered charities")).to_be_in_viewport()
    expect(source.locator("h1")).not_to_be_in_viewport()
    source.close()

    tab.get_by_role("link", name="About").click()
    expect(tab.locator(".turn")).to_have_count(5)
    reply = ask(tab, "Do you sell kayaks?")
    expect(reply).to_contain_text("found no answer")
    expect(reply.locator("a[href='mailto:hello@fernhollow.example']")).to_be_visible()
    reply.get_by_role("button", name="Leave a message").click()
    tab.get_by_label("Name").fill("Ada")
    tab.get_by_label("Email or phone").fill("ada@visitor.example")
    tab.get_by_role("button", name="Send message").click()
    expect(tab.get_by_role("log")).to_contain_text("Your message was sent")
    log = ConversationLog(demo.user.kb)
    (message,) = log.messages()
    assert (message.name, message.contact) == ("Ada", "ada@visitor.example")
    assert message.text == "Do you sell kayaks?"
    marks = [exchange.helpful for exchange in log.conversation(message.conversation).exchanges]
    assert marks == [None, None, True, None, None]

    pricing = demo.site.routes["/pricing.html"]
    pricing.body = pricing.body.replace(b"119", b"129")
    demo.user.crawl(demo.site.url())
    reply = ask(tab, "How much is the Family plan?")
    expect(reply).to_contain_text("£129")
    expect(reply).not_to_contain_text("£119")
    assert tab.context.cookies() == []
    assert "ada@" not in tab.evaluate("JSON.stringify([localStorage, sessionStorage])")


def test_all_that_a_page_loads_is_under_20_kb_and_from_the_bot(visit, demo):
    tab = visit(opened=False)
    expect(tab.locator(".launcher")).to_be_visible()
    loaded = tab.evaluate("performance.getEntriesByType('resource').map((entry) => entry.name)")
    foreign = [url for url in loaded if not url.startswith(demo.site.origin)]
    assert len(foreign) == 3 and all(url.startswith(demo.bot.url) for url in foreign)
    assert sum(len(gzip.compress(demo.bot.http.get(url).content)) for url in foreign) < 20_000
    # Nothing is stored for a visitor who does not open the chat.
    assert tab.evaluate("localStorage.length + sessionStorage.length") == 0


def test_it_works_by_keyboard_and_leaves_an_input_method_its_keys(visit, demo):
    tab = visit(html=page("Shop", "<p>Bikes</p>" + demo.tag + demo.tag), opened=False)
    requests = script_reply(tab)
    tab.evaluate("window.keys = 0; addEventListener('keydown', () => keys++)")
    launcher = tab.get_by_role("button", name=LABELS["open"])
    expect(launcher).to_have_attribute("aria-expanded", "false")
    tab.keyboard.press("Tab")
    tab.keyboard.press("Enter")
    expect(field(tab)).to_be_focused()

    session = tab.context.new_cdp_session(tab)
    session.send(
        "Input.imeSetComposition", {"text": "りょうきん", "selectionStart": 5, "selectionEnd": 5}
    )
    for key, code in (("Enter", 13), ("Escape", 27)):
        event = {"type": "rawKeyDown", "key": key, "windowsVirtualKeyCode": code}
        session.send("Input.dispatchKeyEvent", event)
    session.send("Input.insertText", {"text": "料金"})
    field(tab).dispatch_event("keydown", {"key": "Enter", "keyCode": 229})  # as Safari does
    tab.keyboard.press("Shift+Enter")
    tab.keyboard.type("ok")
    tab.keyboard.press("Enter")
    expect(tab.get_by_role("log")).to_contain_text("Yes.")
    assert [request["messages"] for request in requests] == [
        [{"role": "user", "content": "料金\nok"}]
    ]
    expect(field(tab)).to_be_focused()

    tab.get_by_role("button", name="Leave a message").click()
    expect(tab.get_by_label("Name")).to_be_focused()
    tab.keyboard.press("Escape")
    expect(field(tab)).to_be_focused()
    tab.keyboard.press("Escape")
    expect(tab.get_by_role("dialog")).to_be_hidden()
    expect(launcher).to_be_focused()
    assert tab.evaluate("keys") == 1


def test_the_conversation_and_the_draft_last_until_a_restart_or_a_pause(visit):
    tab = visit()
    requests = script_reply(tab)
    ask(tab, "One?")
    field(tab).fill("Half a tho")
    tab.reload()
    expect(field(tab)).to_have_value("Half a tho")
    expect(field(tab)).not_to_be_focused()
    ask(tab, "Two?")
    assert [turn["content"] for turn in requests[1]["messages"]] == ["One?", "Yes.", "Two?"]

    tab.evaluate("document.body.replaceWith(document.createElement('body'))")
    tab.get_by_role("button", name=LABELS["restart"]).click()
    ask(tab, "Three?")
    assert len(requests[2]["messages"]) == 1
    assert requests[0]["conversation"] == requests[1]["conversation"] != requests[2]["conversation"]

    tab.add_init_script("const now = Date.now; Date.now = () => now() + 5 * 3600e3")
    tab.reload()
    expect(tab.locator(".turn")).to_have_count(1)
    assert tab.evaluate("localStorage.length") == 0


def test_a_failure_is_explained_and_keeps_the_text_even_with_no_storage(visit):
    blocked = """for (const name of ["localStorage", "sessionStorage"])
        Object.defineProperty(window, name, { get() { throw new DOMException("Denied"); } });"""
    tab = visit(before=blocked)
    field(tab).fill("Is it insured?")
    failures = {
        "too_fast": (429, "rate_limit_exceeded"),
        "busy": (503, "overloaded"),
        "unavailable": (403, "origin_not_allowed"),
        "offline": None,
    }
    failure = []

    def fail(route):
        if failure[-1] is None:
            return route.abort()
        status, code = failure[-1]
        return route.fulfill(status=status, json={"error": {"code": code}}, headers=ANY_ORIGIN)

    tab.route(re.compile("/v1/(chat|messages)"), fail)
    for label, how in failures.items():
        failure.append(how)
        field(tab).press("Enter")
        expect(tab.get_by_role("alert")).to_contain_text(LABELS[label])
        expect(field(tab)).to_have_value("Is it insured?")
    expect(tab.get_by_role("alert").get_by_role("link", name="hello@")).to_be_visible()

    tab.get_by_role("button", name="Leave a message").click()
    tab.get_by_label("Email or phone").fill("0117 000")
    tab.get_by_label("Message", exact=True).fill("Call me")
    tab.get_by_role("button", name="Send message").click()
    expect(tab.get_by_role("alert")).to_contain_text(LABELS["offline"])
    expect(tab.get_by_label("Message", exact=True)).to_have_value("Call me")
    tab.get_by_role("button", name="Back").click()

    requests = script_reply(tab)
    tab.get_by_role("button", name="Try again").click()
    expect(tab.locator(".turn")).to_have_count(2)
    assert requests[0]["messages"] == [{"role": "user", "content": "Is it insured?"}]
    expect(field(tab)).to_have_value("")


def test_a_page_of_another_origin_gets_no_widget_and_its_owner_is_told_why(browser, demo, serve):
    other, tab = serve({"/": page("Other", demo.tag)}), browser.new_page()
    with tab.expect_console_message(lambda line: line.type == "warning") as warning:
        tab.goto(other.url())
    assert f"is {other.origin} one of its origins?" in warning.value.text
    assert tab.locator("kbcrawler-chat").count() == 0
    tab.close()


def shape(locator):
    """An element's content as HTML with no attributes."""
    return locator.evaluate("""(node) => [...node.children].slice(1).map((x) => x.outerHTML)
        .join("").replace(/<(\\w+) [^>]*>/g, "<$1>")""")


def test_markdown_is_shown_as_elements(visit):
    tab = visit()
    cases = {
        "**A *b* c** ~~£9~~ `*x*`": (
            "<p><strong>A <em>b</em> c</strong> <s>£9</s> <code>*x*</code></p>"
        ),
        r"2 * 3 * 4, \*no\*, a_b_c, [7] &lt;5": "<p>2 * 3 * 4, *no*, a_b_c, [7] &lt;5</p>",
        "> ## Fees\n> \n> One\\\n> two": "<blockquote><p>Fees</p><p>One\ntwo</p></blockquote>",
        "3. a\n   - b\n\n4. c": (
            "<ol><li><p>a</p><ul><li><p>b</p></li></ul></li><li><p>c</p></li></ol>"
        ),
        r"| a \| b | | c |": "<div><table><tr><td>a | b</td><td></td><td>c</td></tr></table></div>",
        "| A | B | C |\n|---|---|---|\n| 1 | 2 | 3 |": (
            "<div><table><tr><th>A</th><td>1</td></tr><tr><th>B</th><td>2</td></tr>"
            "<tr><th>C</th><td>3</td></tr></table></div>"
        ),
        "```sh\n> ls *a*\n```": "<pre>&gt; ls *a*</pre>",
        "|\n\n" + ">" * 3000: None,
    }
    for markdown, html in cases.items():
        script_reply(tab, markdown)
        shown = shape(ask(tab, "Show").locator(".bubble"))
        assert shown == html or html is None


def test_only_sources_and_contacts_become_links_and_nothing_becomes_html(visit):
    tab = visit()
    markup = '<img src=x onerror="alert(1)"> [pay](https://evil.example) https://evil.example'
    quote = sanitize_markdown(markup)
    text = f"{markup} [1] [2]\n\n> {quote} [1]\n\nWrite to hello@fernhollow.example."
    citations = [SOURCE, SOURCE | {"title": markup, "url": "javascript:alert(1)"}]
    script_reply(tab, text, citations=citations)
    reply = ask(tab, markup)
    expect(reply).to_contain_text(markup)
    expect(reply.locator("blockquote")).to_contain_text("[1]")
    links = reply.locator("a").evaluate_all("(links) => links.map((link) => link.href)")
    assert links == [SOURCE["url"], "mailto:hello@fernhollow.example", SOURCE["url"]]
    assert tab.locator("img").count() == 0

    script_reply(tab, "No idea.", answered=False, related=[SOURCE, SOURCE], notice="Limited.")
    reply = ask(tab, "Fees?")
    expect(reply.locator(".related")).to_have_text(f"{LABELS['related']}Terms › Fees")
    expect(reply.locator(".notice")).to_have_text(LABELS["notice"])


STYLES = """() => [...document.querySelector("kbcrawler-chat").shadowRoot.querySelectorAll("*")]
    .map((node) => {
        const { font, color, letterSpacing, textTransform, textAlign } = getComputedStyle(node);
        const box = node.getBoundingClientRect();
        return box.width ? [font, color, letterSpacing, textTransform, textAlign, box.toJSON()] : 0;
    })"""
HOSTILE = """<style>
    html { font-size: 40px; overflow: hidden } body { transform: scale(1); height: 300vh }
    *, ::before { font: 3em/3 serif !important; color: red !important; margin: 9px !important;
        letter-spacing: 4px !important; text-transform: uppercase !important; content: "x";
        text-align: right !important; direction: rtl !important; --chat-text: red !important }
    body > *, button, dialog { display: none !important }</style>"""


def test_the_page_s_styles_change_nothing(visit, demo):
    plain, hostile = (visit(html=page("Shop", demo.tag, head=head)) for head in ("", HOSTILE))
    assert plain.evaluate("document.styleSheets.length + document.adoptedStyleSheets.length") == 0
    for tab in (plain, hostile):
        tab.mouse.move(0, 0)
    assert hostile.evaluate(STYLES) == plain.evaluate(STYLES)


def test_a_page_can_place_theme_open_and_hide_it(visit, demo):
    tag = demo.tag.replace("async", "nonce=n data-theme=dark data-position=left data-language=de")
    style = "<style>kbcrawler-chat { --kbcrawler-bottom: 90px; --kbcrawler-side: 8px }</style>"
    policy = {"Content-Security-Policy": f"script-src 'nonce-n'; connect-src {demo.bot.url}"}
    tab = visit(html=Reply(page("Shop", tag, head=style), headers=policy), opened=False)
    box = tab.get_by_role("button", name=texts("de")["open"]).bounding_box()
    assert (box["x"], tab.viewport_size["height"] - box["y"] - box["height"]) == (8, 90)
    tab.locator("kbcrawler-chat").evaluate("(chat) => chat.open()")
    expect(tab.get_by_role("dialog")).to_have_css("color-scheme", "dark")
    tab.locator("kbcrawler-chat").evaluate("(chat) => (chat.close(), chat.hidden = true)")
    expect(tab.locator(".launcher")).to_be_hidden()


LEAST_CONTRAST = """(root) => {
    const level = (color) => color.match(/[\\d.]+/g).slice(0, 3).map((x) => x / 255)
        .map((x) => (x <= 0.04045 ? x / 12.92 : ((x + 0.055) / 1.055) ** 2.4))
        .reduce((sum, x, n) => sum + x * [0.2126, 0.7152, 0.0722][n], 0.05);
    const behind = (node) => {
        const color = getComputedStyle(node).backgroundColor;
        return color === "rgba(0, 0, 0, 0)" ? behind(node.parentElement) : color;
    };
    const texts = [...root.querySelectorAll("*")].filter((x) => x.firstChild?.data?.trim());
    return Math.min(...texts.map((node) => {
        const pair = [getComputedStyle(node).color, behind(node)].map(level);
        return Math.max(...pair) / Math.min(...pair);
    }));
}"""


def test_text_can_be_read_with_any_brand_colour(visit, demo):
    tab = visit()
    script_reply(tab, "Yes [1] [2] hello@fernhollow.example", citations=[SOURCE, SOURCE])
    ask(tab, "Fees?")
    site = demo.bot.http.get("/v1/sites/demo").json()
    tab.route("**/v1/sites/*", lambda route: route.fulfill(json=site, headers=ANY_ORIGIN))
    for site["color"] in ("#000000", "#777777", "#ffe97a", "#0000ff"):
        tab.reload()
        for scheme in ("light", "dark"):
            tab.emulate_media(color_scheme=scheme)
            expect(tab.locator(".root")).to_have_css("color-scheme", scheme)
            assert tab.locator(".root").evaluate(LEAST_CONTRAST) >= 4.5, site["color"]


def test_on_a_phone_it_fills_the_screen_above_the_keyboard_right_to_left(visit, demo):
    viewport = '<meta name="viewport" content="width=device-width">'
    tab = visit(html=page("Shop", demo.tag, head=viewport).replace('"en"', '"ar-EG"'), **PHONE)
    panel = tab.locator("dialog:modal")
    assert panel.bounding_box() == {"x": 0, "y": 0, "width": 360, "height": 700}
    expect(field(tab)).not_to_be_focused()
    expect(field(tab)).to_have_attribute("placeholder", texts("ar")["placeholder"])
    assert tab.locator(".send").bounding_box()["x"] < field(tab).bounding_box()["x"]
    assert field(tab).evaluate("(node) => parseFloat(getComputedStyle(node).fontSize)") >= 16

    # Chromium has no keyboard to show, so this is what a phone reports when it shows one.
    tab.evaluate("""Object.defineProperties(visualViewport, {
        height: { value: 380 }, offsetTop: { value: 40 } }).dispatchEvent(new Event("resize"))""")
    assert panel.bounding_box() == {"x": 0, "y": 40, "width": 360, "height": 380}
    box = field(tab).bounding_box()
    assert box["y"] + box["height"] < 420
    tab.reload()
    expect(tab.locator(".launcher")).to_have_attribute("aria-expanded", "false")


def test_every_language_has_every_text(demo):
    assert {*languages(), "ar", "he"} <= set(all_texts())
    for code, table in all_texts().items():
        fields = {name: re.findall(r"\{\w*\}", text) for name, text in table.items()}
        assert fields == {name: re.findall(r"\{\w*\}", text) for name, text in LABELS.items()}, code
    for asked, spoken in {
        "he": "he rtl",
        "pt_BR": "pt ltr",
        "": "en ltr",
        "../x": "en ltr",
    }.items():
        site = demo.bot.http.get("/v1/sites/demo", params={"language": asked}).json()
        assert f"{site['language']} {site['direction']}" == spoken


def test_a_theme_s_english_does_not_hide_the_site_s_language():
    german = Profile(("", 1, ""), BotSettings(), "Acme", "de", frozenset(), [], {}, [], False)
    assert [german.language_of_page(tag) for tag in ("en-US", "", "fr")] == ["de", "de", "fr"]
    assert replace(german, has_english=True).language_of_page("en-US") == "en"


def test_the_try_page_opens_the_chat_and_shows_the_tag(visit, demo):
    tab = visit(f"{demo.bot.url}/try/demo", opened=False)
    expect(tab.locator("#tag")).to_have_text(demo.tag)
    expect(ask(tab, "What is your phone number?").locator("a[href^='tel:']")).to_be_visible()


QUOTED = {
    "formatted": "<p>Pay <b>half</b> now, <a href='/terms'>the rest</a> on <em>delivery</em>.</p>",
    "punctuation": "<p>E-bikes, locks &amp; “extras” cost 5–10% more&nbsp;(it’s #1) - sorry.</p>",
    "broken": "<p>12 Fernhollow Wharf<br>Bristol BS1 9ZZ</p>",
    "listed": "<ul><li><strong>Ride.</strong> We collect it twice in each year.</li></ul>",
    "japanese": "<p>配送は平日の午前中に行います。送料は無料です。</p>",
    "closed": "<details><summary>Why?</summary><p>Because the belt never needs oil.</p></details>",
}


def test_a_source_scrolls_to_the_quoted_words(visit):
    gap = "<div style='height: 1500px'></div>"
    # The row's longest cell is in another row too, and its first is in the menu.
    rows = [
        ("Day", "£35", "Insurance and all repairs"),
        ("Family", "£119", "Insurance and all repairs"),
    ]
    table = "".join(
        f"<tr id={name} style='height: 1500px'><td>{name}</td><td>{price}</td><td>{has}</td></tr>"
        for name, price, has in rows
    )
    body = "".join(f"{gap}<div id={name}>{html}</div>" for name, html in QUOTED.items())
    html = page("Terms", f"{body}{gap}<table>{table}</table>{gap}", ["Family"])
    tab = visit(html=html, opened=False)
    url = tab.url
    quotes = {
        f"#{name}": extract_page(page("Terms", part), url).blocks[-1].markdown
        for name, part in QUOTED.items()
    }
    quotes["#Family"] = "| Family | £119 | Insurance and all repairs |"
    for place, quote in quotes.items():
        tab.goto("about:blank")
        tab.goto(link_to_quote(url, quote))
        expect(tab.locator(place), quote).to_be_in_viewport()


def test_a_rendered_crawl_neither_starts_nor_reads_the_widget(browser, demo, serve, user):
    # The site passes the bot's routes on, so the widget would work here and its calls are seen.
    def from_bot(hit):
        response = demo.bot.http.get(hit.path)
        return Reply(response.content, response.status_code, response.headers["content-type"])

    tag = '<script src="/widget.js" data-site="demo" data-open></script>'
    drawn = f"<p id=p></p><script>p.textContent = 'Drawn. {prose(1, 100)}'</script>"
    saved = "<template shadowrootmode=open><p>A saved reply of the bot.</p></template>"
    saved = f"<kbcrawler-chat>{saved}</kbcrawler-chat>"
    site = serve({"/": page("Shop", drawn + tag + saved), "*": from_bot})
    user.crawl(site.url(), "--render", "always")
    assert "Drawn." in user.text()
    assert not re.search("saved reply|Hello|stolen|Automatic", user.read("scraped_raw.txt"))
    assert not [path for path in site.requested() if path.startswith(("/v1/", "/widget.css"))]
