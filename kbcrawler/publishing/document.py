"""Gives a candidate its company document, with a language model's help if one is set."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, replace
from typing import TYPE_CHECKING, Any, Literal, Self

from kbcrawler.config.corrections import load_corrections
from kbcrawler.config.options import Options
from kbcrawler.content.chunk import ChunkSizes
from kbcrawler.refine.corrections import Corrections
from kbcrawler.store.candidate import Candidate
from kbcrawler.store.database import now
from kbcrawler.store.versions import Version, head

if TYPE_CHECKING:
    from kbcrawler.company.build import BuiltDocument, MoreFacts
    from kbcrawler.company.facts import Fact
    from kbcrawler.company.found import Found
    from kbcrawler.company.reading.site import Site
    from kbcrawler.providers.llm import LanguageModel

# Whether a model that is set may be called, may only be quoted from the store, or is left out
# together with all that a model wrote before.
ModelUse = Literal["call", "stored", "none"]

_NO_USAGE = {"requests": 0, "prompt_tokens": 0, "completion_tokens": 0}


@dataclass(frozen=True)
class Recipe:
    """What a version's document is made from, besides its pages."""

    options: Options
    corrections: Corrections
    sizes: ChunkSizes
    # The site's facts, if the run has looked for them already.
    found: "Found | None" = None

    @classmethod
    def of(cls, version: Version) -> Self:
        """Return the last crawl's recipe, with the corrections that are on disk now."""
        from kbcrawler.company.owner import check_fields

        corrections = load_corrections(version.store.folder)
        check_fields(corrections.facts)
        sizes = version.notes.get("sizes")
        return cls(
            Options(**version.store.meta.options),
            corrections,
            ChunkSizes(**sizes) if sizes else ChunkSizes.around(),
        )

    def site(self, version: Version) -> "Site":
        """Read a version's pages for facts."""
        from kbcrawler.company.reading.site import Site
        from kbcrawler.company.sources import Sources

        return Site(Sources(version, self.corrections, self.options.selectors))

    def build(
        self, version: Version, previous: Version | None, more_facts: "MoreFacts | None" = None
    ) -> "BuiltDocument":
        """Build a version's document. What a model said of `previous` stands while it holds."""
        from kbcrawler.company.build import build_document

        return build_document(
            version,
            name=self.options.company or None,
            selectors=self.options.selectors,
            sizes=self.sizes,
            corrections=self.corrections,
            partial=bool(version.notes.get("partial")),
            previous=previous,
            more_facts=more_facts,
            found=self.found,
        )


def add_document(candidate: Candidate, recipe: Recipe, use: ModelUse) -> None:
    """Write the document into a candidate and seal it. A model's failure is noted, never raised."""
    from kbcrawler.company.llm.replies import forget_unused_replies
    from kbcrawler.providers.llm import language_model

    previous = None if use == "none" else head(candidate.store)
    if use != "none" and (model := language_model()):
        built = _with_model(candidate.version, previous, recipe, model, call=use == "call")
    else:
        built = recipe.build(candidate.version, previous)
    candidate.set_document(built.company, built.markdown, built.facts_json, built.sections)
    candidate.note(document=built.notes, sizes=asdict(recipe.sizes))
    candidate.seal()
    forget_unused_replies(candidate.store)


def _with_model(
    version: Version,
    previous: Version | None,
    recipe: Recipe,
    model: "LanguageModel",
    *,
    call: bool,
) -> "BuiltDocument":
    from kbcrawler.company.finders.name import find_name
    from kbcrawler.company.llm.checks import NOT_CHECKED
    from kbcrawler.company.llm.writer import Writer
    from kbcrawler.company.owner import owner_name
    from kbcrawler.providers.verifier import ENTAILMENT_MODEL

    site = recipe.site(version)
    name = owner_name(recipe.corrections.facts) or recipe.options.company or find_name(site).value
    writer = Writer(model, site, name, previous.facts if previous else "")

    def more_facts(_: Version, copied: "list[Fact]") -> "list[Fact]":
        writer.attach_guesses(copied)
        try:
            with _interruptible():
                if call:
                    writer.read()
        except KeyboardInterrupt:
            writer.error = "It was interrupted."
        version.store.meta.model_usage = {"at": now(), **asdict(model.usage)}
        return writer.facts(copied)

    # The writer knows page by page which earlier facts are still needed.
    built = recipe.build(version, None, more_facts)
    about = writer.notes()
    warnings = [*built.notes.get("warnings", ()), *_warnings(about)]
    if unchecked := built.notes.get("dropped", {}).get(NOT_CHECKED):
        warnings.append(
            f"{unchecked} of the model's facts were left out, because {ENTAILMENT_MODEL}, which "
            "checks them, could not be loaded. `kbcrawler synthesize` tries again."
        )
    notes = {
        "model": about,
        "incomplete": bool(about["pages_unread"] or unchecked),
        "warnings": warnings,
    }
    return replace(built, notes=built.notes | notes)


@contextmanager
def _interruptible() -> Iterator[None]:
    """Scrapy only notes a signal for its loop, which does not run while a model is waited for."""
    is_main = threading.current_thread() is threading.main_thread()
    stops = (signal.SIGINT, signal.SIGTERM) if is_main else ()
    handlers = {stop: signal.signal(stop, signal.default_int_handler) for stop in stops}
    try:
        yield
    finally:
        for stop, handler in handlers.items():
            signal.signal(stop, handler)


def _warnings(about: dict[str, Any]) -> Iterator[str]:
    from kbcrawler.company.llm.passages import OVER_BUDGET

    if unread := about["pages_unread"]:
        yield (
            f"The model has not read {unread} of {unread + about['pages_read']} pages. "
            f"{about['error'] or 'A rebuild does not call it.'} Facts that still hold were kept. "
            "The next crawl, or `kbcrawler synthesize`, reads the rest."
        )
    if over := about["pages_left_out"].get(OVER_BUDGET):
        yield f"Pages that did not fit the model's budget: {over}. KB_LLM_BUDGET_TOKENS raises it."


def reported_notes(version: Version, *, since: str) -> dict[str, Any] | None:
    """Return the document's notes, with the tokens of the run that started at `since`."""
    notes: dict[str, Any] | None = version.notes.get("document")
    if not notes or "model" not in notes:
        return notes
    usage = version.store.meta.model_usage
    version.store.meta.model_usage = {}
    about = notes["model"] | (usage if usage.pop("at", "") >= since else _NO_USAGE)
    line = (
        f"{about['name']}: {about['prompt_tokens']:,} tokens in and "
        f"{about['completion_tokens']:,} out in this run. Pages read: {about['pages_read']:,}"
        + "".join(f"; left out, {why}: {n:,}" for why, n in about["pages_left_out"].items())
        + f". Facts dropped: {sum(notes['dropped'].values()):,}."
    )
    return notes | {"model": about, "warnings": [line, *notes["warnings"]]}
