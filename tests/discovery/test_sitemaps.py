import gzip

import pytest
from hypothesis import given
from hypothesis import strategies as st

from kbcrawler.discovery import sitemaps
from kbcrawler.discovery.links import read_links
from kbcrawler.discovery.sitemaps import BadSitemap, read_sitemap

A, B = "https://a.test/a?x=1&copy=2", "https://a.test/b"
URLSET = (
    f"<urlset><url><loc>{A.replace('&', '&amp;')}</loc></url><url><loc>{B}</loc></url></urlset>"
)


@pytest.mark.parametrize(
    "body",
    [
        URLSET.encode(),
        gzip.compress(URLSET.encode(), mtime=0),
        URLSET.encode("utf-16"),
        f"\ufeff\n<?xml version='1.0'?>\n<!-- <urlset><loc>/old</loc> -->{URLSET}".encode(),
        f"<b>Warning</b>: something in a plugin<br>{URLSET}".encode(),
        URLSET.replace("&amp;", "&").encode(),
        URLSET.replace("<", "<sm:").replace("<sm:/", "</sm:").encode(),
        URLSET.replace("</url>", "<image:loc>/i.png</image:loc></url>").encode(),
        f"<urlset><loc>\n <![CDATA[{A}]]>\n</loc><loc>\n {B}\n</loc><loc>{B}</loc>".encode(),
        f"{A}\r\n\r\n{B}\r\n".encode(),
        f"<rss><channel><item><link>{A}</link></item><item><link>{B}</link></item>".encode(),
        f"<feed><link rel='self' href='/f'/><entry><link href='{A}'/><link href=\"{B}\"/>".encode(),
    ],
)
def test_every_entry_is_read_once(body):
    assert read_sitemap(body).pages == [A, B]


@pytest.mark.parametrize("whole", [URLSET, URLSET.replace("urlset", "sm:urlset")])
def test_a_sitemap_with_no_end_is_cut_short(whole):
    assert not read_sitemap(whole.encode()).is_cut_short
    assert read_sitemap(whole[:-20].encode()).is_cut_short


def test_an_index_lists_sitemaps():
    index = read_sitemap(b"<sitemapindex><sitemap><loc>/s.xml</loc></sitemap></sitemapindex>")
    assert (index.pages, index.sitemaps) == ([], ["/s.xml"])


@pytest.mark.parametrize("body", [b"", b"Not found", b"<!doctype html><html><link href=/a><rss>"])
def test_a_page_is_not_a_sitemap(body):
    assert read_sitemap(body) is None


def test_limits_are_refusals(monkeypatch):
    monkeypatch.setattr(sitemaps, "MAX_BYTES", 1000)
    monkeypatch.setattr(sitemaps, "MAX_ENTRIES", 1)
    for body in (gzip.compress(b" " * 2000), b"\x1f\x8b broken", URLSET.encode()):
        with pytest.raises(BadSitemap):
            read_sitemap(body)


def test_entities_are_not_expanded():
    body = b'<!DOCTYPE u [<!ENTITY x SYSTEM "file:///nowhere">]><urlset><loc>/&x;</loc></urlset>'
    assert read_sitemap(body).pages == ["/&x;"]


PIECES = ["<urlset>", "<loc>", "</loc>", "<![CDATA[", "]]>", "<!--", "&#", "0;", "&", "/a", "\0"]


@given(st.lists(st.sampled_from(PIECES), max_size=12))
def test_a_broken_tail_loses_no_entry_before_it(pieces):
    assert read_sitemap((URLSET + "".join(pieces)).encode()).pages[:2] == [A, B]


def test_links_are_found_wherever_a_browser_would_follow_them():
    html = """<base href="/docs/"><a href="a#top">a</a><a href=" ?p=2 ">2</a><a href="#x">here</a>
    <a href="javascript:go()">js</a><map><area href="/b"></map><iframe src="//o.test/c"></iframe>
    <a href="/bye">Log out</a><a href="/delete" data-method="post">x</a><!-- <a href="/no"> -->"""
    assert read_links(html, "https://a.test/x").links == [
        "https://a.test/docs/a",
        "https://a.test/docs/?p=2",
        "https://a.test/b",
        "https://o.test/c",
    ]


def test_only_a_stub_forwards():
    refresh = "<meta http-equiv='Refresh' content='0; URL=/new'>"
    assert read_links(refresh, "https://a.test/").forwards_to == "https://a.test/new"
    assert read_links(f"<noscript>{refresh}</noscript>", "https://a.test/").forwards_to is None
    assert read_links(refresh.replace("0;", "1800;"), "https://a.test/").forwards_to is None
    full = read_links(refresh + "word " * 200, "https://a.test/")
    assert (full.forwards_to, full.links) == (None, ["https://a.test/new"])


@pytest.mark.parametrize(
    "hostile", ["<div>" * 100_000, f"<meta http-equiv=refresh content='{' ' * 200_000}'>"], ids=len
)
def test_links_are_read_past_markup_that_makes_parsers_backtrack(hostile):
    assert read_links(f"{hostile}<a href=/a>a</a>", "https://a.test/").links == ["https://a.test/a"]
