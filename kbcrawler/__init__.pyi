from kbcrawler.api import Answer, Citation, Hit, KbError, KnowledgeBase

__all__ = ["Answer", "Citation", "Hit", "KbError", "KnowledgeBase"]
__version__: str
