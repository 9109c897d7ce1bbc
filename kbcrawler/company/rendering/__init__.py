"""From facts to Markdown. Every line remembers the facts that it came from."""
