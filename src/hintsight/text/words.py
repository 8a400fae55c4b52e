"""Comparing short texts by the words that carry their meaning."""

import re

_FILLER = frozenset(
    "a an and are as at be because been but by for from had has have he her his i in is it its me my of on or our she "  # noqa: SIM905
    "since so that the their them they this to us very was we were with writer you your".split()
)
_NEGATION = re.compile(r"\b(?:no|not|never|cannot|hardly|without|less than|far from)\b|n['’]t\b", re.IGNORECASE)
_SUFFIX = re.compile(r"(?<=\w{3})(?:ing|ed|es|e|ly|s)$")


def content_words(text: str) -> frozenset[str]:
    return frozenset(_SUFFIX.sub("", word) for word in re.findall(r"\w+", text.casefold()) if word not in _FILLER)


def is_negated(text: str) -> bool:
    return _NEGATION.search(text) is not None
