"""The names under which some readers still import text/normalize.py."""

from kbcrawler.text.normalize import strip_invisible as visible
from kbcrawler.text.normalize import strip_invisible_in_code as visible_code
from kbcrawler.text.normalize import without_invisible_entities

__all__ = ["visible", "visible_code", "without_invisible_entities"]
