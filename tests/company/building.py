"""Small sites put straight into a store, and their documents taken apart."""

import json
import re
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import msgspec

from kbcrawler.company.build import BuiltDocument, build_document
from kbcrawler.content.blocks import Selectors, to_markdown
from kbcrawler.crawl.corrector import Corrector
from kbcrawler.documents.reader import MEDIA_TYPES, extract_document
from kbcrawler.html.extraction import extract_page
from kbcrawler.refine.cleaning import clean_page
from kbcrawler.refine.corrections import Corrections
from kbcrawler.refine.template import learn_template
from kbcrawler.store.candidate import Candidate
from kbcrawler.store.database import Store
from kbcrawler.store.versions import Page, head

ORIGIN = "https://firm.example"
OTHER_CARDS = (
    "<div><h3>Lawn care</h3><p>Mowing and feeding from spring to autumn.</p></div>"
    "<div><h3>Pond cleaning</h3><p>Silt and weed taken out by hand.</p></div>"
)


def html(title, body, *, header="", footer="", head="", lang="en"):
    return (
        f'<!doctype html><html lang="{lang}"><head><title>{title}</title>{head}</head>'
        f"<body>{header}{body}{footer}</body></html>"
    )


def json_ld(data):
    return f'<script type="application/ld+json">{json.dumps(data)}</script>'


def refined(store, site, corrections, origin=ORIGIN, selectors=None):
    """A candidate and its facts. `site` maps a path to HTML, or extra/<name> to text."""
    selectors = selectors or Selectors()
    pages, contents = [], {}
    for number, (path, text) in enumerate(site.items()):
        url = path if path.startswith("extra/") else origin + path
        page = Page(url=url, sort_key=f"{number:06}", body=store.put_blob(text.encode()))
        if url == path:
            page.media_type = MEDIA_TYPES[Path(path).suffix]
            contents[url] = extract_document(text.encode(), page.media_type, url)
        else:
            contents[url] = extract_page(text, url, selectors)
        pages.append(page)
    crawled = {x.body: contents[x.url] for x in pages if x.media_type == "text/html"}
    template = learn_template(crawled.values)
    candidate = Candidate(store, source=f"{origin}/", template=msgspec.msgpack.encode(template))
    corrector = Corrector(
        corrections, candidate, head(store), pages, lambda x: contents[x.url], selectors
    )
    for page in pages:
        content = contents[page.url]
        cleaned = clean_page(content, template) if page.media_type == "text/html" else content
        fixed = corrector.apply(
            replace(content, title=cleaned.title or content.title), cleaned.blocks
        )
        page.title, page.description = fixed.page.title, fixed.page.description
        page.language, page.kind, page.published = content.language, content.kind, content.published
        candidate.add_page(page, to_markdown(fixed.blocks), [])
    corrector.finish()
    return candidate, corrector.found


def stored(folder, pages, corrections=None, origin=ORIGIN):
    return refined(Store.create(folder), pages, corrections or Corrections(), origin)[0]


def assert_quotes_are_stored(version, built):
    """Every quote in facts.json is in the stored text of the page that it cites."""
    listed = json.loads(built.facts_json)
    for fact in listed["facts"] + listed["dropped"]:
        for evidence in fact["evidence"]:
            if evidence["source"] != "corrections.toml":
                page = version.page(evidence["source"])
                text = version.markdown(page) if page else ""
                assert _letters(evidence["quote"]) in _letters(text), fact


def _letters(text):
    return re.sub(r"[\W_]+", "", text.casefold())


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
    corrections = corrections or Corrections()
    options = {"name": None, "partial": False, "previous": None} | options
    with Store.create(folder) as store:
        candidate, found = refined(store, pages, corrections, origin, options.get("selectors"))
        built = build_document(candidate.version, corrections=corrections, found=found, **options)
        assert_quotes_are_stored(candidate.version, built)
    # A finder's exception would otherwise pass every test that expects nothing.
    assert not any("A fault in kbcrawler" in warning for warning in built.notes["warnings"])
    return Result(built)
