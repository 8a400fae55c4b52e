"""Hops and findings as chat messages. Users' and models' text is escaped, so it shows as it was written."""

import re
from collections.abc import Sequence
from typing import Any

from hintsight.findings import Finding, Hop
from hintsight_ui import wording

Message = dict[str, Any]

_SIGNS = {"positive": "▲", "negative": "▼", "neutral": "●"}


def literal(text: str) -> str:
    """Character references, which neither Markdown nor HTML reads as markup."""
    escaped = re.sub(r"[^\w \n\x80-\U0010ffff]|_", lambda mark: f"&#{ord(mark[0])};", text.replace("\r", ""))
    return f"<span>{escaped.strip()}</span>".replace("\n", "<br>")


def question_message(review: str, targets: Sequence[str]) -> Message:
    about = f"\n\n*About: {literal(', '.join(targets))}*" if targets else ""
    return {"role": "user", "content": literal(review) + about}


def hop_message(number: int, hop_name: str, votes: dict[str, Hop], pending: bool, headed: bool) -> Message:
    """One step of the reasoning, for every target. It stays open, since the votes are what the user came to see."""
    blocks = [
        (f"**{literal(target)}**\n" if headed else "") + "".join(f"\n- {literal(line)}" for line in wording.tally(hop))
        for target, hop in votes.items()
    ]
    metadata = {"title": f"Hop {number}: {hop_name}"} | ({"status": "pending"} if pending else {})
    return {"role": "assistant", "content": "\n\n".join(blocks), "metadata": metadata}


def finding_message(finding: Finding) -> Message:
    sign = _SIGNS.get(finding.polarity or "", "")
    headline = f"{sign} **{literal(wording.subject(finding))}: {wording.verdict(finding)}**"
    lines = [f"{name}: {literal(text)}" for name, text in wording.details(finding).items()]
    if finding.method == "aep":  # its steps were not streamed
        lines += [f"{name}: {literal(line)}" for name, own in wording.trace(finding).items() for line in own]
    return {"role": "assistant", "content": "<br>".join([headline + wording.qualifiers(finding), *lines])}


def notice_message(text: str) -> Message:
    return {"role": "assistant", "content": literal(text)}
