import pytest

from kbcrawler.config.options import Options
from kbcrawler.crawl.checkpoint import refuse_another_site, remember
from kbcrawler.errors import KbError
from kbcrawler.store.candidate import Candidate
from kbcrawler.store.database import Store


def test_a_site_is_known_by_each_name_that_it_has_had_and_by_no_other(tmp_path):
    with Store.create(tmp_path) as store:
        for url in ("typo.test", "old.test"):
            remember(store, Options(url=url))
        Candidate(store, source="https://old.test/").publish()
        store.meta.scope = {"origins": {site: f"https://{site}" for site in ("new.test", "b.test")}}
        for url in ("old.test", "new.test"):
            refuse_another_site(store, Options(url=url))
            remember(store, Options(url=url, also="b.test"))

        refuse_another_site(store, Options(url="old.test"))
        for url in ("typo.test", "b.test"):
            with pytest.raises(KbError, match="holds the knowledge base of"):
                refuse_another_site(store, Options(url=url))
