"""Asking a model about passages: several in a request, and fewer when a request fails."""

import json
from collections.abc import Iterator
from dataclasses import replace

from tqdm import tqdm

from kbcrawler.company.facts import Kind
from kbcrawler.company.llm.passages import Passage, shown_text, split
from kbcrawler.company.llm.replies import KINDS, Replies, Reply, Statement, instructions
from kbcrawler.content.prompt_injection import without_orders
from kbcrawler.providers.llm import BadReply, LanguageModel, ModelError, TooLong
from kbcrawler.text.tokens import count_tokens

# A model lists a longer text's facts less thoroughly, however large its context.
_LARGEST_REQUEST = 6000
_SMALLEST_PASSAGE = 200
_PAGE_FRAME = 40
_MOST_FAILURES_IN_A_ROW = 6
_MOST_SERVICES = 40


def request_size(context_tokens: int) -> int:
    """How much page text leaves half of the context for the reply."""
    return min(_LARGEST_REQUEST, context_tokens // 2 - count_tokens(instructions()) - 200)


class Reader:
    """`error` is the last failure. `services` are the names to keep to."""

    def __init__(
        self, model: LanguageModel, replies: Replies, company: str, services: list[str]
    ) -> None:
        self._model, self._replies, self._company = model, replies, company
        self._services = dict.fromkeys(services)
        self._size = request_size(model.settings.context_tokens)
        self._failures = 0
        self.error = ""

    def read(self, passages: list[Passage]) -> None:
        """Each reply is stored as it comes, so that a failure loses nothing that was paid for."""
        try:
            with tqdm(desc="Model", total=len(passages), disable=None, leave=False) as progress:
                for batch in self._batches(passages):
                    self._read_batch(batch)
                    progress.update(len(batch))
        except ModelError as error:
            self.error = str(error)

    def _batches(self, passages: list[Passage]) -> Iterator[list[Passage]]:
        batch: list[Passage] = []
        room = self._size
        for passage in passages:
            if batch and passage.tokens + _PAGE_FRAME > room:
                yield batch
                batch, room = [], self._size
            batch.append(passage)
            room -= passage.tokens + _PAGE_FRAME
        if batch:
            yield batch

    def _read_batch(self, batch: list[Passage]) -> None:
        try:
            found = self._ask(batch) if batch[1:] else [self._ask_in_pieces(batch[0])]
        except BadReply as error:
            if self._failures >= _MOST_FAILURES_IN_A_ROW:
                raise ModelError(str(error)) from None
            self.error = str(error)
            for half in (batch[: len(batch) // 2], batch[len(batch) // 2 :]) if batch[1:] else ():
                self._read_batch(half)
            return
        for passage, statements in zip(batch, found, strict=True):
            self._replies.put(passage, statements)

    def _ask_in_pieces(self, passage: Passage) -> list[Statement]:
        try:
            return self._ask([passage])[0]
        except TooLong:
            if passage.tokens < 2 * _SMALLEST_PASSAGE or self._failures >= _MOST_FAILURES_IN_A_ROW:
                raise
        texts = split(passage.text, passage.tokens * 3 // 5)
        pieces = [replace(passage, text=text, tokens=count_tokens(text)) for text in texts]
        return [statement for piece in pieces for statement in self._ask_in_pieces(piece)]

    def _ask(self, batch: list[Passage]) -> list[list[Statement]]:
        pages = [
            {
                "id": n,
                "url": p.page.url,
                "title": shown_text(p.page.title)[:200],
                "role": p.role,
                "text": p.text,
            }
            for n, p in enumerate(batch, 1)
        ]
        services = list(filter(without_orders, self._services))[:_MOST_SERVICES]
        data = {"company": without_orders(self._company), "services": services, "pages": pages}
        self._failures += 1
        reply = self._model.ask(instructions(), json.dumps(data, ensure_ascii=False), Reply)
        if reply.facts and not any(s.kind.strip().lower() in KINDS for s in reply.facts):
            raise BadReply("The model's reply holds no fact of a kind that was asked for.")
        self._failures = 0
        found: dict[str, list[Statement]] = {str(page["id"]): [] for page in pages}
        ids = {page["url"]: str(page["id"]) for page in pages}
        for statement in reply.facts:
            # One that cites no page is checked against the first, like any other.
            cited = ids.get(statement.page, str(statement.page))
            found.get(cited, found["1"]).append(statement)
            if statement.kind == Kind.SERVICE and statement.name:
                self._services.setdefault(statement.name[:80])
        return list(found.values())
