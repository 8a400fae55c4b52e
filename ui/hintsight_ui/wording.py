"""How findings read, in the terminal and the page alike."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from hintsight.findings import ABSENT, CORRECTED, Finding, Hop, Usage

if TYPE_CHECKING:
    from hintsight.orchestrator.tasks import Task

WHOLE_REVIEW = "the review as a whole"
_MOST_REASONS = 3


def subject(finding: Finding) -> str:
    if finding.one_sentence:
        return f"{finding.aspect or 'a sentence'} (no target named)"
    return finding.target or WHOLE_REVIEW


def name_of(finding: Finding) -> str:
    """What a user would call it."""
    if finding.one_sentence:
        return finding.aspect or (shortened(finding.evidence.text, 40) if finding.evidence else "a sentence")
    return finding.target or WHOLE_REVIEW


def name_of_task(task: Task) -> str:
    return task.target or (shortened(task.review[slice(*task.sentence)], 60) if task.sentence else WHOLE_REVIEW)


def distinct(names: Sequence[str]) -> list[str]:
    """Names that repeat are numbered."""
    counts, seen, numbered = Counter(map(str.casefold, names)), Counter[str](), []
    for name in names:
        seen[name.casefold()] += 1
        numbered.append(f"{name} ({seen[name.casefold()]})" if counts[name.casefold()] > 1 else name)
    return numbered


def shortened(text: str, most: int) -> str:
    return text if len(text) <= most else text[: most - 1].rstrip() + "…"


def spoken(label: str) -> str:
    return "not mentioned" if label == ABSENT else label


def explanation(finding: Finding) -> str:
    """One plain sentence."""
    if not finding.polarity:
        return finding.reason or ""
    if finding.method == CORRECTED:
        return f"You said that this is {finding.polarity}."
    thing = f"“{finding.target}”" if finding.target else "this" if finding.one_sentence else "it overall"
    if finding.polarity == "neutral":
        return f"The writer takes no clear side on {thing}."
    feeling = "pleased" if finding.polarity == "positive" else "unhappy"
    if finding.opinion and finding.aspect:
        aspect = "" if finding.aspect.casefold() == (finding.target or "").casefold() else f" with the {finding.aspect}"
        return f"The writer is {feeling}{aspect}: {finding.opinion.rstrip('.')}."
    return f"The writer is {feeling} with {thing}{', without saying so outright' if finding.implicit else ''}."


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
    if finding.fallback:
        lines["Answered by"] = f"{finding.model} {finding.method}. {finding.fallback}"
    if other := finding.second_opinion:
        lines["Second opinion"] = f"{other.model} {other.method}: {verdict(other)}{qualifiers(other)}"
    for number, example in enumerate(finding.examples, 1):
        lines[f"Example {number}"] = f"{example.target or WHOLE_REVIEW}, {example.label}: “{example.text[:160]}”"
    return {name: text for name, text in lines.items() if text}


def trace(finding: Finding) -> dict[str, list[str]]:
    """The lines to show for each hop that has any."""
    if finding.method != "aep" or len(finding.hops) < 2:
        return {f"Hop {i}, {hop.name}": tally(hop) for i, hop in enumerate(finding.hops, 1) if len(hop.ballots) > 1}
    features, votes = finding.hops
    review = features.prompt.rpartition(" Write a prompt")[0]
    prompts = [(ballot.prompt or votes.prompt).removeprefix(review).strip() for ballot in votes.ballots]
    return {
        "Features": [features.chosen or "none", *filter(None, [features.ballots[0].error])],
        "Prompts": [f"{own.text}: {prompt}" for own, prompt in zip(votes.ballots, prompts, strict=True)],
        "Votes": tally(votes),
    }


def steps(finding: Finding) -> dict[str, list[str]]:
    """As `trace`, with the hops that had one answer too."""
    if finding.method == "aep":
        return trace(finding)
    return {f"Hop {number}: {hop.name}": tally(hop) for number, hop in enumerate(finding.hops, 1)}


def sureness(finding: Finding) -> str:
    if finding.confidence is None:
        return (
            "The model gave no confidence." if finding.label and finding.method != CORRECTED else explanation(finding)
        )
    said = "Not very sure" if finding.unsure else "Very sure" if finding.confidence >= 0.9 else "Fairly sure"
    hop = finding.hops[-1] if finding.hops else None
    if hop and len(hop.ballots) > 1:
        return f"{said}: {hop.candidates[0].votes} of {len(hop.ballots)} votes agree."
    return f"{said}."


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


def fallbacks(counts: Mapping[str, int]) -> list[str]:
    """The commonest reasons why another model answered."""
    ranked = sorted(counts.items(), key=lambda pair: -pair[1])
    lines = [f"{count:,} answered by a fallback. {reason}" for reason, count in ranked[:_MOST_REASONS]]
    rest = sum(count for _, count in ranked[_MOST_REASONS:])
    return lines + [f"{rest:,} more answered by a fallback, for other reasons."] * bool(rest)


def mishaps(run: Mapping[str, Any]) -> list[str]:
    """Of an evaluation run's summary."""
    failed = [f"{run['failed']:,} rows failed, and count as wrong. The first: {run['failure']}"] * bool(run["failed"])
    return [f"{run['name']}: {line}" for line in (*failed, *fallbacks(run["fallbacks"]))]
