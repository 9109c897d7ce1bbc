"""`kbcrawler serve`: a JSON API, and the page that uses it."""
