"""Who goes where. test_scrapyd.py asks real nodes; here their answers are given."""

import pytest

from kbcrawler.errors import KbError, UsageError
from kbcrawler.fleet.cluster import Cluster
from kbcrawler.fleet.node import Node
from kbcrawler.fleet.tasks import Task


@pytest.fixture
def place(tmp_path, monkeypatch):
    """Each keyword is a node, with the sites that it holds, or None if it is down."""

    def run(sites, **nodes):
        def check(node):
            if nodes[node.name[7:-5]] is None:
                raise KbError(f"{node.name} does not answer.")

        held = {Node(name).name: list(kept) for name, kept in nodes.items() if kept is not None}
        monkeypatch.setattr(Node, "check", check)
        monkeypatch.setattr(Cluster, "_survey", lambda *_: held)
        tasks = [Task(name=s, source=f"https://{s}.example/", table={"out": s}) for s in sites]
        placed = Cluster(list(map(Node, nodes)), tmp_path / "sites.toml").place(tasks)
        return ["refused" if task.refusal else node[7:-5] for task, node in placed]

    return run


def test_a_new_node_gets_only_new_sites(place):
    assert place("abc", one="", two="") == ["one", "two", "one"]
    assert place("dcba", new="", two="b", one="ac") == ["new", "one", "two", "one"]


def test_a_node_that_is_down_keeps_its_sites_and_gets_no_new_one(place):
    place("ab", one="", two="")
    assert place("abc", one=None, two="b") == ["refused", "two", "two"]


def test_a_node_is_found_at_its_new_address(place):
    place("a", one="")
    assert place("a", two="", renamed="a") == ["renamed"]


def test_with_the_record_lost_nothing_starts_afresh_until_every_node_has_answered(place):
    for _ in range(2):
        assert place("ab", one=None, two="b") == ["refused", "two"]
    assert place("ab", one="a", two="b") == ["one", "two"]


def test_a_first_run_goes_on_without_a_node_that_is_down(place):
    assert place("ab", one=None, two="") == ["two", "two"]


def test_a_nodes_name_has_no_password():
    assert Node("HTTP://deploy:p@ss/word@Node.example:6800/").name == "http://node.example:6800"
    with pytest.raises(UsageError) as caught:
        Node("ftp://deploy:s3cret@node.example")
    assert "s3cret" not in str(caught.value)
