"""The six item pipelines, each a few lines around a plain function."""
