"""The languages in which the token encoder's own labels are worth having."""

from functools import lru_cache

from hintsight.text.language import is_foreign, language_of

# Each was measured: see docs/results.md.
_MEASURED = frozenset("ar cs da de el es fr hi id it ja ko nl pl pt ro ru sv tr uk zh".split())  # noqa: SIM905
# What the identifier often calls short Chinese, Indonesian and Spanish.
_TAKEN_FOR = frozenset({"wuu", "yue", "ms", "gl"})


@lru_cache(maxsize=64)
def is_read_by_encoder(text: str, english: bool = True) -> bool:
    return language_of(text) in _MEASURED | _TAKEN_FOR if is_foreign(text) else english
