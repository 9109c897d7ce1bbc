"""Looking after a knowledge base: its gaps, its edits, and the jobs that publish them."""
