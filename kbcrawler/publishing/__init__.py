"""From a candidate version to the published files."""
