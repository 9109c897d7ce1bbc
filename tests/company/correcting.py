"""A small site corrected as a run would, with no crawl."""

from dataclasses import dataclass

from kbcrawler.company.build import build_document
from kbcrawler.config.corrections import load_corrections
from kbcrawler.store.database import Store
from tests.company.building import ORIGIN, Result, assert_quotes_are_stored, html, refined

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
        candidate, _ = refined(store, {"/": HOME} | site, corrections)
        version = candidate.version
        texts = {
            page.url.removeprefix(ORIGIN): version.markdown(page).replace("\n\n", "\n")
            for page in version.all_pages()
        }
        # Here the facts are looked for again, as `kbcrawler synthesize` does.
        built = build_document(
            version, name=None, corrections=corrections, partial=False, previous=None
        )
        assert_quotes_are_stored(version, built)
        candidate.set_document(built.company, built.markdown, built.facts_json, [])
        candidate.publish()
    return Published(texts, Result(built), built.notes["warnings"])
