"""A store from before logins were recorded may hold private pages."""

import gzip

import pytest

from kbcrawler.bot.sites import NotPublic, Site
from kbcrawler.store.database import STORE_FILE, Store
from tests.sites import ROOT, page


def test_an_old_store_is_public_only_after_a_refresh_with_no_login(user, serve):
    user.kb.mkdir()
    frozen = ROOT / "tests" / "store" / "released" / "format-1.sqlite.gz"
    (user.kb / STORE_FILE).write_bytes(gzip.decompress(frozen.read_bytes()))
    with pytest.raises(NotPublic, match="Refresh it once"):
        Site(user.kb, None, {}).refresh()
    assert Site(user.kb, None, {"public": True}).refresh().company

    site = serve({"/": page("Home")})
    with Store.open(user.kb) as store:
        store.meta.sites = [site.origin.removeprefix("http://")]
    user.crawl(site.url(), "--force", "--render", "never")
    assert Site(user.kb, None, {}).refresh().company
