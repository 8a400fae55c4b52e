"""The conversation: what a message asks for, and the tools that answer it. It knows nothing of the page."""
