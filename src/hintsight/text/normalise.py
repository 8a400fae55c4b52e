"""The forms of a text that models and comparisons use. The review itself is never altered."""

import html
import re
import unicodedata

import emoji
from anyascii import anyascii

_STARS = re.compile(r"(?:[★⭐🌟]\ufe0f? ?)+[☆]*")
_REPEATED_SYMBOL = re.compile(r"([^\w\s.$])(?:\ufe0f? ?\1)+")
_STRETCHED_LETTER = re.compile(r"(?!\b(?:aaa|www|xxx|iii)\b)([a-z])\1{2,}")
_TAG = re.compile(r"</?[a-z]\w*(?: ?/| \w+=[^<>]{0,300})?>")
_HEART = re.compile(r"<3(?![.,]?\d| ?(?:sec|min|h(?:ou)?r|day|week|month|year|star|[%$]|[kgm]b?\b))")
_DETACHED = re.compile(r" (?=[.,!?;:%)](?: |$)|n't\b|'(?:s|m|d|ll|ve|re)\b)")
_SPLIT_APOSTROPHE = re.compile(r" ' (?=(?:s|t|m|d|ll|ve|re)\b)")
# T5 has no token for these, and "<" would also let a review spell a control token.
_UNKNOWN_TO_T5 = str.maketrans({"<": " under ", "{": "(", "}": ")", "`": "'", "~": " ", "^": " ", "\\": "/"})


def for_t5(text: str) -> str:
    """Lower-case ASCII with emoji spelt out, since T5's vocabulary drops most other characters."""
    text = html.unescape(text)
    if not text.isascii():
        text = _STARS.sub(_spell_stars, text)
        text = emoji.demojize(_REPEATED_SYMBOL.sub(r"\1", text), delimiters=("\0", "\0"))
        text = re.sub(r"\0([^\0]*)\0", lambda name: f" ({name[1].replace('_', ' ')}) ", text)
        text = re.sub(r"[^\x00-\x7f£€]+", lambda rare: anyascii(rare[0]), text)
    text = _TAG.sub(" ", text.lower())
    text = _HEART.sub(" (red heart) ", text).translate(_UNKNOWN_TO_T5)
    text = _STRETCHED_LETTER.sub(r"\1\1", _REPEATED_SYMBOL.sub(r"\1", text))
    text = re.sub(r"[\s\x00-\x1f\x7f]+", " ", text)
    return _DETACHED.sub("", _SPLIT_APOSTROPHE.sub("'", text))


def for_chat(text: str) -> str:
    """The text as it is, except that it cannot close the tag that the prompt puts around it."""
    return re.sub(r"<(\s*/?\s*review\s*)>", r"(\1)", text, flags=re.IGNORECASE)


def fingerprint(text: str) -> str:
    """Letters and digits alone, so that one sentence matches itself however a data set tokenised it."""
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKC", text).casefold())


def _spell_stars(stars: re.Match[str]) -> str:
    count = len(re.findall("[★⭐🌟]", stars[0]))
    fewest = 5 if "🌟" in stars[0] else 2  # a few glowing ones are praise, not a low rating
    return f" {count} out of 5 stars " if "☆" in stars[0] or fewest <= count <= 5 else " (star) "
