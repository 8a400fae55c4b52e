"""What Hintsight keeps between runs, in one SQLite file."""

from hintsight.store.answers import AnswerStore

__all__ = ["AnswerStore"]
