"""Point it at a website and get a knowledge base that a chatbot can be trusted with."""

from importlib import import_module

__version__ = "0.2.0.dev0"


def __getattr__(name: str) -> object:
    """Import the API on first use, so that a crawl and --help do not pay for it."""
    if name in ("Answer", "Citation", "Hit", "KbError", "KnowledgeBase"):
        return getattr(import_module("kbcrawler.api"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
