"""The lexicon under the name that crawl/denoising.py still uses."""

from kbcrawler.text.lexicon import Lexicon


class Cues(Lexicon):
    within = Lexicon.contains


cues_for = Cues
