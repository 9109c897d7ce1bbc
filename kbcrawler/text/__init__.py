"""Plain text and Markdown, in any language: the layer that every other package reads text with."""
