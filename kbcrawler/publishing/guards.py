"""The checks that keep a bad crawl from replacing a good version."""

from pathlib import Path

from kbcrawler.content.chunk import is_web_page
from kbcrawler.discovery.urls import alias_key
from kbcrawler.errors import KbError
from kbcrawler.publishing.rejections import current_rejections
from kbcrawler.store.url_table import State, UrlTable
from kbcrawler.store.versions import Version

_OVERRIDE = "Version {} stays in place. If the change is right, run again with --force."
# A site rarely halves between two crawls, while an outage or a block usually costs far more.
# The messages in `_loss` say "half".
_MOST_LOST = 0.5
# How many URLs a message lists, so that it stays readable.
_NAMED_URLS = 3


class PublishBlocked(KbError):
    """A guard blocked publishing. `force` overrides it."""

    def __init__(self, objection: str, published: Version) -> None:
        super().__init__(f"Not published: {objection} {_OVERRIDE.format(published.number)}")


def require_chunks(candidate: Version) -> None:
    """Raise KbError if the candidate has no chunks, or one without source or text."""
    if not candidate.crawled_tokens():
        raise KbError(
            "No page gave any text, so nothing was published. report.json says why for each page."
        )
    if broken := next((c for c in candidate.chunks() if not c.source or not c.text.strip()), None):
        raise KbError(f"Not published: a chunk of {broken.source!r} has no source or no content.")


def check_content(candidate: Version, published: Version, *, after_fetching: bool) -> None:
    """Block a candidate that loses much of the site, or repeats a rolled-back change."""
    objection = _loss(candidate, published)
    if after_fetching:
        objection = objection or _one_notice(candidate, published)
        objection = objection or _rejected_again(candidate, published)
    if objection:
        raise PublishBlocked(objection, published)


def check_retrieval(candidate: Version, published: Version, questions: Path) -> None:
    """Block a candidate that answers the owner's questions clearly worse."""
    from kbcrawler.retrieval.evaluation import objection

    if found := objection(candidate, published, questions):
        raise PublishBlocked(found, published)


def has_same_settings(one: Version, other: Version) -> bool:
    """Tell whether two versions were made with the same arguments, corrections and extra files."""
    return all(one.notes.get(name) == other.notes.get(name) for name in ("options", "own_material"))


def _loss(candidate: Version, published: Version) -> str | None:
    new, old = candidate.crawled_tokens(), published.crawled_tokens()
    lost = max(len(old) - len(new), _vanished(candidate, published, old.keys() - new.keys()))
    if lost > _MOST_LOST * len(old):
        return f"this run would lose over half the pages ({lost:,} of {len(old):,})."
    before, after = sum(old.values()), sum(new.values())
    if before - after > _MOST_LOST * before:
        return f"this run would lose over half the text ({before:,} to {after:,} tokens)."
    return None


def _vanished(candidate: Version, published: Version, urls: set[str]) -> int:
    """Count the `urls` whose pages are gone, and did not merely move to another address."""
    new, old = candidate.text_keys(), published.text_keys()
    texts = set(new.values())
    places = {alias_key(url) for url in new.keys() - old.keys() if is_web_page(url)}
    redirected = {entry.url for entry in UrlTable(candidate.store).entries(State.REDIRECTED)}
    return sum(old[url] not in texts and alias_key(url) not in places for url in urls - redirected)


def _one_notice(candidate: Version, published: Version) -> str | None:
    """Object if a single new text has replaced the whole site.

    That is how an outage looks on a site too small to lose half of its pages.
    """
    new, old = set(candidate.text_keys().values()), set(published.text_keys().values())
    if not len(new) == 1 < len(old):
        return None
    lines = set(candidate.store.blob(new.pop()).splitlines()) - {b""}
    if any(lines.intersection(published.store.blob(key).splitlines()) for key in old):
        return None
    return "all that is left of the site is one new text, such as a maintenance notice."


def _rejected_again(candidate: Version, published: Version) -> str | None:
    """Find a rejected change that the owner's settings make again, whichever copy is refined."""
    if has_same_settings(candidate, published):
        return None
    if not (found := [r for r in current_rejections(published) if r.is_in_version(candidate)]):
        return None
    urls = ", ".join(rejection.url for rejection in found[:_NAMED_URLS])
    more = f" and {len(found) - _NAMED_URLS:,} more" if len(found) > _NAMED_URLS else ""
    return (
        f"this refresh is held, since you rolled back from version {found[0].version} and your "
        f"corrections or arguments would publish that content again at {urls}{more}."
    )
