"""Aspect-Enhanced Prompting: a generated prompt points the classifier at the words that matter."""
