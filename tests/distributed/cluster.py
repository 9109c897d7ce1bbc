"""A real Redis on loopback, and real workers at it."""

import shutil
import subprocess
from contextlib import suppress
from urllib.parse import quote

import redis

from tests.processes import free_port, require, wait_for
from tests.sites import BIN, Reply, clean_environment, page, prose

PASSWORD = "s3cret/p@ss#word"


class Worker:
    def __init__(self, folder, args, env):
        self._log = folder / "worker.log"
        with self._log.open("w") as log:
            self.process = subprocess.Popen(
                [BIN / "kbcrawler", "worker", *args],
                cwd=folder,
                env=clean_environment(**env),
                stdout=log,
                stderr=log,
            )

    @property
    def output(self):
        return self._log.read_text()

    def wait_to_say(self, words, times=1):
        wait_for(lambda: self.output.count(words) >= times or self.process.poll() is not None)
        assert self.process.poll() is None, self.output

    def done(self, runs=1):
        """How many pages it fetched and rendered in its last run."""
        self.wait_to_say(" rendered.", runs)
        words = self.output.rpartition(" rendered.")[0].split()
        return int(words[-3]), int(words[-1])

    def kill(self):
        self.process.kill()
        self.process.wait()


class Cluster:
    def __init__(self, folder):
        require(shutil.which("redis-server"), "redis-server")
        self.folder, self.port, self.workers = folder, free_port(), []
        # As people type it, with nothing escaped.
        self.url = f"redis://:{PASSWORD}@127.0.0.1:{self.port}/1"
        self.env = {"KB_REDIS_URL": self.url}
        self.redis = redis.Redis.from_url(self.url.replace(PASSWORD, quote(PASSWORD, safe="")))
        self.start_redis()

    def start_redis(self):
        options = {"port": self.port, "bind": "127.0.0.1", "requirepass": PASSWORD, "save": ""}
        words = [str(word) for name, value in options.items() for word in (f"--{name}", value)]
        self._server = subprocess.Popen(
            ["redis-server", *words], cwd=self.folder, stdout=subprocess.DEVNULL
        )
        wait_for(self._answers)

    def _answers(self):
        with suppress(redis.ConnectionError):
            return self.redis.ping()

    def stop_redis(self):
        self._server.kill()
        self._server.wait()

    def worker(self, *args, **env):
        folder = self.folder / f"worker-{len(self.workers)}"
        folder.mkdir()
        self.workers.append(Worker(folder, args, self.env | env))
        self.workers[-1].wait_to_say("Working for")
        return self.workers[-1]

    def find(self, pattern="*"):
        return [key.decode() for key in self.redis.keys(pattern)]

    def close(self):
        for worker in self.workers:
            worker.kill()
        self.stop_redis()


def plain_site(pages, name="Page"):
    paths = [f"/{n}" for n in range(1, pages)]
    return {"/": page(name, links=paths)} | {path: page(f"{name} {path[1:]}") for path in paths}


def scripted_site(pages, delayed=lambda reply: reply):
    """Empty pages that a script fills with what `/api` answers."""
    shell = (
        '<!doctype html><html lang="en"><title>App</title><div id="root"></div><script>'
        'fetch("/api" + location.pathname).then(r => r.text()).then(t => root.innerHTML = t)'
        "</script></html>"
    )
    paths = [f"/{n}" for n in range(1, pages)]
    routes = {}
    for path in ["/", *paths]:
        links = "".join(f'<a href="{link}">{link}</a> ' for link in paths if path == "/")
        text = f"<nav>{links}</nav><main><h1>Part {path}</h1><p>{prose(path, 120)}</p></main>"
        routes |= {path: shell, f"/api{path}": delayed(Reply(text))}
    return routes
