from contextlib import closing

import pytest

from tests.distributed.cluster import Cluster
from tests.sites import User


@pytest.fixture
def cluster(tmp_path):
    (tmp_path / "cluster").mkdir()
    with closing(Cluster(tmp_path / "cluster")) as started:
        yield started
    for worker in started.workers:
        assert "Traceback" not in worker.output and "s3cret" not in worker.output, worker.output


@pytest.fixture
def other_user(tmp_path):
    (tmp_path / "other").mkdir()
    return User(tmp_path / "other")


@pytest.fixture
def start_crawl(cluster):
    """Starts a publisher in the background, and ends it after the test."""
    processes = []

    def start(user, url, *args):
        processes.append(user.start(*user.crawl_args(url, *args), env=cluster.env))
        return processes[-1]

    yield start
    for process in processes:
        process.kill()
        process.communicate()
