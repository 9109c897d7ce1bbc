"""The Python API: `KnowledgeBase.open(path).search("...")`."""

import os
import threading
import weakref
from collections.abc import Sequence
from contextlib import nullcontext, suppress
from dataclasses import replace
from functools import cached_property, partial
from pathlib import Path
from shlex import quote
from typing import TYPE_CHECKING, Self

from kbcrawler.errors import KbError
from kbcrawler.providers.bert import ModelUnavailable
from kbcrawler.providers.embeddings import LocalEmbedder
from kbcrawler.providers.search_models import DEFAULT_EMBEDDERS, Models
from kbcrawler.publishing.outputs import open_repaired
from kbcrawler.retrieval.answers import quoted_answer
from kbcrawler.retrieval.dialogue import Dialogue
from kbcrawler.retrieval.fact_answers import FactBook
from kbcrawler.retrieval.history import History, Turn, checked_history, history_bonus
from kbcrawler.retrieval.intents import Intent, paraphrased_intent
from kbcrawler.retrieval.owner_answers import OwnerAnswers
from kbcrawler.retrieval.queries import Query
from kbcrawler.retrieval.ranking import Ranking
from kbcrawler.retrieval.results import Answer, Citation, Contact, Hit
from kbcrawler.retrieval.searcher import QUICKLY_EMBEDDED, Searcher, checked_question
from kbcrawler.retrieval.spelling import load_word_list
from kbcrawler.retrieval.vectors import VectorCache
from kbcrawler.store.database import Store
from kbcrawler.store.read_only import open_to_read, store_stamp
from kbcrawler.store.versions import current
from kbcrawler.terminal import warn

if TYPE_CHECKING:
    from kbcrawler.providers.llm import LanguageModel

__all__ = ["Answer", "Citation", "Contact", "Hit", "KbError", "KnowledgeBase"]
_WARM_UP_QUESTION = "What is this page about?"


class KnowledgeBase:
    """A crawl's output folder, to be searched and asked.

    Keep one open: it holds the models and vectors in memory, can be shared between threads, and
    follows a refresh or a rollback from its next query on. Its methods raise `KbError`.

    A large site is searched partially until `warm_up` or `kbcrawler index` has built its index.
    """

    def __init__(self, store: Store) -> None:
        self.folder = store.folder.absolute()
        self._models = Models()
        self._written = OwnerAnswers(self.folder, self._models)
        self._searcher: Searcher | None = None
        self._facts: FactBook | None = None
        self._lock = threading.Lock()
        # Held while a large site is embedded. It is taken before `_lock`, never after.
        self._indexing = threading.Lock()
        self._thread = threading.local()
        self._searched = store
        self._files = weakref.WeakKeyDictionary({store: store_stamp(self.folder)})

    @classmethod
    def open(cls, path: str | os.PathLike[str]) -> Self:
        """Open the knowledge base in a crawl's output folder."""
        folder = Path(path).expanduser()
        return cls(open_repaired(folder))

    @property
    def store(self) -> Store:
        """Return the calling thread's own connection, for reading pages and versions."""
        store = self._thread.store = self._connected(getattr(self._thread, "store", None))
        return store

    def search(
        self, query: str, k: int = 4, language: str | None = None, history: History | None = None
    ) -> list[Hit]:
        """Return the best `k` records, best first.

        `language`, such as "de", leaves out all others. `history` is as for `ask`.
        """
        query, turns = checked_question(query), checked_history(history)
        with self._lock:
            searcher = self._current()
            return searcher.search(query, k, language, history_bonus(searcher, query, turns))

    def ask(
        self,
        question: str,
        history: History | None = None,
        *,
        tone: str = "",
        use_model: bool = True,
    ) -> Answer:
        """Answer a question with citations. If the site does not say, `answered` is false.

        `history` has the earlier turns as {"role", "content"}, oldest first. `tone` tells a
        language model how to write. `use_model=False` answers with quotations even if one is set.
        """
        question, turns = checked_question(question), checked_history(history)
        look_up = partial(self._look_up, tone=tone, use_model=use_model)
        version = current(self.store)
        facts = self._facts.connected_to(version) if self._facts else FactBook(version)
        self._facts = facts
        written = self._written.book(facts.language)
        dialogue = Dialogue(
            facts,
            look_up,
            self._site_uses,
            self._site_words,
            self._paraphrased,
            written,
            self._languages,
        )
        return dialogue.reply(question, turns)

    def warm_up(self) -> None:
        """Build the index and load the models now, so that the first question need not wait."""
        with self._indexing if self._incomplete_cache() else nullcontext():
            # Again, since another thread may have done the work or seen a newer version.
            if cache := self._incomplete_cache():
                self._complete(cache.connected_to(self.store))
        self.load_answer_models()
        self._look_up(Query(_WARM_UP_QUESTION), [], tone="", use_model=False)

    def load_answer_models(self) -> None:
        """Load the models that `ask` needs and `search` does not."""
        with self._lock:
            searcher = self._current()
            is_read = searcher.is_reranked_by_meaning()
        if is_read:
            with suppress(ModelUnavailable):  # the first question reports it
                self._models.reader()
        self._paraphrased(_WARM_UP_QUESTION)
        load_word_list(current(self.store).main_language() or "en")
        if self._language_model:
            from kbcrawler.providers.verifier import entailment_model

            entailment_model()

    def partial_notice(self) -> str | None:
        """Return a notice if a search would be partial now. A small site is indexed first."""
        return self._notice if self._incomplete_cache() else None

    @property
    def _notice(self) -> str:
        notice = "The search was partial: it ranked only what keywords found."
        if self._indexing.locked():
            return f"{notice} The full index is being built."
        return f"{notice} To build the full index, run: kbcrawler index {quote(str(self.folder))}"

    def _incomplete_cache(self) -> VectorCache | None:
        with self._lock:
            return self._current().load()

    def _complete(self, cache: VectorCache) -> None:
        """Embed all that is missing. Queries go on meanwhile, and have the cores first."""

        def wait_for_query() -> None:
            with self._lock:
                pass

        try:
            cache.fill(pause=wait_for_query)
            cache.of_words()
        except ModelUnavailable as error:
            warn(f"{error} Searching partially.")

    def _may_embed(self) -> int:
        """Return how many passages a query may embed: none that `warm_up` is about to."""
        return 0 if self._indexing.locked() else QUICKLY_EMBEDDED

    def _look_up(self, query: Query, turns: list[Turn], *, tone: str, use_model: bool) -> Answer:
        """Answer one question by a search. No lock is held while a language model writes."""
        ranking = self._rank(query.text, turns)
        answer = self._answer(ranking, query, turns, tone, use_model)
        if not ranking.partial:
            return answer
        notice = " ".join(filter(None, (answer.notice, self._notice)))
        return replace(answer, partial=True, notice=notice)

    def _answer(
        self, ranking: Ranking, query: Query, turns: list[Turn], tone: str, use_model: bool
    ) -> Answer:
        notice, tokens = None, 0
        if use_model and self._language_model:
            from kbcrawler.providers.llm import ModelError
            from kbcrawler.retrieval.llm_answers import written_answer

            try:
                company = current(self.store).company
                model = self._language_model
                return written_answer(model, ranking, self._rank, company, turns, tone)
            except ModelError as error:
                warn(notice := f"{error} Quoting the site instead.")
                tokens = error.tokens
        quoted = quoted_answer(ranking, query.expected, query.margin)
        return replace(quoted, notice=notice, tokens=tokens)

    def _paraphrased(self, question: str) -> Intent | None:
        """Compare a question with the examples, if search uses a model whose scale is known."""
        with self._lock:
            searcher = self._current()
        with suppress(ModelUnavailable):  # the search that follows reports it
            embedder = None if searcher.degraded else self._models.embedder(searcher.index.english)
            if isinstance(embedder, LocalEmbedder) and embedder.name in DEFAULT_EMBEDDERS:
                return paraphrased_intent(question, embedder.name)
        return None

    def _languages(self) -> list[str]:
        with self._lock:
            return self._current().index.languages

    def _site_words(self) -> list[str]:
        with self._lock:
            return list(self._current().index.vocabulary.values())

    def _site_uses(self, words: str) -> bool:
        """Tell whether some passage has each of the words, in any form."""
        with self._lock:
            index = self._current().index
            holders = [
                {n for stem in index.stems(word) for n in index.occurrences(stem).tolist()}
                for word in words.split()
            ]
        return bool(holders and set.intersection(*holders))

    @cached_property
    def _language_model(self) -> "LanguageModel | None":
        from kbcrawler.providers.llm import language_model

        return language_model()

    def _rank(self, question: str, turns: Sequence[Turn] = ()) -> Ranking:
        with self._lock:
            searcher = self._current()
            bonus = history_bonus(searcher, question, turns)
            return searcher.rank(question, thorough=True, bonus=bonus)

    def _current(self) -> Searcher:
        self._searched = self._connected(self._searched)
        version = current(self._searched)
        if not self._searcher or self._searcher.version != version:
            self._searcher = Searcher(version, self._models, self._may_embed)
        return self._searcher

    def _connected(self, store: Store | None) -> Store:
        """Return `store`, or a new connection if the folder's store file has been replaced."""
        folder = self.folder
        found = store_stamp(folder)
        if store is None or found != self._files[store]:
            store = open_to_read(folder)
            self._files[store] = found
        return store

    def close(self) -> None:
        """Close the connections of all threads."""
        with self._indexing, self._lock:
            self._searcher = None
            for store in list(self._files):
                store.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
