import os
import sys

import pytest
from hypothesis import settings

from tests.sites import Site, User

# uv installs no bytecode, and many containers forbid writing it. Every process that a test starts
# would then compile each library again, which more than doubles its start.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
sys.dont_write_bytecode = False

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")


@pytest.fixture
def serve():
    """Starts scripted sites, and stops them after the test."""
    sites = []

    def start(routes=None, **options):
        sites.append(Site(routes, **options))
        return sites[-1]

    yield start
    for site in sites:
        site.stop()


@pytest.fixture
def user(tmp_path):
    return User(tmp_path)
