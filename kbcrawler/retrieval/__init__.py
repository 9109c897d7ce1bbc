"""The search index, search and answers."""
