"""Checks that a site's quotes support what a language model says. Start at `unsupported`."""

from kbcrawler.providers.bert import ENTAILMENT_MODEL
from kbcrawler.providers.verifier.entailment import (
    entailment_model,
    unsupported,
    without_yes_or_no,
)
from kbcrawler.providers.verifier.reading import Quote

__all__ = [
    "CHECKS_VERSION",
    "ENTAILMENT_MODEL",
    "Quote",
    "entailment_model",
    "unsupported",
    "without_yes_or_no",
]

# Raise this when a check changes, so that stored verdicts are made again.
CHECKS_VERSION = 8
