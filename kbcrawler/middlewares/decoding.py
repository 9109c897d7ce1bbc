from kbcrawler.handlers.decoding import DecodingMiddleware

__all__ = ["DecodingMiddleware"]
