"""Rolling back or accepting single pages, by publishing a version in which only they differ."""

from collections.abc import Iterable, Sequence

from kbcrawler.crawl.run import Run
from kbcrawler.errors import KbError
from kbcrawler.publishing.rejections import (
    Copy,
    changes_between,
    current_rejections,
    held_pages,
)
from kbcrawler.refine.page_scope import is_page
from kbcrawler.store.versions import all_versions, current, numbered


def plan_rollback(run: Run, typed: Sequence[str], number: int | None) -> None:
    """Make the run restore pages from a version, or each from before its last change."""
    store, published = run.store, current(run.store)
    if number is None:
        earlier = [v for v in all_versions(store) if v.number < published.number]
        sources = [version for version in reversed(earlier) if not version.rejected]
    else:
        sources = [numbered(store, number)]
    known = {url for version in (published, *sources) for url in version.text_keys()}
    rejections = current_rejections(published)
    run.replacements = {}
    left = set(_matching(typed, known, f"{store.folder} has no page"))
    for source in sources:
        for change in list(changes_between(source, published, left)):
            url = change.url
            if change.shared:
                run.warn(
                    f"Other pages have a part of the change to {url} too, as in a footer, and keep "
                    f"it. To restore them all, roll back to version {source.number} without --page."
                )
                continue
            taken_back = [r for r in rejections if r.url == url and r.is_in_version(source)]
            if taken_back and number is None:
                continue
            left.remove(url)
            run.replacements[url] = Copy.of(source.page(url))
            rejections = [rejection for rejection in rejections if rejection not in taken_back]
            # Going forward, or back to a rejected copy, says nothing against the copy it leaves.
            if source.number < published.number and not taken_back:
                rejections.append(change)
    if not run.replacements:
        where = "any earlier version that is kept" if number is None else f"version {number}"
        raise KbError(f"{', '.join(typed)} has no other text in {where}.")
    run.rejections = rejections


def plan_acceptance(run: Run, typed: Sequence[str]) -> None:
    """Make the run publish held pages as the site last gave them."""
    held = held_pages(run.store)
    hint = "`kbcrawler status` lists those that are." if held else "None is."
    urls = set(_matching(typed, held, "No page is held at", hint))
    released: dict[str, Copy | None] = {}
    standing = []
    for rejection in current_rejections(current(run.store)):
        if rejection.url in urls or not urls.isdisjoint(rejection.held or ()):
            released |= rejection.held or {}
        else:
            standing.append(rejection)
    still_held = {url for rejection in standing for url in rejection.held or ()}
    run.replacements = {url: copy for url, copy in released.items() if url not in still_held}
    run.rejections = standing


def _matching(typed: Sequence[str], urls: Iterable[str], refusal: str, hint: str = "") -> list[str]:
    found: set[str] = set()
    for name in typed:
        matches = [name] if name in urls else [url for url in urls if is_page(name, url)]
        if not matches:
            raise KbError(f"{refusal} {name}. {hint}".strip())
        found.update(matches)
    return sorted(found)
