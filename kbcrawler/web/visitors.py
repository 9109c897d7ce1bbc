"""Routes: what visitors asked, and what they could not get."""

from dataclasses import asdict, dataclass, fields
from typing import Annotated, Literal

from fastapi import APIRouter, Query, Response

from kbcrawler.owner.gaps import Gap, GapState, find_gaps
from kbcrawler.owner.reports import conversations_csv
from kbcrawler.store.conversations import Exchange, Message
from kbcrawler.web.context import Limit, Offset, Served
from kbcrawler.web.rendering import render

router = APIRouter(tags=["Visitors"])


@dataclass(frozen=True, kw_only=True)
class RenderedExchange(Exchange):
    """A question and its reply. `html` is the reply, safe to put in a page."""

    html: str


@dataclass
class RenderedConversation:
    """One visitor's exchanges and messages, each oldest first."""

    id: str
    exchanges: list[RenderedExchange]
    messages: list[Message]


@dataclass
class RenderedGap(Gap):
    """A question that got no good answer. `html` is the last reply, safe to put in a page."""

    html: str


@dataclass
class Conversations:
    """A slice of the list of conversations, the list's length, and for how many days it is kept."""

    total: int
    days: int
    items: list[RenderedConversation]


@dataclass
class Gaps:
    """A slice of the list of gaps, and the list's length."""

    total: int
    items: list[RenderedGap]


class CsvResponse(Response):
    """A CSV file."""

    media_type = "text/csv"


@router.get("/conversations")
def conversations(
    served: Served,
    only: Annotated[
        Literal["gaps", "messages"] | None, Query(description="Only those that have one of these.")
    ] = None,
    offset: Offset = 0,
    limit: Limit = 50,
) -> Conversations:
    """List the bot's conversations, the latest first."""
    log, gaps, messages = served.site.log, only == "gaps", only == "messages"
    items = [
        RenderedConversation(found.id, [*map(_rendered, found.exchanges)], found.messages)
        for found in log.conversations(offset, limit, gaps=gaps, messages=messages)
    ]
    return Conversations(log.count(gaps=gaps, messages=messages), log.retention_days(), items)


def _rendered(exchange: Exchange) -> RenderedExchange:
    values = {field.name: getattr(exchange, field.name) for field in fields(exchange)}
    return RenderedExchange(**values, html=render(exchange.reply))


@router.get("/conversations.csv", response_class=CsvResponse)
def export_conversations(served: Served) -> CsvResponse:
    """Get every question, reply, mark and message as a CSV file."""
    headers = {"Content-Disposition": 'attachment; filename="conversations.csv"'}
    return CsvResponse(conversations_csv(served.site.log), headers=headers)


@router.delete("/conversations/{conversation:path}", status_code=204)
def delete_conversation(served: Served, conversation: str) -> None:
    """Erase a conversation and its messages. This cannot be undone."""
    served.site.log.delete(conversation)


@router.get("/gaps")
def gaps(served: Served, state: GapState = "open", offset: Offset = 0, limit: Limit = 50) -> Gaps:
    """List the declined and unhelpful questions, grouped by meaning, the most asked first."""
    found = [gap for gap in find_gaps(served.site.folder) if gap.state == state]
    shown = found[offset : offset + limit]
    return Gaps(len(found), [RenderedGap(**asdict(gap), html=render(gap.reply)) for gap in shown])
