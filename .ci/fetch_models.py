"""Fetches and converts the default models, so that no test has to wait for them."""

from concurrent.futures import ThreadPoolExecutor

from kbcrawler.providers.search_models import Models

models = Models({})
with ThreadPoolExecutor(2) as pool:
    kinds = (models.reader, models.reranker, models.embedder)
    loads = [pool.submit(kind, english) for kind in kinds for english in (True, False)]
for load in loads:
    load.result()
