"""Pages as the finders see them: lines of visible text, with their place in the page."""
