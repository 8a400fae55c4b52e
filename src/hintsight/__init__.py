"""Hintsight tells how a review feels about each thing in it, and shows why."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from hintsight.errors import HintsightError, InputError, LimitError, ModelError

if TYPE_CHECKING:
    from hintsight.analyzer import Analyzer
    from hintsight.corpora.taught import correct
    from hintsight.findings import Finding, Result, Target

__all__ = [
    "Analyzer",
    "Finding",
    "HintsightError",
    "InputError",
    "LimitError",
    "ModelError",
    "Result",
    "Target",
    "correct",
]

_HOMES = {
    "Analyzer": "analyzer",
    "Finding": "findings",
    "Result": "findings",
    "Target": "findings",
    "correct": "corpora.taught",
}


def __getattr__(name: str) -> Any:
    # Imported on use, so that `hintsight --help` stays quick.
    if name not in _HOMES:
        raise AttributeError(f"module 'hintsight' has no attribute {name!r}")
    return getattr(import_module(f"hintsight.{_HOMES[name]}"), name)
