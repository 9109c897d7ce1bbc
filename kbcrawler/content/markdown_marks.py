"""Marks in a page's Markdown that several of its readers look for."""

import re

STRUCK = re.compile(r"~~[^~\n]{1,500}~~")
CELL_BORDER = re.compile(r"(?<!\\)\|")
