"""The kbcrawler command. Each module imports its heavy parts when its command runs."""
