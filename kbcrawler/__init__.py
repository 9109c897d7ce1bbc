"""Point it at a website and get a knowledge base that a chatbot can be trusted with."""

__version__ = "0.1.0"
