"""Facts and prose from a language model. Nothing here is trusted until it is verified."""
