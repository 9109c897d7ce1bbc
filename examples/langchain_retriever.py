"""A knowledge base as a LangChain retriever. Needs langchain-core.

python examples/langchain_retriever.py kb/example.com "How much is delivery?"
"""

import sys

from langchain_core.callbacks import CallbackManagerForRetrieverRun
from langchain_core.documents import Document
from langchain_core.retrievers import BaseRetriever

from kbcrawler import KnowledgeBase


class KbRetriever(BaseRetriever):
    kb: KnowledgeBase
    k: int = 4

    def _get_relevant_documents(
        self, query: str, *, run_manager: CallbackManagerForRetrieverRun
    ) -> list[Document]:
        return [
            Document(
                hit.content,
                id=hit.id,
                metadata={
                    "source": hit.source,
                    "path": hit.path,
                    "fetched": hit.fetched,
                    "published": hit.published,
                    "score": hit.score,
                },
            )
            for hit in self.kb.search(query, self.k)
        ]


if __name__ == "__main__":
    folder, question = sys.argv[1:]
    with KnowledgeBase.open(folder) as kb:
        for document in KbRetriever(kb=kb).invoke(question):
            print(document.metadata["source"], document.metadata["path"])
