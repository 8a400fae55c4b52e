"""What a message asks for, told by rule, so that the chat needs no large model.

A follow-up is made only of a small vocabulary and the names of the findings at hand. One word from outside those means
that the message is something else: a review or, if it looks like a request, something to ask the user about.
"""

import re
from collections.abc import Sequence
from typing import Literal, NamedTuple

from hintsight.findings import ABSENT, POLARITIES
from hintsight.text.spans import split_sentences

Kind = Literal["review", "about", "why", "sure", "correct", "other", "file", "yes", "no", "help", "thanks", "unclear"]

IS_A_REVIEW, IS_A_QUESTION = "It is a review", "It is a question"
_LONGEST_FOLLOW_UP = 300


def _set(words: str) -> frozenset[str]:
    return frozenset(words.split())


_LABELS: dict[str, str] = {label: label for label in (*POLARITIES, ABSENT)}
_LOOSE_LABELS = dict.fromkeys(_set("good great praise compliment"), "positive")
_LOOSE_LABELS |= dict.fromkeys(_set("bad terrible awful complaint criticism"), "negative")
_WHY = _set("why explain explanation reason reasons reasoning evidence justify steps hops")
_SURE = _set("sure confident confidence certain certainty probability unsure")
_DENIAL = _set("no nope wrong incorrect mistake disagree")
_VOCABULARY = frozenset({*_WHY, *_SURE, *_DENIAL, *_LABELS, *_LOOSE_LABELS}) | _set(
    "a about actually again against all an and another answer are as ask based be but by call called can check "
    "clearly come compare correct could d decide definitely did do does else exactly fact finding for get give has "
    "have hmm how i in is isn it just know label labelled labeled level like m made make makes mark marked me mean "
    "meant model more much must not now of oh ok okay on one opinion other please quite rate rated rather re really "
    "result right run s said say says score second see sentiment should show so t tell than that the them then "
    "there they think thinks this to try use verdict very want was way were what where which with would you your "
)
_SMALL_TALK: dict[Kind, str] = {
    "yes": r"(yes|yeah|yep|y|sure|ok|okay|go ahead)( please| send it| do it)?|send it",
    "no": r"(no|nope|n|cancel)( thanks| thank you| keep it here| don t)?",
    "thanks": r"(ok |okay )?(thanks|thank you)( a lot| very much)?|i see|got it|(good)?bye",
    "help": r"hi|hello|hey|help|what can (you do|i ask( you)?)|how does (this|it) work|who are you",
}
_FORCED = re.compile(
    r"(?:please )?(?:(?:new |another )?review|analy[sz]e|judge)(?: this(?: review| one)?)?: *(\S.*)", re.I | re.S
)
_OPENER = r"(?:(?:and|but|so|ok|okay|now|also|thanks|please)[,.]? +)*"
_ABOUT = re.compile(
    _OPENER + r"(?:(?:what|how) about|tell me about|(?:is there )?anything (?:about|on)|does it mention|what of"
    r"|(?:what|how) (?:do|does|did) (?:\w+ ){1,2}(?:say|think|feel) (?:about|of|on)|how (?:is|was|are|were)(?= the)"
    r"|(?:what is|what's) the sentiment (?:on|about|towards?|for|of))\b +(?P<topics>[^.?!]+)[.?]*"
    r"|(?:and +(?=\S)|(?=the )|(?=\S+$))(?P<bare>[^.?!]+)\?+",
    re.I,
)
_DENIES = re.compile(
    r"^(?:no|nope|wrong)(?:[,.!:;]| (?:that|it|the)\b)|\b(?:that|this|you|it)\b.{0,8}\b(?:wrong|not right)\b", re.I
)
_CLAUSE = _set("i we he she they you it that this is was are were has had did not what why how who when")
_FILE = re.compile(r"\b(?:the|my|this|that|analy[sz]ed) (?:file|spreadsheet|upload|workbook)\b", re.I)
_FILE_TOPIC = re.compile(r"\b(?:about|on|mentions?|for) +([^.?!]+)", re.I)
_REQUEST = re.compile(
    _OPENER + r"(?:(?:tell|show|give) me|summari[sz]e|explain|compare|list|count|rank|search|(?:can|could|would) you"
    r"|how (?:many|often)|which"
    r"|(?:what|why|how|who|where)(?:'s| (?:is|are|was|were|do|does|did|should|would|about)))\b",
    re.I,
)


class Intent(NamedTuple):
    """`names` are the findings that it is about, and `topics` things to judge or to search for."""

    kind: Kind
    text: str = ""
    names: Sequence[str] = ()
    topics: Sequence[str] = ()
    label: str | None = None
    model: str | None = None


def read_intent(message: str, names: Sequence[str], models: Sequence[str]) -> Intent:
    """`names` are those of the last review's findings, and `models` the ones that may be asked."""
    if forced := _FORCED.fullmatch(message.strip()):
        return Intent("review", forced[1])
    if len(message) > _LONGEST_FOLLOW_UP:
        return Intent("review", message)
    said = " ".join(message.replace("’", "'").split())
    for kind, pattern in _SMALL_TALK.items():
        if re.fullmatch(pattern, " ".join(_words(said))) and not (kind == "yes" and "?" in said):
            return Intent(kind)
    sentences = [said[slice(*span)] for span in split_sentences(said)]
    request = any(_REQUEST.match(own) or own.endswith("?") for own in sentences)
    if request and len(sentences) == 1 and _FILE.search(said):
        return _of_the_file(said)
    if found := _follow_up(said, names, models) or _about(said):
        return found
    # A question inside a longer text is the reviewer's own.
    return Intent("unclear" if request and len(sentences) <= 2 else "review", message)


def labels_in(message: str) -> set[str]:
    """Those that it names and does not negate."""
    words = _words(message)
    return {
        label
        for i, word in enumerate(words)
        if (label := (_LABELS | _LOOSE_LABELS).get(word)) and not {"not", "t", "than"} & set(words[max(i - 2, 0) : i])
    }


def _follow_up(said: str, names: Sequence[str], models: Sequence[str]) -> Intent | None:
    rest, model = _without(said, [own for own in (*models, "aep") if re.search(r"(?i)\b(ask|try|compare|does)", said)])
    rest, named = _without_names(rest, names)
    words, asks = set(_words(rest)), "?" in said
    if not words <= _VOCABULARY:
        return None
    if model or ({"other", "another", "second"} & words and {"model", "opinion"} & words):
        return Intent("other", names=named, model=model[0] if model else None)
    if (words & _SURE and (asks or {"how", "you", "confidence"} & words)) or (asks and words == {"really"}):
        return Intent("sure", names=named)
    if words & _WHY or ("how" in words and {"come", "know", "decide"} & words) or {"what", "makes"} <= words:
        return Intent("why", names=named) if asks or not words & {"no", "i"} else None
    if asks and named and not words & _DENIAL:
        return Intent("about", names=named)
    return _correction(said, rest, named) if names and not asks else None


def _correction(said: str, rest: str, named: Sequence[str]) -> Intent | None:
    """It is taught for good, so a sentence that could as well be a review is never taken for one."""
    words, labels = set(_words(rest)), labels_in(rest)
    denies = _DENIES.search(said) or {"disagree", "incorrect"} & words
    label = labels.pop() if len(labels) == 1 else None
    if denies or (words & set(_LABELS) and not {"was", "were", "very"} & words):
        return Intent("correct", names=named, label=label)
    return Intent("unclear", said) if words & set(_LABELS) or (label and "actually" in words) else None


def _about(said: str) -> Intent | None:
    found = _ABOUT.fullmatch(said)
    topics = _topics(found["topics"] or found["bare"]) if found else []
    if topics and all(0 < len(_words(own)) <= 4 and not _CLAUSE & set(_words(own)) for own in topics):
        return Intent("about", topics=topics)
    return None


def _of_the_file(said: str) -> Intent:
    rest = re.sub(r"(?i)\b(?:in|from|of|about|for) +FILE|FILE", "", _FILE.sub("FILE", said))
    topic, words = _FILE_TOPIC.search(rest), " ".join(_words(said))
    unhappy = re.search(r"\b(?:negative|complain|unhappy|hate|dislike|worst|fix)", words)
    label = (
        "negative" if unhappy else "positive" if re.search(r"\b(?:positive|praise|happy|love|best)", words) else None
    )
    return Intent("file", topics=_topics(topic[1]) if topic else [], label=label)


def _topics(text: str) -> list[str]:
    parts = [own.strip(" \"'“”") for own in re.split(r"(?i),| and | or ", text)]
    return [re.sub(r"(?i)^(?:the|its|their|an?) +| +(?:then|though|here)$", "", own) for own in parts if own]


def _without_names(said: str, names: Sequence[str]) -> tuple[str, list[str]]:
    """A name in quotes, in full, or by those of its words that are not ours."""
    rest, quoted = _without(said, [f"“{name}”" for name in names])
    rest, full = _without(rest, [name for name in names if not set(_words(name)) <= _VOCABULARY])
    foreign = set(_words(rest)) - _VOCABULARY
    partly = [name for name in names if foreign and foreign <= set(_words(name))]
    rest = " ".join(word for word in _words(rest) if word not in foreign) if partly else rest
    return rest, [name for name in names if name in (*full, *partly) or f"“{name}”" in quoted]


def _without(said: str, phrases: Sequence[str]) -> tuple[str, list[str]]:
    found = []
    for phrase in sorted(phrases, key=len, reverse=True):
        spelt = re.escape(" ".join(phrase.replace("’", "'").split()))
        said, count = re.subn(rf"(?i)(?<!\w){spelt}(?!\w)", " ", said)
        found += [phrase] * bool(count)
    return said, found


def _words(text: str) -> list[str]:
    """A missing apostrophe changes nothing, and "not mentioned" is one word."""
    spelt = re.sub(r"\b(that|it|what)s\b", r"\1 s", re.sub(r"(?:not|n't)[ _]mentioned", f" {ABSENT}", text.casefold()))
    return re.findall(r"\w+", spelt)
