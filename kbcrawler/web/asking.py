"""Routes: search and answers."""

from dataclasses import asdict, dataclass, fields
from typing import Annotated, Any

from fastapi import APIRouter, Query
from pydantic import BaseModel, Field

from kbcrawler.api import Answer, Citation, Hit
from kbcrawler.background_index import PATIENCE
from kbcrawler.retrieval.history import ABOUT_HISTORY, read_history
from kbcrawler.retrieval.questions import MAX_QUESTION
from kbcrawler.retrieval.searcher import MAX_RESULTS
from kbcrawler.web.context import Served
from kbcrawler.web.rendering import render, render_excerpt

router = APIRouter(tags=["Ask"])
_WAIT = "Seconds to wait for the models, or for a small site's index."
_INDEXING: dict[int | str, dict[str, str]] = {503: {"description": "The index is not ready yet"}}


class Question(BaseModel):
    """A question to answer."""

    question: str = Field(
        description="The question.", json_schema_extra={"maxLength": MAX_QUESTION}
    )
    history: list[dict[str, Any]] | None = Field(None, description=ABOUT_HISTORY)
    use_model: bool = Field(True, description="False quotes the site even if a model is set.")
    wait: float | None = Field(None, ge=0, le=PATIENCE, description=_WAIT)


@dataclass(kw_only=True)
class RenderedHit(Hit):
    """A search result. `html` is its `passage`, safe to put in a page."""

    html: str


@dataclass(kw_only=True)
class RenderedCitation(Citation):
    """A source. `html` is its `quote`, safe to put in a page."""

    html: str


@dataclass(kw_only=True)
class RenderedAnswer(Answer):
    """An answer, in which a mark such as [1] refers to `citations`.

    With no `model`, it is made of quotes. `html` is `answer`, safe to put in a page.
    """

    html: str
    citations: list[RenderedCitation]  # type: ignore[assignment]
    related: list[RenderedCitation]  # type: ignore[assignment]


@router.post("/ask", responses=_INDEXING)
def ask(body: Question, served: Served) -> RenderedAnswer:
    """Answer a question with citations, or decline if the site does not say."""
    answer = served.index.ask(body.question, body.wait, body.history, use_model=body.use_model)
    records = served.version.records_by_id(x.id for x in (*answer.citations, *answer.related))

    def rendered(cited: Citation) -> RenderedCitation:
        whole = records[cited.id].content if cited.id in records else ""
        html = render_excerpt(cited.quote, whole, cited.source)
        return RenderedCitation(**asdict(cited), html=html)

    values = {field.name: getattr(answer, field.name) for field in fields(answer)}
    values |= {name: [*map(rendered, values[name])] for name in ("citations", "related")}
    return RenderedAnswer(**values, html=render(answer.answer))


@router.get("/search", responses=_INDEXING)
def search(
    served: Served,
    q: Annotated[str, Query(description="A question, keywords or an exact identifier.")],
    k: Annotated[int, Query(ge=1, le=MAX_RESULTS, description="How many results.")] = 4,
    language: Annotated[str | None, Query(description="Only this language, such as de.")] = None,
    wait: Annotated[float | None, Query(ge=0, le=PATIENCE, description=_WAIT)] = None,
    history: Annotated[str | None, Query(description=f"JSON. {ABOUT_HISTORY}")] = None,
) -> list[RenderedHit]:
    """Find the chunks that match best, best first. A large site's search is partial at first."""
    hits = served.index.search(q, k, language, wait, read_history(history) if history else None)
    return [
        RenderedHit(**asdict(h), html=render_excerpt(h.passage, h.content, h.source)) for h in hits
    ]
