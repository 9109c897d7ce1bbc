import os
import shutil
import subprocess
import sys

import pytest

from kbcrawler.store.database import Store
from tests.retrieval.bakery import PAGES, publish
from tests.sites import BIN, clean_environment

# Root may write anywhere, unless it gives that up.
AS_READER = ["setpriv", "--bounding-set=-dac_override"] if os.geteuid() == 0 else []
pytestmark = pytest.mark.skipif(
    bool(AS_READER)
    and (not shutil.which("setpriv") or subprocess.run([*AS_READER, "true"]).returncode != 0),
    reason="root cannot give up its right to write",
)
READER = """
import sys
from kbcrawler import KnowledgeBase
with KnowledgeBase.open("kb") as kb:
    for line in sys.stdin:
        print(kb.search(line)[0].title, flush=True)
"""


def allow_writing(folder, allowed):
    for path in [folder, *folder.iterdir()]:
        path.chmod(0o755 if allowed else 0o555)


@pytest.fixture
def start(folder, tmp_path):
    (scratch := tmp_path / "scratch").mkdir()
    env = clean_environment(KB_EMBEDDING_MODEL="none", TMPDIR=str(scratch))
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    allow_writing(publish(folder), False)
    yield lambda *command: subprocess.Popen([*AS_READER, *command], env=env, text=True, **pipes)
    allow_writing(folder, True)
    assert not list(scratch.iterdir())


def test_a_read_only_knowledge_base_is_searched_and_followed(start, folder):
    with start(sys.executable, "-c", READER) as reader:

        def first(question):
            print(question, file=reader.stdin, flush=True)
            return reader.stdout.readline().strip()

        assert first("refund") == "Refunds"
        allow_writing(folder, True)
        with Store.open(folder) as owner:  # while it is open, the new version is only in the log
            assert owner.id
            publish(folder, PAGES | {"/parking": "# Parking\n\nPark behind the shop."})
            (folder / "chunks_index.json").touch()
            allow_writing(folder, False)
            assert first("parking") == "Parking"


def test_commands_read_it_and_refuse_to_change_it(start):
    assert start(BIN / "kbcrawler", "versions", "kb").communicate()[1] == ""
    assert start(BIN / "kbcrawler", "status", "kb").communicate()[1] == ""
    rollback = start(BIN / "kbcrawler", "rollback", "kb")
    assert "it is read-only" in rollback.communicate()[1]
    assert rollback.returncode == 1


def test_a_server_that_is_stopped_leaves_no_copy(start, tmp_path):
    with start(BIN / "kbcrawler", "serve", "kb", "--port", "0") as server:
        assert server.stdout.readline().startswith("Serving")
        server.terminate()
    assert not list((tmp_path / "scratch").iterdir())
