"""Learning from a few examples by their embeddings, with no gradient step (Wawer 2024)."""
