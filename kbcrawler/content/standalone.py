"""Cleaning for a page with no site round it."""

from kbcrawler.content.extraction import extract_page
from kbcrawler.content.model import ExtractedPage, Selectors


def extract_alone(html: str, url: str, selectors: Selectors) -> ExtractedPage:
    page = extract_page(html, url, selectors)
    page.blocks = [block for block in page.blocks if block.zone == "main"]
    return page
