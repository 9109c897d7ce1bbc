"""Extraction, cleaning, section paths, chunking, dedup and export."""

from itemadapter import ItemAdapter

from kbcrawler.crawl.refinery import Refinery
from kbcrawler.items import PageItem
from kbcrawler.spiders.setup import RunComponent


class Stage(RunComponent):
    @property
    def refinery(self) -> Refinery:
        assert self._run.refinery, "items are made only once the refinery is"
        return self._run.refinery


class ExtractionPipeline(Stage):
    def process_item(self, item: PageItem) -> PageItem:
        self.refinery.extract(item.draft)
        return item


class CleaningPipeline(Stage):
    def process_item(self, item: PageItem) -> PageItem:
        self.refinery.clean(item.draft)
        for name in ("title", "language", "kind", "published"):
            ItemAdapter(item)[name] = getattr(item.draft.content, name)
        return item


class SectionPathPipeline(Stage):
    def process_item(self, item: PageItem) -> PageItem:
        self.refinery.find_sections(item.draft)
        return item


class ChunkingPipeline(Stage):
    def process_item(self, item: PageItem) -> PageItem:
        item.chunks = self.refinery.chunk(item.draft)
        return item


class DedupPipeline(Stage):
    def process_item(self, item: PageItem) -> PageItem:
        item.chunks = self.refinery.deduplicate(item.draft, item.chunks)
        return item


class ExportPipeline(Stage):
    def process_item(self, item: PageItem) -> PageItem:
        self.refinery.export(ItemAdapter(item).pop("draft"), item.chunks)
        return item
