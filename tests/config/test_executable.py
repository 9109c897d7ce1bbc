"""What the fork server's imports could hide, checked on the installed executable."""

import pytest

from kbcrawler.cli.main import COMMANDS
from tests.sites import User, page

COMMAND_OF_MODULE = {
    module: name for group in COMMANDS.values() for name, (module, _) in group.items()
}


@pytest.mark.parametrize("name", COMMAND_OF_MODULE.values())
def test_each_module_of_commands_loads_in_a_new_process(user, name):
    assert f"Usage: kbcrawler {name}" in user.run(name, "--help", fork=False).stdout


def test_a_fork_and_a_new_process_crawl_and_fail_alike(serve, tmp_path):
    site = serve({"/": page("Home", links=["/a"]), "/a": page("A")})
    seen = []
    for fork in (True, False):
        user = User(tmp_path / str(fork))
        user.folder.mkdir()
        failure = user.run("versions", "kb", code=1, fork=fork)
        crawl = user.run("crawl", site.url(), "--out", "kb", "--pace", "fast", fork=fork)
        seen.append((failure, crawl, user.text()))
    assert seen[0] == seen[1]
