"""Runs `kbcrawler` and `scrapy` in forks of a process that has already loaded what they need.

Loading is most of the cost of a small crawl. A fork is still a process of its own, which runs the
installed script with its own folder, environment and pipes, and exits in the usual way.
"""

import atexit
import gc
import json
import os
import pkgutil
import runpy
import signal
import socket
import subprocess
import sys
import tempfile
from collections import deque
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from importlib import import_module
from pathlib import Path

ROOT = Path(__file__).parent.parent
PROGRAMS = ("kbcrawler", "scrapy")
# Any other variable may be read while Python starts or a library loads, which a fork is past.
LATE_VARIABLES = ("KB_", "OPENAI_", "SCRAPY_", "PYTHONPATH")
# Forks have their server's hash seed. Two servers take turns, so that a test which compares two
# runs still notices output that depends on the order of a set.
SERVERS = 2


def can_fork(program, variables):
    """Tell whether a fork that is given these variables behaves as a new process would."""
    # On macOS, system libraries are not safe to use after a fork.
    if sys.platform != "linux" or program not in PROGRAMS:
        return False
    return all(name.startswith(LATE_VARIABLES) for name in variables)


class Server:
    """A loaded process, which runs one command at a time."""

    def __init__(self, env):
        self._socket, theirs = socket.socketpair()
        with theirs:
            self._process = subprocess.Popen(
                [sys.executable, "-m", __name__, str(theirs.fileno())],
                cwd=ROOT,
                env=env,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                pass_fds=[theirs.fileno()],
            )
        self._replies = self._socket.makefile()
        atexit.register(self.stop)

    def run(self, command, cwd, env, timeout):
        """Run a command, and return its exit code, its output and its error output."""
        (out, their_out), (err, their_err) = os.pipe(), os.pipe()
        socket.send_fds(self._socket, [b"."], [their_out, their_err])
        os.close(their_out)
        os.close(their_err)
        self._socket.sendall(json.dumps([command, str(cwd), env]).encode() + b"\n")
        pid = int(self._replies.readline())
        threads = ThreadPoolExecutor()
        parts = [threads.submit(self._replies.readline)]
        parts += [threads.submit(_read_to_end, pipe) for pipe in (out, err)]
        try:
            code, stdout, stderr = (part.result(timeout) for part in parts)
        finally:
            threads.shutdown(wait=False)
            if not parts[0].done():
                with suppress(ProcessLookupError):
                    os.kill(pid, signal.SIGKILL)
        return int(code), stdout, stderr

    def stop(self):
        self._process.kill()
        self._process.wait()


def _read_to_end(pipe):
    with os.fdopen(pipe) as stream:
        return stream.read()


class Servers:
    """Starts servers as they are needed, all with the environment `env`."""

    def __init__(self, env):
        self._env = env | {"PYTHONPATH": "", "PYTHONDONTWRITEBYTECODE": ""}
        self._idle = deque([None] * SERVERS)

    def run(self, command, cwd, env, timeout):
        """Run a command on the server that has waited longest. It is thread-safe."""
        server = None
        with suppress(IndexError):
            server = self._idle.popleft()
        server = server or Server(self._env)
        result = server.run(command, cwd, env, timeout)
        self._idle.append(server)
        return result


def _load():
    """Import the crawler, and fill the caches that depend on no site, such as compiled patterns."""
    from kbcrawler import settings
    from kbcrawler.text.tokens import count_tokens
    from tests.company.building import document

    for module in ("cli.main", "cli.crawl", "commands.crawl", "spiders.launch", "providers.llm"):
        import_module(f"kbcrawler.{module}")
    for name, components in vars(settings).items():
        if name.endswith(("MIDDLEWARES_BASE", "EXTENSIONS_BASE", "PIPELINES_BASE")):
            for component in components:
                pkgutil.resolve_name(component)
    count_tokens("")
    pages = sorted((ROOT / "examples/demo-site").glob("*.html"))
    with tempfile.TemporaryDirectory() as folder:
        document(Path(folder), {f"/{page.name}": page.read_text("utf-8") for page in pages})
    # As for the installed script, the tests cannot be imported unless PYTHONPATH names them.
    for name in [name for name in sys.modules if name.partition(".")[0] == "tests"]:
        del sys.modules[name]
    gc.freeze()


def _serve(connection):
    """Fork for each request, and reply with the fork's id and exit code. Only a fork returns."""
    with connection, connection.makefile("rw") as lines:
        while pipes := socket.recv_fds(connection, 1, 2)[1]:
            request = json.loads(lines.readline())
            pid = os.fork()
            for number, pipe in enumerate(pipes, 1):
                if not pid:
                    os.dup2(pipe, number)
                os.close(pipe)
            if not pid:
                return request
            print(pid, file=lines, flush=True)
            print(os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]), file=lines, flush=True)
    sys.exit()


def _run_script(command, cwd, env):
    os.chdir(cwd)
    os.environ.clear()
    os.environ.update(env)
    added = filter(None, env.get("PYTHONPATH", "").split(os.pathsep))
    sys.path[:1] = [str(Path(command[0]).parent), *added]
    sys.argv = command
    runpy.run_path(command[0], run_name="__main__")


if __name__ == "__main__":
    _load()
    _run_script(*_serve(socket.socket(fileno=int(sys.argv[1]))))
