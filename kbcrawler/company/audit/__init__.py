"""Checking a company document that anyone may have written against the site."""
