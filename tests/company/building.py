"""Small sites put straight into a store, and their documents taken apart."""

import json
import re
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from kbcrawler.company.build import BuiltDocument, build_document
from kbcrawler.content.blocks import Selectors, to_markdown
from kbcrawler.documents.reader import MEDIA_TYPES, extract_document
from kbcrawler.refine.corrections import Corrections
from kbcrawler.refine.standalone import extract_alone
from kbcrawler.store.candidate import Candidate
from kbcrawler.store.database import Store
from kbcrawler.store.versions import Page

ORIGIN = "https://firm.example"


def html(title, body, *, header="", footer="", head="", lang="en"):
    return (
        f'<!doctype html><html lang="{lang}"><head><title>{title}</title>{head}</head>'
        f"<body>{header}{body}{footer}</body></html>"
    )


def json_ld(data):
    return f'<script type="application/ld+json">{json.dumps(data)}</script>'


def stored(folder, pages, corrections=None, origin=ORIGIN):
    """A candidate. `pages` maps a path to HTML, or `extra/<name>` to a file's text."""
    candidate = Candidate(Store.create(folder), source=f"{origin}/")
    for number, (path, text) in enumerate(pages.items()):
        if path.startswith("extra/"):
            url, media_type = path, MEDIA_TYPES[Path(path).suffix]
            found = extract_document(text.encode(), media_type, url)
        else:
            url, media_type = origin + path, "text/html"
            found = extract_alone(text, url, Selectors())
        fixed = (corrections or Corrections()).apply(found, found.blocks)
        page = Page(
            url=url,
            sort_key=f"{number:06}",
            body=candidate.store.put_blob(text.encode()),
            media_type=media_type,
            title=fixed.page.title,
            description=fixed.page.description,
            language=found.language,
            kind=found.kind,
            published=found.published,
        )
        candidate.add_page(page, to_markdown(fixed.blocks), [])
    return candidate


@dataclass
class Result:
    built: BuiltDocument

    @property
    def text(self):
        return self.built.markdown

    @cached_property
    def sections(self):
        _, *parts = re.split(r"(?m)^## (.+)$", self.text)
        bodies = (body.strip().removesuffix("---").strip() for body in parts[1::2])
        return dict(zip(parts[::2], bodies, strict=True))

    def section(self, start):
        return next(body for title, body in self.sections.items() if title.startswith(start))

    def facts(self, kind):
        return [f for f in json.loads(self.built.facts_json)["facts"] if f["kind"] == kind]

    def values(self, kind):
        return [fact["value"] for fact in self.facts(kind)]

    def subjects(self, kind):
        return [fact["subject"] for fact in self.facts(kind)]

    def pairs(self, kind):
        return {fact["subject"]: fact["value"] for fact in self.facts(kind)}


def document(folder, pages, *, corrections=None, origin=ORIGIN, **options):
    candidate = stored(folder, pages, corrections, origin)
    options = {"name": None, "partial": False, "previous": None} | options
    with candidate.store:
        corrections = corrections or Corrections()
        built = build_document(candidate.version, corrections=corrections, **options)
    # A finder's exception would otherwise pass every test that expects nothing.
    assert not any("A fault in kbcrawler" in warning for warning in built.notes["warnings"])
    return Result(built)
