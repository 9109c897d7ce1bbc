"""Many sites, unattended: `crawl --all`, `--every`, `--scrapyd` and `status`."""
