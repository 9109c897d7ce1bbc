"""One site's crawl, in a process of its own. Its task is the first line of standard input."""

import json
import os
import sys
import threading


def _take_input() -> int:
    """Move the parent's pipe to a descriptor of its own, and leave standard input empty.

    On Windows, whatever touches a pipe waits for a read that is under way on it. Loading a DLL and
    starting a process both touch standard input, and would hang.
    """
    pipe = os.dup(sys.stdin.fileno())
    empty = os.open(os.devnull, os.O_RDONLY)
    os.dup2(empty, sys.stdin.fileno())
    os.close(empty)
    return pipe


def _exit_with_parent(pipe: int) -> None:
    """Exit when the pipe closes, which it does however the parent process ends."""
    os.read(pipe, 1)
    os._exit(1)


def main() -> int:
    """Run the crawl that standard input describes, and return its exit code."""
    task = json.loads(sys.stdin.readline())
    threading.Thread(target=_exit_with_parent, args=[_take_input()], daemon=True).start()

    from kbcrawler.spiders.launch import launch, own_process

    process, crawler = own_process(task["settings"])
    mode, result_file = task["mode"], task["result_file"]
    return launch(process, crawler, task["arguments"], mode=mode, result_file=result_file)


if __name__ == "__main__":
    sys.exit(main())
