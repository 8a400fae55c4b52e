"""Checking a review and its targets before any model sees them."""

import re
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from pydantic import ValidationError

from hintsight import limits
from hintsight.errors import InputError
from hintsight.findings import Target
from hintsight.text.spans import find_mentions

TargetLike = str | Target | Mapping[str, Any]

_VISIBLE = re.compile(r"[^\s\x00-\x1f\u200b-\u200f\u2060\ufeff]")
_HALF_CHARACTER = re.compile(r"[\ud800-\udfff]")


class Review(NamedTuple):
    """A review and its targets, checked against the limits."""

    text: str
    targets: list[Target]


ReviewLike = str | Mapping[str, Any] | Review


def check_review(text: str, targets: Iterable[TargetLike] | None = None) -> Review:
    """Raises `InputError` for what cannot be judged. It needs no model, so bad input is refused at once."""
    if not isinstance(text, str):
        raise InputError(f"A review must be text, not {type(text).__name__}.")
    limits.check_limit(len(text), limits.REVIEW_CHARACTERS, "characters in a review", "Split it.")
    if not _VISIBLE.search(text):
        raise InputError("The review is empty. Give some text to judge.")
    review = Review(_whole_characters(text), check_targets(targets))
    for target in review.targets:
        if target.start is not None:
            find_mentions(review.text, target.target, target.start)
    return review


def check_targets(targets: Iterable[TargetLike] | None) -> list[Target]:
    listed = _listed(targets)
    limits.check_limit(len(listed), limits.TARGETS, "targets for one review", "Ask for fewer at a time.")
    return [_check_target(target) for target in listed]


def check_reviews(reviews: Iterable[ReviewLike], targets: Iterable[TargetLike] | None = None) -> list[Review]:
    if hasattr(reviews, "columns"):  # looping over a data frame gives its column names
        raise InputError("analyze_many takes a list of reviews, not a table. Give it the column that holds them.")
    if isinstance(reviews, str | Mapping):
        raise InputError("analyze_many takes a list of reviews. For one review, use analyze.")
    shared = _listed(targets)
    return [_check_item(number, review, shared) for number, review in enumerate(reviews, 1)]


def _check_item(number: int, review: Any, shared: list[TargetLike]) -> Review:
    try:
        if isinstance(review, Review):
            return review
        if not isinstance(review, Mapping):
            return check_review(review, shared)
        if "text" not in review or set(review) - {"text", "targets"}:
            raise InputError('A review is a string, or {"text": ..., "targets": [...]} with no other keys.')
        return check_review(review["text"], review.get("targets") or shared)
    except InputError as error:
        raise type(error)(f"Review {number}: {error}") from None


def _check_target(given: TargetLike) -> Target:
    try:
        target = Target.model_validate({"target": given} if isinstance(given, str) else given)
    except ValidationError:
        raise InputError('A target is a string, or {"target": "words", "start": 0}.') from None
    limits.check_limit(len(target.target), limits.TARGET_CHARACTERS, "characters in a target", "Name just the thing.")
    if not _VISIBLE.search(target.target):
        raise InputError("A target is empty. Name it, or leave it out to judge the whole review.")
    words = _whole_characters(target.target)
    start = None if target.start is None else target.start + len(words) - len(words.lstrip())
    return Target(target=words.strip(), start=start)


def _listed(targets: Iterable[TargetLike] | None) -> list[TargetLike]:
    if isinstance(targets, str | Target | Mapping):
        return [targets]
    return [] if targets is None else list(targets)


def _whole_characters(text: str) -> str:
    """Half an emoji, as a cut-off export leaves it, cannot be encoded. Its stand-in keeps every offset."""
    return _HALF_CHARACTER.sub("\ufffd", text)
