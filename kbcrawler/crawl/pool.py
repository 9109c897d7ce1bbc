"""What runs in the pool's processes."""

import faulthandler
import gc
import multiprocessing
import os
import signal
import threading
from typing import NamedTuple

import msgspec

from kbcrawler.content.blocks import Selectors
from kbcrawler.content.media_types import HTML
from kbcrawler.errors import KbError


class Job(NamedTuple):
    url: str
    media_type: str
    body: bytes
    selectors: Selectors


def extract(job: Job) -> bytes | str:
    """The encoded ExtractedPage, or why there is none."""
    try:
        if job.media_type == HTML:
            from kbcrawler.html.extraction import extract_page

            page = extract_page(job.body.decode(), job.url, job.selectors)
        else:
            from kbcrawler.documents.reader import extract_document

            page = extract_document(job.body, job.media_type, job.url)
        return msgspec.msgpack.encode(page)
    except KbError as error:
        return str(error)
    except Exception as error:  # noqa: BLE001 - one bad page never stops a run
        return f"{type(error).__name__}: {error}"


def extract_within(jobs: list[Job], seconds: int) -> list[bytes | str]:
    """A page that takes longer ends the process, since a parser in C cannot be interrupted."""
    results = []
    with open(os.devnull, "w") as nowhere:  # noqa: PTH123
        for job in jobs:
            faulthandler.dump_traceback_later(seconds, file=nowhere, exit=True)
            results.append(extract(job))
        faulthandler.cancel_dump_traceback_later()
    return results


def collect_garbage_seldom() -> None:
    """Extraction makes millions of small objects, and nearly all are freed as they go."""
    gc.freeze()
    gc.set_threshold(50_000, 10, 10)


def start_worker() -> None:
    """Ctrl-C is the parent's to handle, and however the parent ends, the worker ends too."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    collect_garbage_seldom()
    extract(Job("", HTML, b"<p>Loading the readers is no page's time.</p>", Selectors()))


def _exit_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
