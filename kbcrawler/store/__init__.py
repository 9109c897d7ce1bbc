"""One SQLite file: fetched pages, the URL table, versions and their chunks."""
