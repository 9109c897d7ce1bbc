from kbcrawler.handlers.refusal import CERTIFICATE, Refusal, as_refusal

__all__ = ["CERTIFICATE", "Refusal", "as_refusal"]
