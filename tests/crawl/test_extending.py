"""A user's own spiders and pipelines, run through Scrapy's commands."""

import json

from kbcrawler.content.chunk import chunk_id
from kbcrawler.discovery.sitemaps import read_sitemap
from kbcrawler.text.tokens import count_tokens
from tests.sites import ROOT, Reply, page, prose, redirect, text

IMPORTS = """
from itemadapter import ItemAdapter
from scrapy import FormRequest, Request
from scrapy.exceptions import DropItem
from scrapy.linkextractors import LinkExtractor
from scrapy.spiders import Rule
from kbcrawler.spiders.site import SiteSpider
"""


def runspider(user, source, *more, **how):
    """Run a spider's file from a folder that is no Scrapy project."""
    if isinstance(source, str):
        (user.folder / "mine.py").write_text(IMPORTS + source)
        source = "mine.py"
    arguments = ["-a", f"out={user.kb}", "-a", "pace=fast", "-O", "items.jsonl", *more]
    env = {"PYTHONDONTWRITEBYTECODE": "1"}
    return user.run("runspider", source, *arguments, program="scrapy", env=env, **how)


def feed(user):
    return [json.loads(line) for line in (user.folder / "items.jsonl").read_text().splitlines()]


def own_items(user):
    return sorted((item for item in feed(user) if "chunks" not in item), key=json.dumps)


def urlset(*entries):
    entries = [e if "<" in e else f"<loc>{e}</loc>" for e in entries]
    return Reply(f"<urlset>{''.join(f'<url>{e}</url>' for e in entries)}</urlset>", type="text/xml")


def pages(*paths):
    return {path: page(path) for path in paths}


def test_the_example_changes_a_crawled_site_on_its_next_refresh(serve, user):
    product = f"<p class=price>$9</p><p>{prose('mug')} Quote ORD-1234 when you call.</p>"
    site = serve(
        pages("/help/a", "/help/b", "/deep", "/listed")
        | {
            "/": page("Home", links=["/products/mug", "/help/a", "/about"]),
            "/about": page("About", links=["/deep"]),
            "/products/mug": page("Mug", product),
            "/sitemap.xml": urlset("/listed", "/help/b", "/products/mug"),
        }
    )
    user.crawl(site.url())
    assert {"/help/a", "/help/b"} < user.paths() and "ORD-1234" in user.text()

    site.hits.clear()
    site.routes["/about"] = Reply("Down", 418)
    runspider(user, ROOT / "examples/shop_spider.py", "-a", f"url={site.url()}")
    assert user.paths() == {"/", "/about", "/deep", "/listed", "/products/mug"}
    assert site.requested(200) == ["/sitemap.xml"]
    assert sorted(site.requested(304)) == ["/", "/deep", "/listed", "/products/mug"]
    assert own_items(user) == [{"product": "Mug", "price": "$9"}]
    assert "Quote (order number) when" in user.text()
    assert not any("ORD-1234" in file.read_text() for file in user.kb.glob("*.txt"))


def test_the_docs_show_the_example():
    code = (ROOT / "examples/shop_spider.py").read_text()
    assert code[code.index("class ") :] in (ROOT / "docs/extending.md").read_text()


RULES = """
class Mine(SiteSpider):
    name = "mine"

    def __init__(self, origin, label):
        self.start_urls, self.label = [origin], label
        super().__init__()
        self.rules = [
            Rule(LinkExtractor(allow="/item"), "item", {"extra": 1}, errback="failed"),
            Rule(LinkExtractor(restrict_css="main"), process_links="links", process_request="ask"),
        ]

    async def start(self):
        async for request in super().start():
            yield request
        yield Request(self.start_urls[0] + "unlinked")

    def parse_start_url(self, response):
        return {"start": self.label}

    def links(self, links):
        return [link for link in links if link.text != "no"]

    def ask(self, request, response):
        request.headers["X-Mine"] = "yes"
        return None if request.url.endswith("/refused") else request

    async def item(self, response, extra):
        yield {"item": response.css("h1::text").get(), "extra": extra}
        yield response.follow("/asked", self.asked, cb_kwargs={"by": "item"})
        yield response.follow("/data.json", self.data)
        yield response.follow("/api", self.data)

    def asked(self, response, by):
        yield {"asked": by}

    def data(self, response):
        yield response.json()

    def failed(self, failure):
        yield {"failed": failure.value.response.status}
"""


def test_rules_choose_the_links_and_callbacks_run(serve, user):
    links = ["/item", "/item-moved", "/item-lost", "/body", "/refused", "https://other.test/"]
    body = "".join(f"<a href={link}>yes</a> " for link in links) + "<a href=/no>no</a>"
    site = serve(
        pages("/menu", "/no", "/refused", "/behind", "/asked", "/unlinked", "/body", "/new")
        | {
            "/": page("Home", f"<p>{prose(0)}</p>{body}", links=["/menu"]),
            "/item": page("Item", f"<p>{prose(1)}</p><a href=/behind>more</a>"),
            "/item-moved": redirect("/new"),
            "/data.json": Reply('{"data": 1}', type="application/json"),
            "/api": Reply('{"data": 2}', type="application/json"),
        }
    )
    expected = [
        {"asked": "item"},
        {"data": 1},
        {"data": 2},
        {"failed": 404},
        {"item": "/new", "extra": 1},
        {"item": "Item", "extra": 1},
        {"start": "x"},
        {"start": "x"},  # as in any CrawlSpider, a request with no callback goes there too
    ]
    for status in (200, 304):
        site.hits.clear()
        runspider(user, RULES, "-a", f"origin={site.url()}", "-a", "label=x")
        assert user.paths() == {"/", "/item", "/new", "/body", "/asked", "/unlinked"}
        assert own_items(user) == expected
        [hit] = [hit for hit in site.hits if hit.path == "/body"]
        assert (hit.status, hit.headers["x-mine"]) == (status, "yes")


SITEMAPS = """
class Mine(SiteSpider):
    name = "mine"
    sitemap_urls = ["ORIGIN/robots.txt"]
    sitemap_follow = ["shop"]
    sitemap_rules = [("/product", "product"), ("/page", "parse")]
    sitemap_alternate_links = True

    def sitemap_filter(self, entries):
        return (entry for entry in entries if entry["lastmod"] >= "2020")

    def product(self, response):
        yield {"product": response.css("h1::text").get()}
"""


def test_sitemap_hooks_in_a_project_of_the_users_own(serve, user):
    new, old = "<lastmod>2025-01-01</lastmod>", "<lastmod>2005-01-01</lastmod>"
    children = [("/shop.xml", new), ("/blog.xml", new), ("/shop-old.xml", old)]
    index = "".join(f"<sitemap><loc>{url}</loc>{date}</sitemap>" for url, date in children)
    site = serve(
        pages("/product", "/product-de", "/product-old", "/page", "/other", "/linked")
        | {
            "/": page("Home", links=["/product-old", "/other", "/linked"]),
            "/robots.txt": text("Sitemap: /index.xml"),
            "/index.xml": Reply(f"<sitemapindex>{index}</sitemapindex>"),
            "/shop.xml": urlset(
                f'<loc>/product</loc>{new}<xhtml:link rel="alternate" href="/product-de"/>',
                f"<loc>/product-old</loc>{old}",
                f"<loc>/page</loc>{new}",
                f"<loc>/other</loc>{new}",
            ),
        }
    )
    (user.folder / "scrapy.cfg").write_text("[settings]\ndefault = my_settings")
    (user.folder / "my_settings.py").write_text("SPIDER_MODULES = ['mine']")
    (user.folder / "mine.py").write_text(IMPORTS + SITEMAPS.replace("ORIGIN", site.origin))
    command = ["crawl", "mine", "-a", f"out={user.kb}", "-a", "pace=fast", "-o", "items.jsonl"]
    assert "5 pages" in user.run(*command, program="scrapy").stdout
    assert user.paths() == {"/", "/product", "/product-de", "/page", "/linked"}
    assert own_items(user) == [{"product": "/product"}, {"product": "/product-de"}]
    assert [path for path in site.requested() if ".xml" in path] == ["/index.xml", "/shop.xml"]
    assert "max_pages" in user.run(*command, "-a", "max_page=3", program="scrapy", code=2).stderr


def test_a_sitemap_entry_has_the_fields_that_scrapy_gives():
    from scrapy.utils.sitemap import Sitemap

    xml = b"""<urlset xmlns:x="x"><url><loc>/a?b&amp;c</loc><priority>0.5</priority>
    <x:link rel="alternate" href="/de"/><changefreq><![CDATA[daily]]></changefreq></url>
    <url><lastmod> 2020 </lastmod><loc>/b</loc></url></urlset>"""
    assert list(read_sitemap(xml).entries()) == list(Sitemap(xml))


def test_a_callback_that_breaks_publishes_nothing(serve, user):
    source = """
class Mine(SiteSpider):
    def parse(self, response):
        if response.url.endswith("/a"):
            raise RuntimeError("broken callback")
"""
    site = serve(pages("/a") | {"/": page("Home", links=["/a"])})
    (user.folder / "mine.py").write_text(IMPORTS + source)
    arguments = ["-a", f"url={site.url()}", "-a", f"out={user.kb}", "-a", "pace=fast"]
    process = user.start("runspider", "mine.py", *arguments, program="scrapy")
    assert "broken callback" in process.communicate()[1].splitlines()[-1]
    assert process.returncode == 1 and not (user.kb / "chunks_index.json").exists()


ORDERS = (150, 250, 350, 450, 550)
EDITS = [(order, field) for order in ORDERS for field in ("title", "text", "blocks")]
EDITS += [(50, "title"), (450, "chunks"), (550, "chunks"), (250, "dict")]
EDITING = """
def at(order):
    class Edit:
        def process_item(self, item):
            page = ItemAdapter(item)
            where, _, field = page["url"].rpartition("/")[2].partition("-")
            if where != str(order):
                return item
            if field == "drop":
                raise DropItem("unwanted")
            if field == "title":
                page.update(title="Edited", language="de", kind="post")
            elif field in ("text", "dict"):
                page["text"] = page["text"].replace("SECRET", "the edited words")
            for block in page["blocks"] if field == "blocks" else ():
                block.markdown = block.markdown.replace("SECRET", "the edited words")
            for chunk in page["chunks"] if field == "chunks" else ():
                chunk.content = chunk.content.replace("SECRET", "the edited words")
            return dict(page) if field == "dict" else item
    return type(f"Edit{order}", (Edit,), {})

class Mine(SiteSpider):
    custom_settings = {"ITEM_PIPELINES": {at(order): order for order in range(50, 600, 100)}}
"""


def test_an_edit_at_any_order_reaches_every_output(serve, user):
    routes = {
        f"/{order}-{field}": page(
            "Old", f"<p>{prose((order, field))} Say {'this' if field == 'title' else 'SECRET'}.</p>"
        )
        for order, field in EDITS
    }
    # The dropped page is the first to have a text, which its twin must therefore keep.
    routes |= {"/550-drop": page("Twin"), "/twin": page("Twin", head="<!-- -->")}
    routes["/contact"] = page("Contact", "<p>Call us on +1 415 555 0132.</p>")
    routes["/250-text"] = page("Contact us", "<p>Write to SECRET@shop.test for a quote.</p>")
    site = serve(routes | {"/": page("Home", links=routes)})
    runspider(user, EDITING, "-a", f"url={site.url()}")

    chunks = {chunk["source"]: chunk for chunk in user.chunks()}
    for order, field in EDITS:
        chunk = chunks[site.url(f"/{order}-{field}")]
        assert chunk["id"] == chunk_id(chunk["source"], chunk["content"])
        assert chunk["tokens"] == count_tokens(chunk["content"])
        if field == "title":
            assert (chunk["title"], chunk["language"], chunk["kind"]) == ("Edited", "de", "post")
            assert chunk["content"].startswith("[Edited")
        else:
            assert "the edited words" in chunk["content"]
    assert "/twin" in user.paths() and "/550-drop" not in user.paths()
    assert f"[Edited]({site.url('/550-title')})" in user.read("llms.txt")
    for name in ("chunks_index.json", "scraped_raw.txt", "knowledge_base.md", "facts.json"):
        assert "secret" not in user.read(name).lower(), name
    in_feed = [chunk["id"] for item in feed(user) for chunk in item["chunks"]]
    assert sorted(in_feed) == sorted(chunk["id"] for chunk in user.chunks())
    documented = {"url", "title", "language", "kind", "published", "fetched", "chunks"}
    assert all(documented <= item.keys() and "blocks" not in item for item in feed(user))
