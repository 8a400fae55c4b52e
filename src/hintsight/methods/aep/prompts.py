"""Filling the templates with a target and its features, and reading the features back out of a prompt."""

import re
from collections.abc import Sequence

from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

from hintsight.methods.question import Question
from hintsight_prompts import PromptSet

FEATURES = 3
_WORD = re.compile(r"[^\W\d_]{2,}(?:'[^\W\d_]+)?")


def candidate_words(question: Question) -> list[str]:
    """The passage's informative words, each once, those nearest to the target first."""
    passage, own = question.passage.lower(), set(_WORD.findall((question.target or "").lower()))
    mark = passage.find("[")
    nearest = sorted(_WORD.finditer(passage), key=lambda word: abs(word.start() - mark))
    return [
        word
        for word in dict.fromkeys(found[0] for found in nearest)
        if word not in own and word not in ENGLISH_STOP_WORDS and "'" not in word
    ]


def fill(prompts: PromptSet, subject: str, features: Sequence[str]) -> list[str]:
    """One prompt for each template."""
    words = " ".join(features) or prompts.templates["no_features"]
    return [pattern.format(target=subject, features=words) for pattern in prompts.patterns]


def read_features(prompts: PromptSet, question: Question, prompt: str) -> list[str] | None:
    """None where the prompt follows no template, names another target, or has no word of the review."""
    candidates = candidate_words(question)
    blanks = fill(prompts, question.subject, ["\0"])
    for blank in (*blanks, *(own.replace("The the ", "The ") for own in blanks)):  # the model mends a doubled article
        before, _, after = blank.partition("\0")
        if prompt.startswith(before) and prompt.removeprefix(before).endswith(after):
            written = dict.fromkeys(prompt.removeprefix(before).removesuffix(after).split())
            features = [word for word in written if word in candidates]
            return features if features or not candidates else None
    return None
