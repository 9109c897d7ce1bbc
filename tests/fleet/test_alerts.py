"""What the webhook, `status` and `crawl --all` say of a site, and naming a site for its folder."""

from pathlib import Path

import pytest
from click.testing import CliRunner

from kbcrawler.cli.main import main
from kbcrawler.publishing.hooks import notify, result_without_report
from tests.fleet.hooks import small_site, write_sites
from tests.retrieval.bakery import SITE, publish
from tests.sites import Reply, page


def pricing(price):
    rows = f"<tr><td>Single</td><td>$2,000</td></tr><tr><td>Couple</td><td>{price}</td></tr>"
    return page("Pricing", f"<table><tr><th>Plan</th><th>Price</th></tr>{rows}</table>")


def test_the_webhook_hears_each_change_and_warning_once(user, serve, webhook):
    routes = {"/": page("Home", links=["/a", "/b", "/pricing"]), "/pricing": pricing("$3,900")}
    site = serve(small_site("shop") | routes)
    table = {"url": site.url(), "out": "kb"}
    write_sites(user.folder, shop=table | {"webhook": webhook.url})
    user.run("crawl", "shop")
    webhook.take()

    # A version that the webhook never hears of, as after a kill just past the commit.
    site.routes["/pricing"] = pricing("$4,100")
    webhook.statuses = [404]
    assert "$3,900 to $4,100" in user.run("crawl", "shop").stdout
    webhook.take()
    user.run("crawl", "--all")
    (late,) = webhook.take()
    assert "An earlier run published version 2" in late["text"]
    assert "$3,900 to $4,100" in late["text"] and site.url("/pricing") in late["text"]

    site.routes["/a"] = Reply("Forbidden", 403)
    stale = f"shop: {site.url('/a')} is stale"
    assert stale in user.run("crawl", "--all").stdout
    assert stale in user.run("status").stdout
    (alert,) = webhook.take()
    assert alert["result"] == "unchanged" and site.url("/a") in alert["alerts"][0]
    user.run("crawl", "shop")
    assert not webhook.take()


def test_discord_gets_a_message_that_it_takes(webhook):
    cause = "``` @everyone [click](https://example.com) " + "\N{GRINNING FACE}" * 3000
    notify(webhook.url, result_without_report("https://example.com/", "kb", cause))
    (post,) = webhook.take()
    assert len(post["content"].encode("utf-16-le")) <= 2 * 2000
    assert post["content"].count("`") == 6 and post["allowed_mentions"] == {"parse": []}


def test_a_service_that_refuses_unknown_fields_gets_the_text_alone(webhook, capsys):
    webhook.statuses = [400]
    notify(webhook.url, result_without_report("https://example.com/", "kb", "It is down."))
    assert webhook.take()[1] == {
        "text": "Nothing was published for https://example.com/.\nIt is down."
    }
    assert not capsys.readouterr().err


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("KB_SITES_FILE", raising=False)
    Path("kb").mkdir()
    return lambda *args: CliRunner().invoke(main, args)


@pytest.mark.parametrize("command", ["versions", "status", "diff"])
@pytest.mark.parametrize("typed", ["bakery.example", "https://www.Bakery.example/", "shop"])
def test_a_site_stands_for_its_knowledge_base(run, command, typed):
    folder = publish(Path("elsewhere" if typed == "shop" else "kb/bakery.example"))
    if typed == "shop":
        write_sites(Path(), shop={"url": SITE, "out": "elsewhere"})
    found = run(command, typed, "--json")
    assert found.exit_code == 0 and found.output == run(command, str(folder), "--json").output


def test_a_site_that_was_not_crawled(run):
    write_sites(Path(), shop={"url": SITE})
    assert "kb/bakery.example is not a knowledge base" in run("versions", "shop").stderr
    assert "not crawled" in run("status", "shop").stdout
    assert "typo/folder is not a knowledge base" in run("versions", "typo/folder").stderr
    assert run("versions", "https://example.com/" + "x" * 5000).exit_code == 1


def test_a_removed_fact_is_in_no_report(user, serve):
    site = serve(small_site("shop") | {"/": page("Home", links=["/a", "/pricing"])})
    site.routes["/pricing"] = pricing("$3,900")
    user.crawl(site.url())
    assert "3,900" in user.read("knowledge_base.md")
    (user.kb / "corrections.toml").write_text('[[remove]]\ntext = "Couple"\n')
    said = user.run("rebuild", "kb").stdout
    assert site.url("/pricing") in said and "3,900" not in said + user.read("report.json")
