"""Reads PDF, Markdown, text and CSV files into blocks."""
