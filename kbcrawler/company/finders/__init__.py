"""The finders that need no model. Each takes the site and yields facts."""
