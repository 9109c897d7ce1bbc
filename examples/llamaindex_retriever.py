"""A knowledge base as a LlamaIndex retriever. Needs llama-index-core.

python examples/llamaindex_retriever.py kb/example.com "How much is delivery?"
"""

import sys

from llama_index.core.retrievers import BaseRetriever
from llama_index.core.schema import NodeWithScore, QueryBundle, TextNode

from kbcrawler import KnowledgeBase


class KbRetriever(BaseRetriever):
    def __init__(self, kb: KnowledgeBase, k: int = 4) -> None:
        super().__init__()
        self.kb = kb
        self.k = k

    def _retrieve(self, query_bundle: QueryBundle) -> list[NodeWithScore]:
        return [
            NodeWithScore(
                node=TextNode(
                    id_=hit.id,
                    text=hit.content,
                    metadata={
                        "source": hit.source,
                        "path": hit.path,
                        "fetched": hit.fetched,
                        "published": hit.published,
                    },
                ),
                score=hit.score,
            )
            for hit in self.kb.search(query_bundle.query_str, self.k)
        ]


if __name__ == "__main__":
    folder, question = sys.argv[1:]
    with KnowledgeBase.open(folder) as kb:
        for found in KbRetriever(kb).retrieve(question):
            print(found.metadata["source"], found.metadata["path"])
