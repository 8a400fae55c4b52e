"""The stated limits."""

from hintsight.errors import LimitError

REVIEW_CHARACTERS = 100_000
UPLOAD_BYTES = 200_000_000
EXAMPLES = 20_000
TARGET_CHARACTERS = 200
TARGETS = 50
VOTES = 32


def check_limit(amount: int, limit: int, name: str, fix: str) -> None:
    if amount > limit:
        raise LimitError(f"The limit is {limit:,} {name}, and this has {amount:,}. {fix}")
