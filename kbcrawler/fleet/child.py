"""One site's crawl, in a process of its own. Its task is the first line of standard input."""

import json
import os
import sys
import threading


def _exit_with_parent() -> None:
    """The parent holds standard input open, and the system closes it however the parent ends."""
    os.read(sys.stdin.fileno(), 1)
    os._exit(1)


def main() -> int:
    task = json.loads(sys.stdin.readline())
    threading.Thread(target=_exit_with_parent, daemon=True).start()

    from kbcrawler.spiders.launch import launch, own_process

    process, crawler = own_process(task["settings"])
    return launch(process, crawler, task["arguments"], result_file=task["result_file"])


if __name__ == "__main__":
    sys.exit(main())
