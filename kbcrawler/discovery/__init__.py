"""Which URLs belong to a site, and in which order they are fetched."""
