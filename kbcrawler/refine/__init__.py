"""Turns extracted pages into chunks: template, cleaning, corrections, chunking and dedup."""
