"""From an HTML tree to Markdown blocks, each marked with where on the page it stood."""
