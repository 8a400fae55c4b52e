"""Self-consistency: group the answers that mean the same, and count."""

import re
from collections.abc import Sequence

from hintsight.findings import Ballot, Candidate
from hintsight.models.protocol import Verdict
from hintsight.text.words import content_words, is_negated

_VERDICT_END = re.compile(r"; | since | because |, as ")


def count_answers(ballots: Sequence[Ballot]) -> list[Candidate]:
    """Groups by falling votes, each named by its most confident member. A tie goes to the more confident."""
    texts = [ballot.text for ballot in ballots if ballot.text and not ballot.error]
    scores = {ballot.text: ballot.score or 0.0 for ballot in ballots}
    groups: list[list[str]] = []
    # Where a model gives no scores, the wording that it repeats most counts as its most confident.
    for text in sorted(texts, key=lambda text: (-scores[text], -texts.count(text))):
        home = next((group for group in groups if mean_the_same(group[0], text)), None)
        if home:
            home.append(text)
        else:
            groups.append([text])
    return [Candidate(text=group[0], votes=len(group)) for group in sorted(groups, key=len, reverse=True)]


def count_labels(verdicts: Sequence[Verdict]) -> list[Candidate]:
    """Labels by falling votes. A tie goes to the label with more probability, then to the one that came first."""
    votes = [verdict.label for verdict in verdicts if verdict.label]
    ranked = sorted(
        dict.fromkeys(votes),
        key=lambda label: (-votes.count(label), -sum(verdict.support(label) for verdict in verdicts)),
    )
    return [Candidate(text=label, votes=votes.count(label)) for label in ranked]


def mean_the_same(first: str, second: str) -> bool:
    """Compares verdicts, not reasons: "good, since it is small" and "bad, since it is small" share most words."""
    first, second = (_VERDICT_END.split(text.casefold(), maxsplit=1)[0] for text in (first, second))
    (stance, marked, _), (other_stance, also_marked, _) = first.partition(":"), second.partition(":")
    if marked and also_marked and stance != other_stance:
        return False
    if is_negated(first) != is_negated(second):
        return False
    words, others = content_words(first), content_words(second)
    # One must say all that the other does: "battery" and "battery life", but not "life is short" and "life is long".
    return words <= others or others <= words if words and others else first == second
