"""What the user asks for: spider arguments, sites.toml, tuning and the environment."""
