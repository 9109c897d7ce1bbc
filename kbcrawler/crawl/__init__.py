"""One run, from its frontier to its candidate version, with no Scrapy in it."""
