"""Exports, and sync to vector databases."""
