"""Reading a label from a chat model's reply. One that names no label, or several, is no vote."""

import re
from collections.abc import Sequence

from hintsight.findings import POLARITIES
from hintsight.models.protocol import Verdict
from hintsight_prompts import PromptSet

_NEGATED = re.compile(r"(?:\b(?:no|not|non|never|neither|nor|hardly|cannot)|n['’]t)[\s*_\"'-]+(?:\w+ ){0,2}$")
_PERCENTAGE = re.compile(r"(?<![\d.])(\d{1,3}(?:\.\d+)?) ?%")


def read_verdict(reply: str, labels: Sequence[str], prompts: PromptSet) -> Verdict:
    text = " ".join(reply.casefold().replace("_", " ").split())
    named = {
        label: found
        for label in (*POLARITIES, *labels)
        if (found := re.search(rf"\b{prompts.label_words[label]}\b", text))
    }
    if len(named) > 1:
        return Verdict(None, reply=reply, error="The model's reply names several labels.")
    label = next((label for label, found in named.items() if not _NEGATED.search(text[: found.start()][-60:])), None)
    if label is None or label not in labels:
        return Verdict(None, reply=reply, error="The model's reply names none of the labels.")
    kinds = [kind for kind, word in prompts.implicit_words.items() if re.search(rf"\b{word}\b", text)]
    implicit = kinds == ["implicit"] if len(kinds) == 1 else None
    return Verdict(label, _stated_probabilities(text, label, labels), implicit, reply)


def _stated_probabilities(text: str, label: str, labels: Sequence[str]) -> dict[str, float]:
    stated = [float(number) / 100 for number in _PERCENTAGE.findall(text)]
    if len(stated) != 1 or stated[0] > 1:
        return {}
    sure = max(stated[0], 1 / len(labels))  # the chosen label cannot be less likely than the others
    return {other: sure if other == label else (1 - sure) / (len(labels) - 1) for other in labels}
