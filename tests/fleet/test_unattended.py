import json
import signal

import psutil
import pytest
from click.testing import CliRunner

from kbcrawler.cli.main import main
from kbcrawler.errors import UsageError
from kbcrawler.fleet.rounds import Round
from kbcrawler.fleet.schedule import parse_duration
from kbcrawler.fleet.tasks import Task
from kbcrawler.publishing.hooks import notify, result_without_report
from kbcrawler.store.database import writer_lock
from tests.fleet.hooks import small_site, stall, write_sites
from tests.processes import alive, descendants, wait_for
from tests.sites import page


def by_site(endings, name):
    return {ending["site"]: ending[name] for ending in endings}


def test_every_kind_of_failure_is_told_and_stops_no_other_site(user, serve, webhook, release):
    good, stalled = serve(small_site("good")), serve({"/": stall(release)})
    hook = {"webhook": "${HOOK}"}
    write_sites(
        user.folder,
        killed={"url": stalled.url(), "out": "killed", **hook},
        corrected={"url": good.url(), "out": "corrected", **hook},
        locked={"url": good.url(), "out": "locked", **hook},
        misspelt={"url": good.url(), "max_page": 3, **hook},
        good={"url": good.url(), "out": "good", **hook},
    )
    for name in ("corrected", "locked"):
        (user.folder / name).mkdir()
    (user.folder / "corrected" / "corrections.toml").write_text("[facts\n")

    with writer_lock(user.folder / "locked"):
        process = user.start("crawl", "--all", "--jobs", 1, env={"HOOK": webhook.url})
        wait_for(lambda: "/" in stalled.requested())
        (child,) = psutil.Process(process.pid).children()
        child.kill()
        table, errors = process.communicate(timeout=240)

    assert process.returncode == 1
    results = dict.fromkeys(["killed", "corrected", "locked", "misspelt"], "failed")
    results["good"] = "published"
    assert dict(line.split()[:2] for line in table.splitlines()[1:]) == results
    posts = webhook.take()
    assert len(posts) == 5 and by_site(posts, "result") == results
    causes = {
        "killed": "signal 9",
        "corrected": "TOML",
        "locked": "Another",
        "misspelt": "max_pages",
    }
    for site, cause in causes.items():
        assert cause in by_site(posts, "text")[site] and cause in errors
    assert "s3cret" not in table + errors + json.dumps(posts)

    status = user.run("status", "--json").json
    assert by_site(status, "result") == results
    assert by_site(status, "version")["good"] == 1


def test_every_survives_a_failed_round_and_reads_the_file_again(user, serve, webhook, release):
    site, later = serve({}), serve({"/": stall(release)})
    first = {"url": site.url(), "webhook": webhook.url}
    write_sites(user.folder, first=first)
    process = user.start("crawl", "--all", "--every", "1s", "--json")

    def rounds_until(wanted):
        seen = []
        while wanted not in seen:
            seen.append(json.loads(process.stdout.readline())[0]["result"])
        return seen

    try:
        assert rounds_until("failed") == ["failed"]
        (user.folder / "sites.toml").write_text("[half written")
        site.routes = small_site("first")
        rounds_until("published")  # which may have begun before the file was spoilt
        rounds_until("unchanged")
        write_sites(user.folder, later={"url": later.url()})
        wait_for(lambda: "/" in later.requested())
        children = descendants(process)
        process.send_signal(signal.SIGTERM)
        _, errors = process.communicate(timeout=60)
    finally:
        process.kill()
    assert children
    wait_for(lambda: not alive(children), seconds=20)
    assert "not valid TOML" in errors and "Traceback" not in errors
    results = [post["result"] for post in webhook.posts]
    assert (results[0], results[-1]) == ("failed", "published")


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_no_crawl_outlives_its_schedule(user, serve, release, stop):
    site = serve({"/": stall(release)})
    process = user.start(*user.crawl_args(site.url(), "--every", "24h"))
    try:
        wait_for(lambda: "/" in site.requested())
        children = descendants(process)
    finally:
        process.send_signal(stop)
    process.communicate(timeout=60)
    assert children
    wait_for(lambda: not alive(children), seconds=20)


def test_a_plain_crawl_and_a_rollback_tell_the_webhook(user, serve, webhook):
    site = serve(small_site("plain"))
    write_sites(user.folder, plain={"url": site.url(), "out": "kb", "webhook": webhook.url})
    log = user.run("crawl", "plain", "-s", "LOG_LEVEL=DEBUG").output
    assert "s3cret" not in log
    site.routes["/a"] = page("Another page")
    user.run("crawl", "plain")
    user.run("rollback", "kb")
    (user.kb / "corrections.toml").write_text("[facts\n")
    user.run("crawl", "plain", code=2)
    posts = webhook.take()
    assert [(post["result"], post["ok"], post.get("version")) for post in posts] == [
        ("published", True, 1),
        ("published", True, 2),
        ("rolled back", True, 1),
        ("failed", False, None),
    ]
    assert posts[1]["changes"]["changed"] == 1
    table = user.run("status").stdout
    assert "failed" in table.splitlines()[1] and "corrections.toml" in table


def test_a_webhook_is_tried_again_and_fails_nothing(webhook, capsys):
    failure = result_without_report("https://example.com/", "kb", "<!channel> is down")
    notify(webhook.url, failure | {"result": "unchanged"})
    assert not webhook.posts
    webhook.statuses = [503]
    notify(webhook.url, failure)
    assert ["<" in post["text"] for post in webhook.take()] == [False, False]
    webhook.statuses = [404]
    notify(webhook.url, failure)
    warning = capsys.readouterr().err
    assert "answered 404" in warning and "s3cret" not in warning


def test_a_round_keeps_to_its_jobs_and_to_one_crawl_a_host():
    running, seen = set(), []

    class Job:
        def __init__(self, task, place):
            self.task = task
            running.add(task.name)
            seen.append(sorted(running))

        def poll(self):
            running.remove(self.task.name)
            return self.task.failure("done")

    class Machine:
        interval, start = 0, Job

        def place(self, tasks):
            return [(task, "") for task in tasks]

        def ended(self, task, ending):
            pass

    names = ["a.example/docs", "www.a.example/blog", "b.example/", "c.example/"]
    tasks = [Task(name=name, source=f"https://{name}") for name in names]
    assert [e["site"] for e in Round(Machine(), 2, lambda _: None).run(tasks)] == names
    assert [at_once for at_once in seen if len(at_once) > 1] == [
        ["a.example/docs", "b.example/"],
        ["c.example/", "www.a.example/blog"],
    ]


@pytest.mark.parametrize(
    ("typed", "seconds"),
    [("24h", 86400), ("1h30m", 5400), (" 2 Days ", 172800), ("1.5h", 5400), ("daily", 86400)],
)
def test_times(typed, seconds):
    assert parse_duration(typed) == seconds


@pytest.mark.parametrize(
    "typed", ["", "24", "0s", "-1h", "1h30", "1,5h", "1 month", "9" * 400 + "d"]
)
def test_what_is_no_time(typed):
    with pytest.raises(UsageError):
        parse_duration(typed)


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("crawl --all", "needs a sites.toml"),
        ("crawl --all --out x", "`out` comes from sites.toml"),
        ("crawl --all --auth ann:secret", "`auth` comes from sites.toml"),
        ("crawl --all --pace quick", "'pace'"),
        ("crawl --all --every 1h --force", "--force"),
        ("crawl --every 1h", "address is missing"),
        ("crawl --scrapyd localhost", "add --all"),
        ("status", "no knowledge base"),
    ],
)
def test_wrong_usage(command, cause, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    result = CliRunner().invoke(main, command.split(), env={"KB_SITES_FILE": None})
    assert result.exit_code == 2 and cause in result.stderr
