"""Fetches and converts the default models, so that no test has to wait for them."""

from concurrent.futures import Future, ThreadPoolExecutor

from kbcrawler.providers.search_models import Models
from kbcrawler.providers.verifier import entailment_model

models = Models({})
with ThreadPoolExecutor(2) as pool:
    kinds = (models.reranker, models.embedder)
    loads: list[Future[object]] = [pool.submit(entailment_model), pool.submit(models.reader)]
    loads += [pool.submit(kind, english) for kind in kinds for english in (True, False)]
for load in loads:
    load.result()
