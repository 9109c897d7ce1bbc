"""Real crawls through a real Redis."""

import json
import pickle
import shutil
import signal
import threading
import time
from itertools import pairwise
from statistics import fmean

from tests.distributed.cluster import plain_site, scripted_site
from tests.processes import require, wait_for
from tests.sites import Reply, page, prose, redirect, text

KEY = "a key that all of the machines share"


def timeless(user):
    return [chunk | {"fetched": None} for chunk in user.chunks()]


def fates(user):
    return {entry["url"]: entry.get("reason") for entry in user.report()["urls"]}


def finished(process, code=0):
    output = "".join(process.communicate(timeout=240))
    assert process.returncode == code and "Traceback" not in output, output
    assert "s3cret" not in output
    return output


class Held:
    """A route that answers nobody until it is opened."""

    def __init__(self, reply):
        self.reply, self.reached, self.open = reply, threading.Event(), threading.Event()

    def __call__(self, _):
        self.reached.set()
        self.open.wait(240)
        return self.reply


def test_a_killed_worker_loses_no_page(cluster, start_crawl, serve, user, other_user):
    inner = serve({"*": page("Inner")})
    odd = {
        "/1": redirect("/2"),
        "/3": lambda _: None,
        "/4": Reply(b"\0" * 99_999, type="video/mp4"),
        "/5": Reply(
            f"<title>Сыр</title><p>Сыр и хлеб. {prose(5)}".encode("cp1251"),
            type="text/html; charset=windows-1251",
        ),
        "/6": Reply(status=404),
        "/7": (held := Held(page("Held"))),
        "/robots.txt": text("User-agent: *\nDisallow: /8\nSitemap: /map.xml"),
        "/map.xml": redirect(inner.url("/map.xml")),
    }
    site = serve(plain_site(30) | odd)
    first = cluster.worker()
    crawl = start_crawl(user, site.url())
    assert held.reached.wait(120)
    first.kill()
    held.open.set()
    cluster.worker()
    finished(crawl)

    assert site.requested().count("/7") >= 2
    imports = other_user.crawl(site.url(), env={"PYTHONPROFILEIMPORTTIME": "1"}).stderr
    assert "redis" not in imports and "kbcrawler.distributed" not in imports
    assert timeless(user) == timeless(other_user) and fates(user) == fates(other_user)
    assert "/7" in user.paths() and "Сыр и хлеб" in user.text()
    assert not inner.hits and "private address" in user.read("report.json")
    assert not any(b"s3cret" in path.read_bytes() for path in user.kb.rglob("*.*"))
    assert all(key.endswith(":news") and cluster.redis.ttl(key) != -1 for key in cluster.find())


def test_workers_share_the_rendering(cluster, serve, user, other_user):
    require(shutil.which("chromium"), "Chromium")
    site = serve(scripted_site(12))
    able = [cluster.worker(), cluster.worker()]
    unable = cluster.worker("-s", "KB_BROWSER=/no/such/browser")
    user.crawl(site.url(), env=cluster.env)
    other_user.crawl(site.url())
    assert len(user.paths()) == 12 and timeless(user) == timeless(other_user)
    assert all(worker.done()[1] for worker in able) and unable.done()[1] == 0

    for worker in able:
        worker.kill()
    shutil.rmtree(user.kb)
    assert "needs a browser" in user.crawl(site.url(), env=cluster.env, code=1).output


def test_the_pace_holds_when_workers_come_back_to_a_backlog(cluster, start_crawl, serve, user):
    site = serve(plain_site(9) | {"/robots.txt": text("User-agent: *\nCrawl-delay: 1")})
    workers = [cluster.worker(), cluster.worker()]
    crawl = start_crawl(user, site.url(), "--discover", "links")
    wait_for(lambda: "/1" in site.requested(200))
    for worker in workers:
        worker.process.send_signal(signal.SIGSTOP)
    time.sleep(5)
    assert sum(map(cluster.redis.llen, cluster.find("*:fetch"))) <= 1
    for worker in workers:
        worker.process.send_signal(signal.SIGCONT)
    finished(crawl)
    times = [hit.time for hit in site.hits[1:]]
    # A request that is slow on its way shortens the gap after it, but not the mean.
    gaps = [b - a for a, b in pairwise(times)]
    assert len(user.paths()) == 9 and min(gaps) > 0.5 and fmean(sorted(gaps)[:-1]) > 0.9


def test_two_runs_outlive_junk_a_restart_and_a_late_answer(
    cluster, start_crawl, serve, user, other_user, tmp_path
):
    sites = [serve(plain_site(6, name) | {"/3": Held(page(name * 2))}) for name in ("Ash", "Elm")]
    worker = cluster.worker()
    crawls = [start_crawl(u, site.url()) for u, site in zip((user, other_user), sites, strict=True)]
    assert all(site.routes["/3"].reached.wait(120) for site in sites)
    assert len(cluster.find("*:terms")) == 2
    assert all(cluster.redis.ttl(key) != -1 for key in cluster.find())

    cluster.stop_redis()
    worker.wait_to_say("cannot be reached")
    worker.wait_to_say("Left ", 2)
    cluster.start_redis()
    worker.wait_to_say("Joined ", 4)

    class Opener:
        def __reduce__(self):
            return open, (str(tmp_path / "unpickled"), "w")

    def job(url, expires):
        meta = {"id": "x", "expires": expires}
        return json.dumps({"url": url, "method": "GET", "headers": [], "body": "", "meta": meta})

    late = {"type": "Refused", "id": "0", "state": "gone", "reason": "late", "detail": None}
    junk = [pickle.dumps(Opener()), b"\xff", "[]", "[" * 9999, sites[0].url("/junk")]
    junk += [json.dumps(late), job(sites[0].url("/junk"), 1), job("data:,junk", 1e12)]
    for terms in cluster.find("*:terms"):
        for part in ("fetch", "render", "news"):
            cluster.redis.rpush(terms.replace("terms", part), *junk)
    for message in [*junk, "nobody:0123456789abcdef"]:
        cluster.redis.publish("kbcrawler:runs", message)
    for site in sites:
        site.routes["/3"].open.set()
    for crawl in crawls:
        finished(crawl)
    assert len(user.paths()) == len(other_user.paths()) == 6
    assert "Elm" not in user.text() and "Ash" not in other_user.text()
    assert "/junk" not in sites[0].requested() and not (tmp_path / "unpickled").exists()


def test_a_crawl_left_without_workers_publishes_nothing_and_resumes(
    cluster, start_crawl, serve, user
):
    require(shutil.which("chromium"), "Chromium")
    # It has text without a browser too, so a crawl could be tempted to keep it as it is.
    slot = "document.getElementById('prices')"
    script = f"fetch('/more').then(r => r.text()).then(t => {slot}.innerHTML = t)"
    partly = page(
        "Offers", f'<p>{prose(3, 200)}</p><div id="prices"></div><script>{script}</script>'
    )
    held = Held(Reply("<p>A script wrote these prices.</p>"))
    site = serve(plain_site(6) | {"/3": partly, "/more": held})
    worker = cluster.worker()
    crawl = start_crawl(user, site.url(), "-s", "KB_REDIS_WAIT_SECONDS=8")
    assert held.reached.wait(120)
    worker.kill()
    held.open.set()
    assert "Gave up after 8 s. No worker at redis://127.0.0.1:" in finished(crawl, code=1)
    assert not (user.kb / "chunks_index.json").exists()

    cluster.stop_redis()
    assert "cannot be reached" in user.crawl(site.url(), env=cluster.env, code=1).stderr
    assert "cannot be reached" in user.run("worker", cluster.url, code=1).stderr
    user.crawl(site.url(), "-s", "KB_REDIS_URL=", env=cluster.env)
    assert len(user.paths()) == 6 and site.requested().count("/") == 1
    assert "A script wrote these prices." in user.text()


def test_credentials_pass_only_encrypted(cluster, serve, user):
    token = "token-0123456789-abcdef"
    members = page("Members", f"<p>Only for members. {prose(1)}</p>")
    site = serve(
        {"/": lambda hit: members if hit.headers.get("x-key") == token else Reply("", 401)}
    )
    (user.folder / "sites.toml").write_text(
        f'[club]\nurl = "{site.url()}"\nheaders = {{ X-Key = "${{TOKEN}}" }}\n'
        '[club.settings]\nKB_REDIS_URL = "${REDIS}"\n'
    )
    env = {"TOKEN": token, "REDIS": cluster.url}
    assert "KB_WORKER_KEY" in user.crawl(site.url(), env=env, code=2).stderr

    env["KB_WORKER_KEY"] = KEY
    keyless = cluster.worker()
    refused = user.crawl(site.url(), "-s", "KB_REDIS_WAIT_SECONDS=8", env=env, code=1)
    assert "KB_WORKER_KEY must be the same" in refused.stderr and not site.hits

    keyed = cluster.worker(KB_WORKER_KEY=KEY)
    with cluster.redis.monitor() as monitor:
        user.crawl(site.url(), env=env)
        cluster.redis.echo("the end")
        passed = []
        while (command := monitor.next_command()["command"]) != "ECHO the end":
            passed.append(command)
    assert "Only for members" in user.text()
    assert any("sealed" in command for command in passed)
    for secret in (token, site.url(), "Fetched"):
        assert secret not in "".join(passed) + keyless.output + keyed.output
