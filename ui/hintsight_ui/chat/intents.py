"""What a message asks for, told by rule, so that the chat needs no large model.

A follow-up is made only of a small vocabulary and the names of the findings at hand. One word from outside those means
that the message is something else: a review or, if it looks like a request, something to ask the user about.
"""

import re
from collections.abc import Sequence
from typing import Any, Literal, NamedTuple

from hintsight.text.spans import split_sentences
from hintsight.text.words import is_negated
from hintsight_ui.chat import phrases
from hintsight_ui.chat.phrases import VOCABULARY, words_of

Kind = Literal[
    "review", "about", "why", "sure", "correct", "doubt", "other", "file", "yes", "no", "help", "thanks", "unclear"
]

_LONGEST_FOLLOW_UP = 300
_FINDING = "finding"
_NICKNAMES = {"gpt": "openai", "chatgpt": "openai", "large model": "local-large", "bigger model": "local-large"}


class Intent(NamedTuple):
    """`names` are the findings that it is about, and `topics` other things, to judge or to search for.

    A `doubt` may be a correction, but is not plain enough to be taught unasked.
    """

    kind: Kind
    text: str = ""
    names: Sequence[str] = ()
    topics: Sequence[str] = ()
    label: str | None = None
    model: str | None = None
    denies: bool = False


def read_intent(message: str, names: Sequence[str], models: Sequence[str], has_file: bool = False) -> Intent:
    """`names` are those of the last review's findings, and `models` the ones that may be asked."""
    if forced := phrases.FORCED.fullmatch(message.strip()):
        return Intent("review", forced[1])
    if len(message) > _LONGEST_FOLLOW_UP:
        return Intent("review", message)
    said = " ".join(message.replace("’", "'").split())
    plain = " ".join(words_of(said))
    small_talk: Any = next((kind for kind, own in phrases.SMALL_TALK.items() if re.fullmatch(own, plain)), None)
    if small_talk and (plain or "?" in said) and not (small_talk == "yes" and "?" in said):
        return Intent(small_talk)
    sentences = [said[slice(*span)] for span in split_sentences(said)]
    request = any(phrases.REQUEST.match(own) or own.endswith("?") for own in sentences)
    if request and len(sentences) == 1 and (phrases.FILE.search(said) or (has_file and phrases.OF_MANY.search(said))):
        return _of_the_file(said)
    if plain and (found := _follow_up(said, names, models) or _about(said)):
        return found._replace(text=message)
    # A question inside a longer text is the reviewer's own.
    unclear = (request or (names and phrases.SPEAKS_OF_A_LABEL.search(plain))) and len(sentences) <= 2
    return Intent("unclear" if unclear else "review", message)


def _follow_up(said: str, names: Sequence[str], models: Sequence[str]) -> Intent | None:
    rest, named = _without_names(said, names)
    known = {own: own for own in (*models, "aep")} | {own: full for own, full in _NICKNAMES.items() if full in models}
    may_ask = re.search(r"(?i)\b(?:ask|try|compare|does|would|use|run)\b", rest)
    rest, model = _without(rest, list(known) if may_ask else [], " ")
    plain = " ".join(words_of(rest))
    words, asks = set(plain.split()), "?" in rest or bool(phrases.QUESTION_OPENING.match(plain))
    if names and not asks and (correction := _correction(plain, named)):
        return correction
    if not words <= VOCABULARY:
        return None
    if model or (words & phrases.OTHER and words & {"model", "models", "opinion"}):
        refused = words & {"not", "don"}
        return Intent("unclear") if refused else Intent("other", names=named, model=known[model[0]] if model else None)
    doubts = words == {"really"} or ({"you"} & words and words & {"wrong", "positive"} and not words & phrases.WHY)
    if (words & phrases.SURE and (asks or {"how", "you", "confidence"} & words)) or (asks and doubts and not named):
        return Intent("sure", names=named)
    if (
        words & phrases.WHY
        or ("how" in words and words & {"come", "know", "decide", "get"})
        or {"what", "makes"} <= words
    ):
        ranting = words & set(phrases.LOOSE_LABELS) and ("!" in said or "no" in words)
        return Intent("unclear") if ranting else Intent("why", names=named)
    if named and (asks or words <= {_FINDING, "the"}):
        return Intent("about", names=named)
    return _doubt(plain, named) if names and not asks else None


def _correction(plain: str, named: Sequence[str]) -> Intent | None:
    found = next(filter(None, (form.fullmatch(plain) for form in phrases.CORRECTIONS)), None)
    if not found:
        return None
    subject, denies = found["subject"].strip().removeprefix("the "), bool(found["denial"])
    if subject in ("", "that", "it", "this", "that one", "this one", _FINDING):
        return Intent("correct", names=named, label=found["label"], denies=denies)
    if denies and not named and not set(subject.split()) & VOCABULARY:
        return Intent("correct", topics=[subject], label=found["label"])
    return None


def _doubt(plain: str, named: Sequence[str]) -> Intent | None:
    words = set(plain.split())
    if phrases.DENIES.search(plain) or words & set(phrases.LABELS):
        return Intent("doubt", names=named)
    return None


def _about(said: str) -> Intent | None:
    found = phrases.ABOUT.fullmatch(said)
    topics = _topics(found["topics"] or found["bare"]) if found else []
    if topics and all(0 < len(own) <= 4 and not phrases.CLAUSE_WORDS & set(own) for own in map(words_of, topics)):
        return Intent("about", topics=topics)
    return None


def _of_the_file(said: str) -> Intent:
    rest = re.sub(r"\b(?:in|from|of|about|for) +FILE|FILE", "", phrases.FILE.sub("FILE", said))
    topic = phrases.FILE_TOPIC.search(rest)
    asked = rest[: topic.start()] if topic else rest  # "happy hour" asks for no label
    labels = [label for label, pattern in phrases.FILE_LABELS.items() if pattern.search(asked)]
    label = labels[0] if len(labels) == 1 and not is_negated(asked) else None
    return Intent("file", topics=_topics(topic[1]) if topic else [], label=label)


def _topics(text: str) -> list[str]:
    parts = [own.strip(" \"'“”") for own in re.split(r"(?i),| and | or ", text)]
    return [re.sub(r"(?i)^(?:the|its|their|an?) +| +(?:then|though|here)$", "", own) for own in parts if own]


def _without_names(said: str, names: Sequence[str]) -> tuple[str, list[str]]:
    """A name in quotes, in full, or by those of its words that are not ours."""
    rest, quoted = _without(said, [f"“{name}”" for name in names], f" {_FINDING} ")
    rest, full = _without(rest, [name for name in names if not set(words_of(name)) <= VOCABULARY], f" {_FINDING} ")
    foreign = set(words_of(rest)) - VOCABULARY
    partly = [name for name in names if foreign and foreign <= set(words_of(name))]
    if partly:
        rest = _without(rest, list(foreign), f" {_FINDING} ")[0]
    return rest, [name for name in names if name in (*full, *partly) or f"“{name}”" in quoted]


def _without(said: str, wanted: Sequence[str], filler: str) -> tuple[str, list[str]]:
    found = []
    for phrase in sorted(wanted, key=len, reverse=True):
        spelt = re.escape(" ".join(phrase.replace("’", "'").split()))
        said, count = re.subn(rf"(?i)(?<!\w){spelt}(?!\w)", filler, said)
        found += [phrase] * bool(count)
    return said, found
