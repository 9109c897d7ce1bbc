"""The code that runs in the extraction pool's worker processes."""

import faulthandler
import gc
import multiprocessing
import os
import signal
import threading
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import msgspec

from kbcrawler.content.blocks import Selectors
from kbcrawler.content.media_types import HTML
from kbcrawler.errors import KbError


class Job(NamedTuple):
    """A stored page to extract."""

    url: str
    media_type: str
    body: bytes
    selectors: Selectors


def extract(job: Job, on_progress: Callable[[], None] = lambda: None) -> bytes | str:
    """Extract a page. Returns the encoded ExtractedPage, or a text that says why there is none."""
    try:
        if job.media_type == HTML:
            from kbcrawler.html.extraction import extract_page

            page = extract_page(job.body.decode(), job.url, job.selectors)
        else:
            from kbcrawler.documents.reader import extract_document

            page = extract_document(job.body, job.media_type, job.url, on_progress)
        return msgspec.msgpack.encode(page)
    except KbError as error:
        return str(error)
    except Exception as error:  # noqa: BLE001 - one bad page never stops a run
        return f"{type(error).__name__}: {error}"


def extract_within(jobs: list[Job], seconds: int) -> list[bytes | str]:
    """Extract pages, ending the process if one takes too long: a C parser cannot be interrupted."""
    results = []
    with open(os.devnull, "w") as nowhere:  # noqa: PTH123
        restart = partial(faulthandler.dump_traceback_later, seconds, file=nowhere, exit=True)
        for job in jobs:
            restart()
            # OCR takes seconds for each scanned page, so each one restarts the limit.
            results.append(extract(job, restart))
        faulthandler.cancel_dump_traceback_later()
    return results


def collect_garbage_seldom() -> None:
    """Run the cycle collector less often: extraction's millions of objects are freed without it."""
    gc.freeze()
    gc.set_threshold(50_000, 10, 10)


def start_worker() -> None:
    """Set up a worker: it leaves Ctrl-C to its parent, and exits when the parent does."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    collect_garbage_seldom()
    extract(Job("", HTML, b"<p>Loading the readers is no page's time.</p>", Selectors()))


def _exit_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
