"""A small knowledge base, written straight into the store."""

from kbcrawler.content.chunk import DOCUMENT_SOURCE
from kbcrawler.refine.chunking import chunk_markdown
from kbcrawler.store.candidate import Candidate
from kbcrawler.store.database import Store
from kbcrawler.store.versions import Page

SITE = "https://bakery.example"
PAGES = {
    "/delivery": "# Delivery\n\nWe deliver by bicycle within five miles of the shop. "
    "Delivery costs £4.50 and is free for orders over £40.",
    "/hours": "# Opening hours\n\nThe shop is open from 7:00 to 15:00, Tuesday to Sunday. "
    "We are closed on Mondays.",
    "/refunds": "# Refunds\n\nIf a cake arrives damaged, send us a photo within two days and we "
    "will refund the full price.",
    "/classes": "# Classes\n\nOur sourdough class runs on the first Saturday of the month and "
    "takes eight people.\n\n## Age limit\n\nParticipants must be at least 14 years old.",
    "/allergens": "# Allergens\n\nOur kitchen handles nuts, sesame and wheat. The almond tart is "
    "the only product made without gluten.",
    "/team": "# Team\n\nOdile Marchetti founded the bakery in 2009 and still shapes each loaf.",
}


def candidate(store, pages, language="en", document="", facts="{}", company="Bakery"):
    """`pages` maps a path to Markdown, or to Markdown and more of the page's fields."""
    draft = Candidate(store, source=SITE)
    for path, page in pages.items():
        markdown, fields = (page, {}) if isinstance(page, str) else page
        title = markdown.partition("\n")[0].lstrip("# ")
        fields = {"language": language, "fetched": "2026-03-02T10:00:00+00:00", **fields}
        page = Page(url=SITE + path, sort_key=path, title=title, **fields)
        draft.add_page(page, markdown, chunk_markdown(markdown, page.url, title))
    sections = chunk_markdown(document, DOCUMENT_SOURCE, "Bakery", language=language)
    draft.set_document(company, document, facts, sections)
    draft.seal()
    return draft


def publish(folder, pages=PAGES, **options):
    folder.mkdir(exist_ok=True)
    with Store.create(folder) as store:
        candidate(store, pages, **options).publish()
    return folder


def paths(found):
    return [item.source.removeprefix(SITE) for item in found]
