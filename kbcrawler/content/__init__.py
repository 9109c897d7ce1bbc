"""The data that every stage shares: blocks and chunks, and what their text shows."""
