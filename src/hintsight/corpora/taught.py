"""Labelled rows as taught examples."""

import json
from collections.abc import Iterable, Mapping
from functools import lru_cache
from typing import Any

from hintsight.corpora.own import labelled_row
from hintsight.corpora.rows import Row
from hintsight.store.examples import Example, ExampleStore, review_key
from hintsight.text.spans import find_mentions


def teach(name: str, rows: Iterable[Row], store: ExampleStore | None = None) -> int:
    """Returns the set's size."""
    store = store or ExampleStore()
    examples = [
        Example(0, places_of(row.text, row.target, row.start)[0], row.text, row.target, row.start, row.label)
        for row in rows
    ]
    store.add(name, examples)
    return store.revision(name)[0]


def correct(name: str, text: str, target: str | None, label: str, start: int | None = None) -> int:
    """Teaches the set one example. Without a target, it is about the whole review."""
    return teach(name, [labelled_row(text, [{"target": target, "start": start}] if target else [], label)])


def places_of(text: str, target: str | None, start: int | None) -> list[str]:
    """Names one thing in one review: first this mention of it, where there are several, and then all of them."""
    whole = f"{review_key(text)} {' '.join((target or '').casefold().split())}"
    numbers = _mention_numbers(text, target) if target and start is not None else {}
    return [f"{whole} #{numbers[start]}", whole] if len(numbers) > 1 and start in numbers else [whole]


@lru_cache(maxsize=16)  # a long review may name one thing many times
def _mention_numbers(text: str, target: str) -> dict[int | None, int]:
    return {span.start: number for number, span in enumerate(find_mentions(text, target))}


def as_taught(review: str, finding: Mapping[str, Any], label: str) -> Row:
    """The example that gives a finding's place this label."""
    if finding["one_sentence"] and finding["evidence"]:
        return labelled_row(finding["evidence"]["text"], [], label)
    targets = [{"target": finding["target"], "start": finding["start"]}] if finding["target"] else []
    return labelled_row(review, targets, label)


def exported(examples: Iterable[Example]) -> str:
    """JSON lines that read as a labelled file."""
    keys = ("text", "target", "start", "label")
    return "".join(json.dumps({key: getattr(own, key) for key in keys}) + "\n" for own in examples)
