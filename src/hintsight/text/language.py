"""Telling when a text is clearly not English. In doubt it counts as English, since short reviews give few clues."""

import re
import unicodedata
from functools import cache
from typing import Any

# Frequent in English and rare elsewhere. A text with enough of them is spared the identifier, which is slow to load.
_ENGLISH_WORDS = frozenset(
    "the and it this that with but not very were have you they our your great good love would".split()  # noqa: SIM905
)
_ENGLISH_SHARE = 0.12
# The identifier knows about 140 languages, so with no clues it gives English 0.007. Sloppy English stays above this.
_LEAST_ENGLISH = 0.0052
_CLEAR = 0.3
# Close relatives, such as Spanish and Galician, can leave no language clearly ahead.
_LEAST_ENGLISH_IN_DOUBT = 0.002
# The name of a dish or a hotel can outweigh the English around it.
_FEW_WORDS = 5
_LEAST_ENGLISH_IN_FEW_WORDS = 0.0003
_LINK = re.compile(r"https?://\S+|[@#]\w+")


def is_foreign(text: str) -> bool:
    text = _LINK.sub(" ", unicodedata.normalize("NFKC", text)).lower()
    words = re.findall(r"[^\W\d_]+", text)
    letters = "".join(word for word in words if len(word) > 1 or _is_ideograph(word))  # lone letters are often faces
    if sum(not (own.isascii() or "LATIN" in unicodedata.name(own, "")) for own in letters) > len(letters) / 2:
        return True
    if not letters or sum(word in _ENGLISH_WORDS for word in words) >= _ENGLISH_SHARE * len(words):
        return False
    ranked = load_language_identifier().rank(text)
    if len(words) <= _FEW_WORDS and letters.isascii():
        return bool(dict(ranked)["en"] < _LEAST_ENGLISH_IN_FEW_WORDS)
    return bool(dict(ranked)["en"] < (_LEAST_ENGLISH if ranked[0][1] > _CLEAR else _LEAST_ENGLISH_IN_DOUBT))


def language_of(text: str) -> str:
    """The likeliest language's ISO 639 code."""
    return str(load_language_identifier().classify(_LINK.sub(" ", text).lower())[0])


def _is_ideograph(letter: str) -> bool:
    return unicodedata.name(letter, "").startswith("CJK")


@cache
def load_language_identifier() -> Any:
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    return LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)
