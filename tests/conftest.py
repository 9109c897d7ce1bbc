import pytest
from hypothesis import settings

from tests.sites import Site, User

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
