"""HTML to blocks to chunks: plain functions, with no Scrapy and no I/O."""
