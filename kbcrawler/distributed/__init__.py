"""One site fetched and rendered by workers on many machines, through scrapy-redis."""
