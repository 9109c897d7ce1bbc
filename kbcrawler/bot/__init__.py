"""The public chatbot server, which can only be asked."""
