from kbcrawler.config.options import Options
from kbcrawler.crawl.frontier import Frontier
from kbcrawler.crawl.page_selection import is_healthy, stale_pages
from kbcrawler.store.candidate import Candidate
from kbcrawler.store.database import Store
from kbcrawler.store.url_table import Entry, State
from kbcrawler.store.versions import Page

OLD, NEW = "https://old.test/", "https://new.test/"


def test_after_a_move_to_another_host_only_the_page_that_fails_there_is_stale(tmp_path):
    with Store.create(tmp_path) as store:
        candidate = Candidate(store, source=OLD)
        for name in ("", "fine", "down"):
            candidate.add_page(Page(url=OLD + name), "Text.", [])
        published = candidate.publish()
        frontier = Frontier(store, Options(url=OLD))
        frontier.add_start(OLD, NEW, "/", [])
        frontier.table.settle(NEW, State.FETCHED)
        frontier.table.add(
            [
                Entry(OLD, State.REDIRECTED, detail=NEW),
                Entry(f"{NEW}fine", State.FETCHED),
                Entry(f"{NEW}down", State.FAILED, "HTTP 503"),
            ]
        )
        store.meta.failed = [f"{NEW}down"]

        assert is_healthy(frontier, published, sitemaps_read=True)
        stale = stale_pages(frontier, published, healthy=True)
        assert [(page.url, page.stale) for page in stale] == [(f"{OLD}down", "HTTP 503")]
