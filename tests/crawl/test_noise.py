"""Which changes make a version. Most cases replay a page's nights without starting a crawl."""

import random
from functools import cache
from itertools import count

import pytest

from kbcrawler.content.blocks import to_markdown
from kbcrawler.crawl.extractor import CACHE
from kbcrawler.crawl.noise import without_noise
from kbcrawler.html.extraction import extract_page
from kbcrawler.store.candidate import Candidate
from kbcrawler.store.database import Store
from kbcrawler.store.versions import Page, all_versions, current
from tests.sites import page, prose

NIGHTS = 14
POSTS = ["Pruning roses", "Feeding lawns", "Sowing beans", "Lifting bulbs", "Making compost"]
PRAISE = [
    "They came on time and left the garden spotless.",
    "Our hedge has never looked better, thank you all.",
    "Friendly people who really know their plants.",
]
NAMES = ["Ann", "Bob Marsh", "Cy, Leeds"]


extracted = cache(extract_page)


class Extraction:
    """Extracts a stored page at once, where a crawl would have cached the result."""

    def __init__(self, store):
        self.store = store

    def key(self, page):
        return page.body

    def load(self, page):
        return extracted(self.store.blob(page.body).decode(), page.url)


def published_nights(folder, body, nights=NIGHTS):
    """Return the nights after the first on which the page's published copy changes."""
    changed, version, last = [], None, None
    with Store.create(folder) as store:
        extractor = Extraction(store)
        for night in range(nights):
            html = {"": page("Garden", f"<p>{prose(0)}</p>{body(night)}<p>{prose(1, 20)}</p>")}
            html |= {f"p{n}": page(t, f"<p>All about {t}.</p>") for n, t in enumerate(POSTS)}
            pages = [
                Page(url=f"https://a.test/{path}", body=store.put_blob(text.encode()))
                for path, text in html.items()
            ]
            if version:
                pages, review = without_noise(extractor, version, pages)
                review.history.save(store)
            if pages[0].body != last:
                changed.append(night)
                last, candidate = pages[0].body, Candidate(store, source="https://a.test/")
                for each in pages:
                    content = extractor.load(each)
                    each.extraction, each.title = each.body, content.title
                    store.cache(CACHE, each.extraction, b"")
                    candidate.add_page(each, to_markdown(content.blocks), [])
                version = candidate.publish()
    return changed[1:]


def turned(items, night):
    return items[night % len(items) :] + items[: night % len(items)]


def links(titles, tag="ul"):
    items = "".join(f"<li><a href='/p{POSTS.index(t)}'>{t}</a></li>" for t in titles)
    return f"<{tag}>{items}</{tag}>"


def cards(titles, more=lambda title: ""):
    return "<h2>Read next</h2>" + "".join(
        f"<div class='card'><h3><a href='/p{POSTS.index(t)}'>{t}</a></h3><p>All about {t}.</p>"
        f"{more(t)}</div>"
        for t in titles
    )


def praise(night):
    return f"<blockquote><p>“{PRAISE[night % 3]}”</p><cite>{NAMES[night % 3]}</cite></blockquote>"


# Each kind of noise, and the nights on which it is still published.
NOISE = {
    "views": (lambda n: f"<p>{1203 + 17 * n:,} views</p>", []),
    "byline": (lambda n: f"<p>3 May 2024 · Views: {998 + 3 * n} · Ann</p>", []),
    "marked counter": (lambda n: f"<p class='post-views'>Katsottu {41 + n} kertaa</p>", []),
    "round views": (lambda n: f"<p>Viewed {1000 + 10 * n} times</p>", [1]),
    "visitors": (lambda n: f"<p>You are visitor number {7001 + n}.</p>", [1]),
    "shuffled links": (lambda n: "<h2>Related</h2>" + links(turned(POSTS, n)), []),
    "numbered titles": (
        lambda n: "<ul>{}</ul>".format(
            "".join(f"<li><a href='/p{k}'>Part {k}</a></li>" for k in turned([1, 2, 3, 4], n))
        ),
        [],
    ),
    "shuffled cards": (lambda n: cards(turned(POSTS, n)), []),
    "drawn links": (lambda n: "<h2>Related</h2>" + links(turned(POSTS, n)[:3]), [1]),
    "drawn cards": (lambda n: cards(turned(POSTS, 2 * n)[:2]), [1]),
    "shuffled bullets": (
        lambda n: "<ul>" + "".join(f"<li>{t}</li>" for t in turned(POSTS, n)) + "</ul>",
        [1, 2],
    ),
    "testimonial": (praise, [1, 2]),
    "two testimonials": (lambda n: praise(n % 2), [1]),
    "by class": (
        lambda n: f"<div class='testimonial'><p>{PRAISE[n % 3]}</p><p>{NAMES[n % 3]}</p></div>",
        [1, 2],
    ),
    "by heading": (lambda n: f"<h2>What our customers say</h2><p>{PRAISE[n % 3]}</p>", [1, 2]),
    "bare quotation": (lambda n: f"<blockquote>{PRAISE[n % 3]}</blockquote>", [1, 2]),
    "signed": (lambda n: f"<p>{PRAISE[n % 3]} — {NAMES[n % 3]}</p>", [1, 2]),
    "rotator": (lambda n: f"<div class='tip-rotator'><p>{PRAISE[n % 3]}</p></div>", [1, 2]),
    "with figures": (
        lambda n: f"<p>“{PRAISE[n % 3]} We saved £{n % 3 + 1}00.” — {NAMES[n % 3]}</p>",
        [1, 2],
    ),
    "large pool": (lambda n: f"<p class='testimonial'>{prose(n + 9, 20)}</p>", [1, 2]),
    "all at once": (
        lambda n: praise(n) + cards(turned(POSTS, n)) + f"<p>{17 + n} views</p>",
        [1, 2],
    ),
}
FACTS = {
    "rising price": lambda n: f"<p>Price: £{101 + n}</p>",
    "price beside views": lambda n: f"<p>Sea views £{101 + n}</p>",
    "alternating price": lambda n: f"<p>A day pass costs £{(80, 85)[n % 2]} at the gate.</p>",
    "rising stock": lambda n: f"<p>{101 + n} in stock</p>",
    "stock beside views": lambda n: f"<p>{101 + n} views · {3 + n} seats</p>",
    "Drupal field": lambda n: f"<p class='views-field'>{101 + n} Stück</p>",
    "stock label": lambda n: f"<p>{('In stock', 'Out of stock', 'Few left')[n % 3]}</p>",
    "date": lambda n: f"<p>Next visit: {n + 1} May</p>",
    "special": lambda n: f"<h2>From the kitchen</h2><p>{PRAISE[n % 3]}</p>",
    "notice": lambda n: (
        f"<blockquote>{('The ferry runs as usual.', 'No crossings, high winds.')[n % 2]}"
        "</blockquote>"
    ),
    "quoted price": lambda n: f"<p>“A day pass costs £{(80, 85)[n % 2]} at the gate.”</p>",
    "quoted notice": lambda n: f"<p>“{('We are open as usual', 'Closed by the snow')[n % 2]}”</p>",
    "rating": lambda n: f"<p class='reviews'>Rated 4.{n % 2} by our own customers</p>",
    "stock under praise": lambda n: praise(n) + f"<p>{('Épuisé', 'En rayon')[n % 2]}</p>",
    "ranking": lambda n: links(turned(POSTS, n), "ol"),
    "swapped prices": lambda n: "<h3>{}</h3><p>£10</p><h3>{}</h3><p>£20</p>".format(
        *turned(["Basic", "Pro"], n)
    ),
    "for sale or sold": lambda n: "<h2>To let</h2>{}<h2>Let</h2>{}".format(
        *map(links, turned([POSTS[:2], POSTS[2:4]], n))
    ),
    "on offer": lambda n: "<h2>Available today</h2>" + links(turned(POSTS, n)[:2]),
    "price on a shuffled card": lambda n: cards(turned(POSTS, n), lambda t: f"<p>£{n + 1}</p>"),
    "feed of reviews": lambda n: "".join(
        f"<p class='review'>{prose(n + 20 - age, 20)}</p>" for age in range(3)
    ),
    "phone link": lambda n: f"<p>{n + 1} views</p><p><a href='tel:+4420794601{n}'>Call</a></p>",
}


@pytest.mark.parametrize("name", NOISE)
def test_noise_is_learned_and_an_edit_beside_it_is_published(tmp_path, name):
    body, learning = NOISE[name]

    def edited(night):
        return f"<p>A day pass costs £{80 if night < 9 else 85}.</p>{body(night)}"

    assert published_nights(tmp_path, edited) == [*learning, 9]


@pytest.mark.parametrize("name", FACTS)
def test_a_fact_that_changes_every_night_is_published_every_night(tmp_path, name):
    assert published_nights(tmp_path, FACTS[name], nights=8) == list(range(1, 8))


def test_what_stops_rotating_is_published(tmp_path):
    assert published_nights(tmp_path, lambda n: praise(min(n, 4))) == [1, 2, 8]


def test_an_edit_of_the_published_testimonial_is_published(tmp_path):
    def body(night):
        return praise(night).replace("plants", "plants" if night < 6 else "trees")

    assert published_nights(tmp_path, body) == [1, 2, 8]


def test_a_withdrawn_testimonial_leaves(tmp_path):
    assert published_nights(tmp_path, lambda n: praise(n if n < 3 else n % 2), 34) == [1, 2, 30]


def test_minor_versions_are_forgotten_before_real_ones(tmp_path):
    with Store.create(tmp_path) as store:
        for number in range(1, 31):
            Candidate(store, source="").publish(is_minor=number not in (1, 4, 9))
        assert [version.number for version in all_versions(store)] == [1, 4, 9, *range(24, 31)]


def test_a_noisy_site_makes_no_version_and_keeps_its_chunk_ids(serve, user):
    rng, views, night = random.Random(3), count(1001, 7), 0

    def noisy(title, price="£80"):
        def answer(_):
            body = f"<p>{prose(title)} It costs {price}.</p><p>{next(views)} views</p>"
            body += f"{praise(night % 2)}<h2>Related</h2>{links(rng.sample(POSTS, 5))}"
            stamp = f"<footer>Generated on 2026-03-{night + 10}</footer></body>"
            return page(title, body).replace("</body>", stamp)

        return answer

    site = serve({"/": noisy("Home"), **{f"/p{n}": noisy(t) for n, t in enumerate(POSTS)}})
    for night in range(2):  # noqa: B007 (the pages read it)
        user.crawl(site.url())
    before = {chunk["id"]: chunk["source"] for chunk in user.chunks()}
    night = 2
    assert user.crawl(site.url(), "--json").json["result"] == "unchanged"

    night, site.routes["/p1"] = 3, noisy(POSTS[1], "£85")
    with Store.open(user.kb) as store:  # a damaged copy is replaced, whatever the difference
        body = current(store).page(site.url("/p2")).body
        store.db.execute("UPDATE blobs SET data = x'00' WHERE hash = ?", (body,))
    assert user.crawl(site.url(), "--json").json["version"] == 3
    assert "£85" in user.text()
    changed = {chunk["source"] for chunk in user.chunks() if chunk["id"] not in before}
    assert changed == {site.url("/p1"), site.url("/p2")}


@pytest.mark.parametrize(
    ("line", "is_noise"),
    [
        ("Posted {} days ago", True),
        ("{} hours ago", True),
        ("Aktualisiert vor {} Tagen", True),
        ("Обновлено {} дней назад", True),
        ("Roasted {} days ago", False),
        ("Published {} years ago", False),
    ],
)
def test_the_age_of_a_post_is_noise(tmp_path, line, is_noise):
    nights = published_nights(tmp_path, lambda n: f"<p>{line.format(n + 5)}</p>", nights=8)
    assert nights == ([] if is_noise else list(range(1, 8)))
