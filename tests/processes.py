"""Waiting for real processes, and looking at them while they may be ending."""

import os
import socket
import time
from contextlib import suppress

import psutil
import pytest


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def require(present, what):
    if not present:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{what} is not installed")


def wait_for(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.05)
    return found


def descendants(process):
    return psutil.Process(process.pid).children(recursive=True)


def alive(processes):
    """The command line of each process that still runs."""
    commands = {}
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            if process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
                commands[process] = " ".join(process.cmdline())
    return commands


def kill(processes):
    for process in processes:
        with suppress(psutil.NoSuchProcess):  # it may have ended with its parent
            process.kill()
