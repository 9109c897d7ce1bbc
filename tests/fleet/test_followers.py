from pathlib import Path

import pytest

from kbcrawler.config.plan import make_plan
from kbcrawler.config.sites import load_sites
from kbcrawler.publishing.hooks import Hooks
from kbcrawler.store.database import Store
from tests.fleet.hooks import write_sites
from tests.retrieval.bakery import SITE, publish


@pytest.fixture(autouse=True)
def own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("KB_SITES_FILE", raising=False)
    Path("kb").mkdir()


def target_of(folder):
    with Store.open(folder) as store:
        return Hooks.of_store(store).sync


def test_a_trial_crawl_beside_the_sites_own_is_not_synced():
    write_sites(Path(), bakery={"url": SITE, "sync": "./vectors"})
    plan = make_plan({"url": SITE, "out": "trial"}, load_sites(Path("sites.toml")), lambda _: {})
    trial = publish(Path("trial"))
    assert Hooks.of_plan(plan).sync == target_of(trial) == "./vectors"
    own = publish(Path("kb/bakery.example"))
    assert Hooks.of_plan(plan).sync == target_of(trial) == ""
    assert "is for kb/bakery.example" in Hooks.of_plan(plan).note
    assert target_of(own) == "./vectors"


def test_two_entries_of_one_site_are_told_apart_by_their_folders():
    write_sites(Path(), **{n: {"url": SITE, "out": n, "sync": f"./{n}-db"} for n in ("en", "de")})
    assert [target_of(publish(Path(name))) for name in ("en", "de")] == ["./en-db", "./de-db"]
