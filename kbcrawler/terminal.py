"""Prints text to the terminal, without control characters."""

import re
import sys

# Control characters but for tab and newline, and the marks that reorder what is shown.
_CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def printable(text: str) -> str:
    """Neutralize the control characters in a site's text, which a terminal would obey."""
    return _CONTROLS.sub("", text)


def say(text: str = "") -> None:
    """Print a line to standard output."""
    # A site's text need not fit the terminal's encoding. Standard error escapes it by itself.
    encoding = sys.stdout.encoding or "utf-8"
    print(printable(text).encode(encoding, "backslashreplace").decode(encoding), flush=True)


def warn(text: str) -> None:
    """Print a line to standard error."""
    print(printable(text), file=sys.stderr, flush=True)
