"""A bad crawl never replaces a good one."""

from pathlib import Path

from kbcrawler.errors import KbError
from kbcrawler.store.versions import Version, all_versions

_OVERRIDE = "Version {} stays in place. If the change is right, run again with `force`."


class Held(KbError):
    """A guard objects, and `force` would override it."""

    def __init__(self, objection: str, published: Version) -> None:
        super().__init__(f"Not published: {objection} {_OVERRIDE.format(published.number)}")


def require_chunks(candidate: Version) -> None:
    if not candidate.crawled_tokens():
        raise KbError(
            "No page gave any text, so nothing was published. report.json says why for each page."
        )
    if broken := next((c for c in candidate.chunks() if not c.source or not c.text.strip()), None):
        raise KbError(f"Not published: a chunk of {broken.source!r} has no source or no content.")


def check_content(candidate: Version, published: Version, *, after_fetching: bool) -> None:
    objection = _loss(candidate, published)
    if after_fetching:
        objection = objection or _one_notice(candidate, published)
        objection = objection or _rejected_again(candidate, published)
    if objection:
        raise Held(objection, published)


def check_retrieval(candidate: Version, published: Version, questions: Path) -> None:
    from kbcrawler.retrieval.guard import objection

    if found := objection(candidate, published, questions):
        raise Held(found, published)


def _loss(candidate: Version, published: Version) -> str | None:
    new, old = candidate.crawled_tokens(), published.crawled_tokens()
    if 2 * len(new) < len(old):
        return f"this run would lose over half the pages ({len(old):,} to {len(new):,})."
    before, after = sum(old.values()), sum(new.values())
    if 2 * after < before:
        return f"this run would lose over half the text ({before:,} to {after:,} tokens)."
    return None


def _one_notice(candidate: Version, published: Version) -> str | None:
    """A site too small to lose half of anything can still be down for maintenance."""
    new, old = set(candidate.text_keys().values()), set(published.text_keys().values())
    if len(new) == 1 < len(old) and not new & old:
        return "all that is left of the site is one new text, such as a maintenance notice."
    return None


def _rejected_again(candidate: Version, published: Version) -> str | None:
    for rejected in all_versions(published.store):
        if rejected.rejected and (urls := _repeated_changes(candidate, published, rejected)):
            more = f" and {len(urls) - 3} more" if len(urls) > 3 else ""
            return (
                f"this refresh is held, since you rolled back from version {rejected.number} and "
                f"the site still has that content at {', '.join(urls[:3])}{more}."
            )
    return None


def _repeated_changes(candidate: Version, published: Version, rejected: Version) -> list[str]:
    """The pages whose rejected change is still there in full, whatever else was edited."""
    keys = [version.text_keys() for version in (candidate, published, rejected)]

    def lines(key: str | None) -> set[str]:
        return set(published.store.blob(key).decode().splitlines()) - {""} if key else set()

    urls = []
    for url in sorted(keys[1].keys() | keys[2].keys()):
        if keys[1].get(url) != keys[2].get(url):
            new, good, bad = (lines(version.get(url)) for version in keys)
            added, removed = bad - good, good - bad
            if added <= new if added else removed and not removed & new:
                urls.append(url)
    return urls
