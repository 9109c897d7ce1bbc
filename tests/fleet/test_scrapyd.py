import json
import shutil
import subprocess
import zipfile
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

import httpx
import pytest

from kbcrawler.spiders.job import read_result
from tests.delivery.servers import running
from tests.fleet.hooks import small_site, stall, write_sites
from tests.processes import alive, descendants, free_port, require, wait_for
from tests.sites import BIN, ROOT, Reply, clean_environment, page, prose

# Scrapyd answers nobody while it starts a process to list the egg's spiders.
PATIENCE = 120
MARK = "Read by the egg's own code."
# The extraction of the egg says where it ran. The installed copy's does not.
MARKING = f"""

_extract = extract


def extract(job, *rest):
    where = b"a worker" if multiprocessing.parent_process() else b"the job"
    marked = job.body.replace(b"WHERE", b"{MARK} In " + where + b".")
    return _extract(job._replace(body=marked), *rest)
"""
SCRIPTED = (
    '<!doctype html><html lang="en"><title>App</title><div id="root"></div><script>'
    f'root.innerHTML = "<h1>App</h1><p>Drawn by a script. {prose("app")}</p>"</script></html>'
)


@dataclass
class Node:
    folder: Path
    url: str
    process: subprocess.Popen

    def call(self, service, **data):
        data = {"project": "kbcrawler", **data}
        return httpx.post(f"{self.url}/{service}.json", data=data, timeout=PATIENCE).json()

    def get(self, path):
        return httpx.get(f"{self.url}/{path}", timeout=PATIENCE)

    def schedule(self, **arguments):
        return self.call("schedule", spider="site", **arguments)["jobid"]

    def log(self, job):
        """Once the job has ended."""
        status = f"status.json?job={job}"
        wait_for(lambda: self.get(status).json()["currstate"] == "finished", seconds=240)
        return self.get(f"logs/kbcrawler/site/{job}.log").text

    def processes(self):
        return descendants(self.process)

    def stores(self):
        return {path.parent.name for path in self.folder.glob("*/store.sqlite")}


@pytest.fixture(scope="module")
def clone(tmp_path_factory):
    require((BIN / "scrapyd").exists(), "The scrapyd extra")
    folder = tmp_path_factory.mktemp("clone")
    for name in ("kbcrawler", "deploy"):
        shutil.copytree(ROOT / name, folder / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("setup.py", "scrapy.cfg", "pyproject.toml"):
        shutil.copy(ROOT / name, folder)
    with (folder / "kbcrawler/crawl/pool.py").open("a") as file:
        file.write(MARKING)
    return folder


@pytest.fixture
def start_node(clone, tmp_path):
    def start(name):
        folder, port = tmp_path / name, free_port()
        folder.mkdir()
        (folder / "scrapyd.conf").write_text(f"[scrapyd]\nhttp_port={port}\npoll_interval=0.1\n")
        url = f"http://127.0.0.1:{port}"
        process = stack.enter_context(running([BIN / "scrapyd"], folder, url))
        with (clone / "scrapy.cfg").open("a") as file:
            file.write(f"\n[deploy:{port}]\nurl = {url}/\n")
        deploy = [BIN / "scrapyd-deploy", str(port)]
        reply = subprocess.check_output(deploy, cwd=clone, env=clean_environment())
        assert json.loads(reply)["status"] == "ok", reply
        return Node(folder, url, process)

    with ExitStack() as stack:
        yield start


def timeless(folder):
    index = json.loads((folder / "chunks_index.json").read_text())
    chunks = [chunk | {"fetched": None} for chunk in index["chunks"]]
    return chunks, *((folder / name).read_text() for name in ("scraped_raw.txt", "llms.txt"))


def test_a_job_runs_the_eggs_code_and_gives_the_command_lines_files(
    start_node, user, serve, release
):
    require(shutil.which("chromium"), "Chromium")
    node = start_node("node")
    (egg,) = node.folder.glob("eggs/kbcrawler/*.egg")
    data = {p.relative_to(ROOT).as_posix() for p in (ROOT / "kbcrawler").rglob("*.*")}
    assert {name for name in data if "__pycache__" not in name} <= {
        *zipfile.ZipFile(egg).namelist()
    }

    site = serve(small_site("job"))
    site.routes["/a"] = page("Offers", f"<p>{prose(1)}</p><p class=promo>Buy now, pay later.</p>")
    for folder in (user.folder, node.folder):
        write_sites(folder, job={"url": site.url(), "remove_selectors": [".promo"]})
    job = node.schedule(url=site.url(), out="kb", company="Job Ltd")
    user.crawl(site.url(), "--company", "Job Ltd")
    log = node.log(job)
    assert read_result(log)["result"] == "published" and "Published version 1" in log
    assert timeless(node.folder / "kb") == timeless(user.kb)
    assert "Buy now" not in user.text()

    # A page this large is extracted in the pool.
    large = page("Large", f"<p>WHERE {prose(2)}</p><!-- {'x' * 3_500_000} -->")
    site.routes |= {"/a": large, "/b": SCRIPTED, "/robots.txt": Reply(status=404)}
    assert read_result(node.log(node.schedule(url=site.url(), out="both")))["ok"]
    text = (node.folder / "both" / "scraped_raw.txt").read_text()
    assert f"{MARK} In a worker." in text and "Drawn by a script." in text

    links = [f"/large{n}" for n in range(9)]
    site.routes |= {
        link: page(link, f"<p>{prose(link)}</p><!-- {'x' * 380_000} -->") for link in links
    }
    site.routes |= {"/": page("Home", links=[*links, "/b", "/c"]), "/c": stall(release)}
    job = node.schedule(url=site.url(), out="cancelled")

    def busy():
        commands = " ".join(alive(node.processes()).values())
        return "multiprocessing.spawn" in commands and "chrom" in commands and node.processes()

    processes = wait_for(busy)
    assert node.call("cancel", job=job)["prevstate"] == "running"
    assert read_result(node.log(job)) is None
    wait_for(lambda: not alive(processes), seconds=30)


def test_sites_are_spread_and_stay_with_their_stores(start_node, user, serve, webhook, release):
    one, two = start_node("one"), start_node("two")
    first, second, third = serve(small_site("first")), serve(small_site("second")), serve({})
    (two.folder / ".env").write_text("PASSWORD=s3cret\n")
    sites = {
        "first": {"url": first.url(), "out": "first", "webhook": webhook.url},
        "second": {"url": second.url(), "out": "second", "auth": "bot:${PASSWORD}"},
        "exposed": {"url": third.url(), "auth": "bot:s3cret"},
    }

    def crawl(*nodes, code):
        options = [part for node in nodes for part in ("--scrapyd", node.url)]
        result = user.run("crawl", "--all", "--json", *options, code=code)
        assert "s3cret" not in result.output
        names = {one.url: "one", two.url: "two", None: None}
        return {e["site"]: (names[e.get("node")], e["result"]) for e in result.json}, result.stderr

    write_sites(user.folder, **sites)
    results, errors = crawl(one, two, code=1)
    assert results == {
        "first": ("one", "published"),
        "second": ("two", "published"),
        "exposed": (None, "failed"),
    }
    assert "`auth` may hold a secret" in errors
    assert second.hits[-1].headers["authorization"] == "Basic Ym90OnMzY3JldA=="
    assert [post["result"] for post in webhook.take()] == ["published"]
    for node in (one, two):
        kept = [
            node.folder / "server.log",
            *node.folder.glob("logs/*/*/*"),
            *node.folder.glob("dbs/*"),
        ]
        assert not any(b"s3cret" in path.read_bytes() for path in kept)

    # With the record lost and the nodes in another order, the nodes tell where the stores are.
    del sites["exposed"]
    write_sites(user.folder, **sites)
    (user.folder / "sites.nodes.json").unlink()
    (two.folder / "second" / "corrections.toml").write_text("[facts\n")
    results, errors = crawl(two, one, code=1)
    assert results == {"first": ("one", "unchanged"), "second": ("two", "failed")}
    assert "corrections.toml is not valid TOML" in errors
    status = [(s["node"], s["version"], s["result"]) for s in user.run("status", "--json").json]
    assert status == [(one.url, 1, "unchanged"), (two.url, 1, "failed")]

    write_sites(user.folder, first=sites["first"])
    first.routes["/"] = stall(release)
    first.hits.clear()
    process = user.start("crawl", "--all", "--scrapyd", one.url)
    wait_for(lambda: "/" in first.requested())
    process.terminate()
    process.communicate(timeout=60)
    wait_for(lambda: not alive(one.processes()), seconds=30)

    one.process.kill()
    one.process.wait()
    results, errors = crawl(two, one, code=1)
    assert results == {"first": ("one", "failed")} and "on a node that is down" in errors
    assert "which no --scrapyd names" in crawl(two, code=1)[1]
    assert (one.stores(), two.stores()) == ({"first"}, {"second"})
    assert [post["result"] for post in webhook.take()] == ["failed", "failed"]
