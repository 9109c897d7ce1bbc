"""A spider and a pipeline of your own.

scrapy runspider examples/shop_spider.py -a url=example.com -o items.jsonl
"""

import re
from collections.abc import Iterator
from typing import Any, ClassVar

from itemadapter import ItemAdapter
from scrapy.http import Response
from scrapy.linkextractors import LinkExtractor
from scrapy.spiders import Rule

from kbcrawler.items import PageItem
from kbcrawler.spiders.site import SiteSpider


class HideOrderNumbers:
    """Keeps order numbers out of the chunks and of every other output."""

    def process_item(self, item: Any) -> Any:
        if isinstance(item, PageItem):  # and not a product from the callback below
            page = ItemAdapter(item)
            page["text"] = re.sub(r"ORD-\d+", "(order number)", page["text"])
        return item


class ShopSpider(SiteSpider):
    """Crawls all but the help pages, and also puts each product's price into the feed."""

    name = "shop"
    custom_settings: ClassVar = {"ITEM_PIPELINES": {HideOrderNumbers: 250}}
    rules = (
        Rule(LinkExtractor(allow="/products/"), callback="parse_product", follow=True),
        Rule(LinkExtractor(deny="/help/")),
    )

    def parse_product(self, response: Response) -> Iterator[dict[str, str | None]]:
        yield {
            "product": response.css("h1::text").get(),
            "price": response.css(".price::text").get(),
        }
