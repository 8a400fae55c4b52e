"""Telling a follow-up from a review. The messages are model-written."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hintsight_ui import wording
from hintsight_ui.chat.grounding import Facts
from hintsight_ui.chat.intents import read_intent
from hintsight_ui.chat.phrases import LABELS, VOCABULARY

NAMES, MODELS = ["sound", "battery life", "delivery"], ["local", "local-large", "openai"]
KINDS = {
    "review": [
        *("What a great phone!", "No complaints", "No good", "Really good", "The battery is great", "Wrong size", "😡"),
        *("Overall a positive experience", "Do not buy", "review: Why would anyone buy this?", "How lovely it is"),
        "It came late. Why? Nobody knows. Never again.",
    ],
    "about": ["what about the price?", "And the price?", "Thanks! How about size and weight", "is the sound negative"],
    "why": [
        "why?",
        "Why is the battery negative",
        "how come?",
        "explain",
        "I don't understand why delivery is negative",
    ],
    "sure": ["how sure are you?", "really?", "r u sure", "could you be wrong?", "confidence for the sound"],
    "other": ["ask the other model", "second opinion please", "does the other model agree?", "run it on local-large"],
    "correct": ["no, that's negative", "thats neutral", "the sound should be negative", "mark delivery as positive"],
    "doubt": [
        *("that's wrong", "I do not think it is negative", "negative is wrong", "Nope. Terrible battery life."),
        *(
            "the second one is negative",
            "correct, it's negative",
            "no, sound should not be marked negative",
            "negative",
        ),
    ],
    "file": ["What does the file say about delivery?", "how many reviews are negative?", "show me the worst rows"],
    "unclear": ["Why would anyone buy this?", "What about the price? Far too high.", "don't ask openai", "undo that"],
}


@pytest.mark.parametrize("kind", KINDS)
def test_each_kind_of_message(kind):
    assert {own: read_intent(own, NAMES, MODELS, True).kind for own in KINDS[kind]} == dict.fromkeys(KINDS[kind], kind)


@pytest.mark.parametrize(
    ("message", "about", "label"),
    [
        ("No, the battery is positive, not negative", ["battery life"], "positive"),
        ("change sound from positive to negative", ["sound"], "negative"),
        ("no, the price is negative", ["price"], "negative"),
        ("Actually, delivery isn't mentioned", ["delivery"], "absent"),
        ("How about size and the weight?", ["size", "weight"], None),
    ],
)
def test_what_a_message_is_about(message, about, label):
    intent = read_intent(message, NAMES, MODELS)
    assert (intent.label, [*intent.names, *intent.topics]) == (label, about)


_WORDS = st.sampled_from([*sorted(VOCABULARY), *NAMES, *MODELS, "?", ",", "“", "the file"]) | st.text(max_size=4)


@given(st.lists(_WORDS, max_size=8).map(" ".join), st.lists(st.text(min_size=1, max_size=9), max_size=3))
def test_any_message_is_read_and_a_question_teaches_nothing(message, names):
    intent = read_intent(message, names, MODELS, True)
    assert set(intent.names) <= set(names) and intent.model in (None, "aep", *MODELS)
    assert read_intent(f"{message}?", NAMES, MODELS).kind != "correct"


@given(st.text(max_size=40).filter(str.strip) | st.sampled_from(["model", "Who wants that?"]), st.sampled_from(LABELS))
def test_the_chats_own_choices_are_understood(name, label):
    intent = read_intent(f"No, “{name}” is {wording.spoken(label)}", [name, "zebra"], MODELS)
    assert (intent.kind, intent.names, intent.label) == ("correct", [name], label)


@pytest.mark.parametrize(
    ("prose", "holds"),
    [
        ("The sound is positive, but delivery is negative (91% sure).", True),
        ("Delivery is negative because the wording is negative: “took three weeks”.", True),
        ("The sound is not negative. Shall I mark the sound as negative?", True),
        ("Row 12 is negative.", True),
        ("Sound is negative and delivery is positive.", False),
        ("The sound and delivery are both positive.", False),
        ("For delivery, the verdict is positive.", False),
        ("The sound is not positive.", False),
        ("The reviewer hates the sound.", False),
        ("The price is negative.", False),
        ("I am 97% sure.", False),
        ("See rows 12 and 7.", False),
        ("Row 12 is positive.", False),
        ('It says "arrived in pieces".', False),
    ],
)
def test_prose_must_be_borne_out(prose, holds):
    facts = Facts(
        "It took three weeks. 91% sure. Row 12.", {"sound": {"positive"}, "delivery": {"negative"}}, {12: {"negative"}}
    )
    assert facts.bear_out(prose) == holds


def test_a_files_counts_cannot_be_swapped():
    facts = Facts("1,200 positive, 45 negative, 12 neutral", of_a_file=True)
    assert facts.bear_out("It has 1200 positive, 45 negative and 12 neutral findings.")
    assert not facts.bear_out("It has 45 positive and 1,200 negative findings.")


@pytest.mark.parametrize(
    ("message", "label"),
    [
        ("Which customers are happy about delivery?", "positive"),
        ("Which customers are not happy about delivery?", None),
        ("What does the file say about happy hour?", None),
        ("What do customers love or hate about the app?", None),
    ],
)
def test_a_files_findings_are_filtered_only_by_a_label_that_is_plainly_asked_for(message, label):
    assert read_intent(message, NAMES, MODELS, True).label == label
