"""The writer's lock of a knowledge base. The system releases it however its process ends."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from kbcrawler.errors import KbError

LOCK_FILE = ".kbcrawler.lock"


class Busy(KbError):
    """Another process is writing to the knowledge base."""


@contextmanager
def writing(folder: Path) -> Iterator[None]:
    """Hold the writer's lock during the block. Raises Busy if another process has it."""
    from filelock import FileLock, Timeout

    lock = FileLock(folder / LOCK_FILE, blocking=False, thread_local=False)
    try:
        lock.acquire()
    except Timeout:
        raise Busy(
            f"Another kbcrawler process is writing to {folder}. Try again when it has ended."
        ) from None
    except OSError as error:
        raise KbError(f"Cannot write to {folder}: {error.strerror}.") from error
    try:
        yield
    finally:
        lock.release()
