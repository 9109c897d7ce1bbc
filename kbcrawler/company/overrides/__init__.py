"""Carries what the owner corrected into the text of the pages, and so into every chunk."""
