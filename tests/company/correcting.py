"""A small site corrected as a run would, with no crawl."""

from dataclasses import dataclass
from pathlib import Path

from kbcrawler.company.build import build_document
from kbcrawler.config.corrections import load_corrections
from kbcrawler.content.blocks import Selectors, to_markdown
from kbcrawler.crawl.corrector import Corrector
from kbcrawler.documents.reader import MEDIA_TYPES, extract_document
from kbcrawler.refine.standalone import extract_alone
from kbcrawler.store.candidate import Candidate
from kbcrawler.store.database import Store
from kbcrawler.store.versions import Page, head
from tests.company.building import ORIGIN, Result, html

HOME = html("Larch Cycles", "<main><h1>Larch Cycles</h1><p>We mend bicycles.</p></main>")


def main(title, body):
    return html(title, f"<main><h1>{title}</h1>{body}</main>")


@dataclass
class Published:
    """`pages` has each page's Markdown, by its path, with one line break between blocks."""

    pages: dict[str, str]
    document: Result
    warnings: list[str]

    @property
    def everything(self):
        return "\n".join([*self.pages.values(), self.document.text, self.document.built.facts_json])


def publish(folder, site, toml=""):
    """Publish the next version of `site`, which maps a path to HTML, or extra/<name> to text."""
    (folder / "corrections.toml").write_text(toml, encoding="utf-8")
    corrections = load_corrections(folder)
    with Store.create(folder) as store:
        candidate = Candidate(store, source=f"{ORIGIN}/")
        pages, contents = [], {}
        for number, (path, text) in enumerate(({"/": HOME} | site).items()):
            url = ORIGIN + path if path.startswith("/") else path
            page = Page(url=url, sort_key=f"{number:06}", body=store.put_blob(text.encode()))
            if url == path:
                page.media_type = MEDIA_TYPES[Path(path).suffix]
                contents[url] = extract_document(text.encode(), page.media_type, url)
            else:
                contents[url] = extract_alone(text, url, Selectors())
            pages.append(page)
        corrector = Corrector(
            corrections, candidate, head(store), pages, lambda x: contents[x.url], Selectors()
        )
        texts = {}
        for page in pages:
            fixed = corrector.apply(contents[page.url], contents[page.url].blocks)
            page.title, page.kind = fixed.page.title, fixed.page.kind
            page.language = fixed.page.language
            candidate.add_page(page, to_markdown(fixed.blocks), [])
            texts[page.url.removeprefix(ORIGIN)] = "\n".join(x.markdown for x in fixed.blocks)
        corrector.finish()
        built = build_document(
            candidate.version, name=None, corrections=corrections, partial=False, previous=None
        )
        candidate.set_document(built.company, built.markdown, built.facts_json, [])
        candidate.publish()
    return Published(texts, Result(built), built.notes["warnings"])
