"""The wording by which the chat knows a request. Patterns with no punctuation are for `words_of`, joined by spaces."""

import re

from hintsight.findings import ABSENT, POLARITIES


def _set(words: str) -> frozenset[str]:
    return frozenset(words.split())


def words_of(text: str) -> list[str]:
    """A missing apostrophe changes nothing, and "not mentioned" is one word."""
    spelt = re.sub(r"(?:not|n['’]t)[ _]mentioned", f" {ABSENT}", text.casefold())
    spelt = re.sub(r"\b(don|isn)t\b", r"\1 t", re.sub(r"\b(that|it|what)s\b", r"\1 s", spelt))
    return re.findall(r"\w+", spelt)


LABELS = (*POLARITIES, ABSENT)
# These may mean a label, or be a review's own words.
LOOSE_LABELS = dict.fromkeys(_set("good great praise compliment"), "positive")
LOOSE_LABELS |= dict.fromkeys(_set("bad terrible awful complaint criticism"), "negative")
WHY = _set("why explain explanation reason reasons reasoning evidence justify steps hops based")
SURE = _set("sure confident confidence certain certainty probability unsure reliable")
OTHER = _set("other another second different bigger larger large compare")
VOCABULARY = frozenset({*WHY, *SURE, *OTHER, *LABELS, *LOOSE_LABELS}) | _set(
    "a about actually again against agree all an and answer are as ask at be but by call called can change check "
    "clearly come correct could d decide definitely did disagree do does don else exactly fact finding first for from "
    "get give has have hmm how i in incorrect instead is isn it just know label labeled labelled last level like m "
    "made make makes mark marked me mean meant mistake model models more much must no nope not now of oh ok okay on "
    "one opinion please quite r rate rated rather re really result right run s said sarcasm sarcastic say says score "
    "see sentiment set should show so t tell than that the them then there they think thinks this to try u understand "
    "use verdict very want was way were what where which with would wrong you your"
)
# A topic has none of these.
CLAUSE_WORDS = _set("i we he she they you it that this one is was are were has had did not what why how who when")

SMALL_TALK = {
    "yes": r"(yes|yeah|yep|y|sure|ok|okay|go ahead|send it)( (please|send it|do it|go ahead|you may|that s fine))*",
    "no": r"(no|nope|n|cancel|don t)( (thanks|thank you|keep it here|don t|do not|send (it|that)))*",
    "thanks": r"((ok|okay|great|perfect|cool|nice) )?(thanks|thank you|thx|ty)( a lot| very much| that \w+ helpful)?"
    r"|i see|got it|(that )?makes sense|(yes )?that s (right|correct)|cool|hmm|(good)?bye",
    "help": r"|hi|hello|hey|help|what can (you do|i ask( you)?)|how does (this|it) work|who are you"
    r"|how (do|can) i (correct|teach|upload|compare)\b.*",
}

_LABEL = "|".join(LABELS)
_DENIAL = r"(?P<denial>(?:(?:no|nope|wrong|actually|i disagree|(?:that s|that is|you re|you are) wrong) )+)?"
_SUBJECT = r"(?P<subject>(?:\w+ ){1,4}?)"
_REJECTED = rf"(?: (?:not|instead of|rather than) (?:{_LABEL}))?(?: actually| please)?"
# Only these are taught unasked. A known finding stands in them as the word "finding".
CORRECTIONS = [
    re.compile(rf"{_DENIAL}{form}(?P<label>{_LABEL}){_REJECTED}")
    for form in (
        rf"(?:i think )?{_SUBJECT}(?:is|s|are|should be|(?(denial)was|(?!))) "
        r"(?:(?:actually|really|clearly|definitely) )?",
        rf"(?:please )?(?:mark|change|make|set|label) {_SUBJECT}(?:from (?:{_LABEL}) )?(?:as |to )?",
        r"(?P<subject>)(?(denial)(?:should be )?|should be )",
    )
]
DENIES = re.compile(r"^(?:no|nope|wrong)\b(?! good| more)|\b(?:disagree|incorrect|wrong|not right)\b")
QUESTION_OPENING = re.compile(r"(?:(?:and|but|so) )?(?:is|are|r|was|were|does|did|should (?!be)|could|can|would)\b")

FORCED = re.compile(
    r"(?:please )?(?:(?:new |another )?review|analy[sz]e|judge)(?: this(?: review| one)?)?: *(\S.*)", re.I | re.S
)
_OPENER = r"(?:(?:and|but|so|ok|okay|now|also|thanks|please)[,.!]? +)*"
ABOUT = re.compile(
    rf"{_OPENER}(?:(?:wh?at|how) about|tell me about|(?:is there )?anything (?:about|on)|what of|check(?= the)"
    r"|(?:does|did|do) (?:\w+ ){1,2}(?:mention|like)|how (?:is|was|are|were)(?= the)|is the \w+ (?:un)?happy with"
    r"|(?:what|how) (?:do|does|did) (?:\w+ ){1,2}(?:say|think|feel) (?:about|of|on)"
    r"|(?:what(?: is|'?s) the )?sentiment (?:on|about|towards?|for|of))\b +(?P<topics>[^.?!]+)[.?]*"
    r"|(?:and +(?=\S)|(?=the )|(?=\S+$))(?P<bare>[^.?!]+)\?+",
    re.I,
)
REQUEST = re.compile(
    rf"{_OPENER}(?:(?:tell|give) me|show|summari[sz]e|explain|compare|list|count|rank|search|write|draft|translate"
    r"|undo|ask|(?:can|could|would) you|how (?:many|often)|which"
    r"|(?:what|why|how|who|where)(?:'s| (?:is|are|was|were|do|does|did|should|would|about)))\b",
    re.I,
)
# A label as a verdict, not as in "a positive experience".
SPEAKS_OF_A_LABEL = re.compile(rf"(?:^|\b(?:is|s|are|was|be|as|to) )(?:{_LABEL})(?! \w)", re.I)

FILE = re.compile(r"\b(?:the|my|this|that|analy[sz]ed) (?:file|spreadsheet|upload|workbook|csv)\b", re.I)
OF_MANY = re.compile(r"\b(?:rows|reviews|themes|topics|customers|people|complaints)\b", re.I)
FILE_TOPIC = re.compile(r"\b(?:about|on|mentions?|for) +(?!(?:the )?most\b)([^.?!]+)", re.I)
FILE_LABELS = {
    "negative": re.compile(r"\b(?:negative|complain|unhappy|hate|dislike|worst|fix)", re.I),
    "positive": re.compile(r"\b(?:positive|praise|happy|love|best)", re.I),
}
