"""The search index's tables, as the first format has them."""

SEARCH_TABLES = ""
