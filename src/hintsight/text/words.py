"""Comparing short texts by the words that carry their meaning."""

import re

_FILLER = frozenset(
    "a an and are as at be because been but by for from had has have he her his i in is it its me my of on or our she "  # noqa: SIM905
    "since so that the their them they this to us very was we were with writer you your".split()
)
_NEGATION = re.compile(
    r"\b(?:no|not|nothing|never|cannot|hardly|without|less than|far from)\b|n['’]t\b"
    r"|\b(?:ai|are|ca|could|did|do|does|had|has|have|is|should|was|were|wo|would)nt\b",
    re.IGNORECASE,
)
_SUFFIX = re.compile(r"(?<=\w{3})(?:ing|ed|es|e|ly|s)$")


def content_words(text: str) -> frozenset[str]:
    stems = (_SUFFIX.sub("", word) for word in re.findall(r"\w+", text.casefold()) if word not in _FILLER)
    return frozenset(re.sub("y$", "i", stem) for stem in stems)  # so that "battery" meets "batteries"


def is_negated(text: str) -> bool:
    return _NEGATION.search(text) is not None
