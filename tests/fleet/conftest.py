import threading

import pytest

from tests.fleet.hooks import Webhook


@pytest.fixture
def webhook():
    with Webhook() as server:
        yield server
        server.shutdown()


@pytest.fixture
def release():
    """Set when the test ends."""
    event = threading.Event()
    yield event
    event.set()
