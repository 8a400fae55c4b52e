"""How findings read, in the terminal and the chat alike."""

from hintsight.findings import Finding, Hop, Usage

WHOLE_REVIEW = "the review as a whole"


def verdict(finding: Finding) -> str:
    return finding.polarity or finding.status.replace("_", " ")


def qualifiers(finding: Finding) -> str:
    notes = [] if finding.confidence is None else [f"{min(finding.confidence, 0.99):.0%} sure"]
    notes += ["unsure"] if finding.unsure else []
    notes += ["implied"] if finding.implicit and finding.polarity != "neutral" else []
    return f" ({', '.join(notes)})" if notes else ""


def details(finding: Finding) -> dict[str, str]:
    evidence = finding.evidence and f"“{finding.evidence.text}”"
    lines = {"Aspect": finding.aspect, "Opinion": finding.opinion, "Evidence": evidence, "Why": finding.reason}
    return {name: text for name, text in lines.items() if text}


def tally(hop: Hop) -> list[str]:
    lines = [f"{candidate.votes} of {len(hop.ballots)}: {candidate.text}" for candidate in hop.candidates]
    errors = [ballot.error for ballot in hop.ballots if ballot.error]
    return lines + [f"{errors.count(error)} without a vote: {error}" for error in dict.fromkeys(errors)]


def spending(usage: Usage) -> str:
    cost = "price unknown" if usage.cost is None else f"US${usage.cost:.6f}"
    replayed = f" ({usage.replayed:,} from the store, paid for earlier)" if usage.replayed else ""
    return f"{usage.requests:,} requests{replayed}, {usage.input_tokens + usage.output_tokens:,} tokens, {cost}"


def split_list(text: str) -> list[str]:
    return [item.strip() for item in text.split(",") if item.strip()]
