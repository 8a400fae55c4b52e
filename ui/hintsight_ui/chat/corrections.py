"""Taking a correction. It lasts, so whatever is not plain is put back to the user."""

from collections.abc import Sequence

from hintsight.findings import POLARITIES
from hintsight_ui import wording
from hintsight_ui.chat.intents import Intent
from hintsight_ui.chat.thread import Turn
from hintsight_ui.chat.tools import Tools

IS_A_REVIEW, IS_A_QUESTION = "It is a review", "It is a question"
_MOST_CHOICES = 12


def take_correction(tools: Tools, intent: Intent) -> Turn:
    names, findings = [*intent.names, *intent.topics] or tools.thread.focus, tools.thread.findings
    if intent.denies and not intent.names:  # nobody denies a finding in order to give it the label that it has
        names = [name for name in names if findings[name].label != intent.label] or names
    if intent.label and len(names) == 1:
        return tools.teach(names[0], intent.label)
    return offer_corrections(tools, names, intent.label, intent.text if intent.kind == "doubt" else None)


def offer_corrections(tools: Tools, names: Sequence[str], label: str | None, perhaps_a_review: str | None) -> Turn:
    """Each choice is a whole correction, so nothing has to be remembered."""
    now = {name: own.label for name, own in tools.thread.findings.items()}
    pairs = [
        (name, own) for name in names for own in ([label] if label else POLARITIES) if label or own != now.get(name)
    ]
    choices = [f"No, “{name}” is {wording.spoken(own)}" for name, own in pairs[:_MOST_CHOICES]]
    text = "Which correction do you mean? I will remember it."
    return tools.say(text=text, choices=choices + [IS_A_REVIEW] * bool(perhaps_a_review), pending=perhaps_a_review)
