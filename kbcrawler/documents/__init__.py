"""Reads PDF, Office, Markdown, text and CSV files into blocks."""
