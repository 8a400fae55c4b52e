"""Inference: Algorithm 2 of the paper."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import batched

import numpy as np
from langchain_core.runnables import RunnableLambda
from sklearn.cluster import KMeans

from hintsight.findings import ABSENT, Ballot, Hop
from hintsight.methods.aep.prompts import FEATURES, candidate_words, fill, read_features
from hintsight.methods.steps import Case, Step, conclude
from hintsight.methods.voting import count_labels
from hintsight.models.protocol import AepModel, Verdict

_MALFORMED = "The generated prompt was malformed, so the words nearest the target stand in for its features."
# The paper's weights tie when the whole cluster opposes the generated prompt. Probability then decides.
_TIE_DIGITS = 6
_CASES_EMBEDDED_AT_ONCE = 32


def aep_step(model: AepModel) -> Step:
    def run(cases: list[Case]) -> list[Case]:
        live = _mentioned(model, [case for case in cases if not case.error])
        _vote(model, live, _expand(model, _generate(model, live)))
        return cases

    return RunnableLambda(run, name="aep")


def _mentioned(model: AepModel, cases: Sequence[Case]) -> list[Case]:
    """Settles the topics that the review does not touch, since a prompt with features presumes that it does."""
    unnamed = [case for case in cases if ABSENT in case.question.labels]
    queries = [case.question.query(model, "direct") for case in unnamed]
    for case, query, verdict in zip(unnamed, queries, model.classify(queries), strict=True):
        if verdict.label == ABSENT:
            conclude(case, [query], [verdict], count_labels([verdict]))
        else:
            case.question = replace(case.question, labels=tuple(own for own in query.labels if own != ABSENT))
    return [case for case in cases if not case.label]


def _generate(model: AepModel, cases: Sequence[Case]) -> list[tuple[str, list[str]]]:
    """For each case, its prompt, and every template filled with that prompt's features."""
    asked = [case.question.prompt(model, "generate") for case in cases]
    written = model.generate(asked, 1, model.prompts.max_tokens["generate"])
    prompts = []
    for case, request, generation in zip(cases, asked, written, strict=True):
        (ballot,), question = generation.ballots, case.question
        read = read_features(model.prompts, question, ballot.text or "")
        features = candidate_words(question)[:FEATURES] if read is None else read
        filled = fill(model.prompts, question.subject, features)
        prompts.append((filled[0] if read is None else ballot.text or "", filled))
        shown = Ballot(text=ballot.text, error=_MALFORMED) if read is None else ballot
        case.answers["quote"] = " ".join(features)
        case.usage += generation.usage
        case.record(Hop(name="aspect", prompt=request, chosen=", ".join(features), candidates=[], ballots=[shown]))
    return prompts


def _expand(model: AepModel, prompts: Sequence[tuple[str, list[str]]]) -> list[list[str]]:
    """Each generated prompt, followed by the cluster of filled templates that lies nearest to it."""
    if not model.options.clusters:
        return [[own] for own, _ in prompts]
    voters = []
    for batch in batched(prompts, _CASES_EMBEDDED_AT_ONCE):
        embedded = np.split(model.embed([text for own, filled in batch for text in (own, *filled)]), len(batch))
        for (own, filled), vectors in zip(batch, embedded, strict=True):
            clusters = KMeans(model.options.clusters, n_init=1, random_state=0).fit(vectors[1:])
            nearest = np.linalg.norm(clusters.cluster_centers_ - vectors[0], axis=1).argmin()
            voters.append(
                [own, *(text for text, home in zip(filled, clusters.labels_, strict=True) if home == nearest)]
            )
    return voters


def _vote(model: AepModel, cases: Sequence[Case], voters: Sequence[Sequence[str]]) -> None:
    queries = [
        [case.question.query(model, model.options.layout, prompt=prompt) for prompt in prompts]
        for case, prompts in zip(cases, voters, strict=True)
    ]
    answered = iter(model.classify([query for own in queries for query in own]))
    for case, own in zip(cases, queries, strict=True):
        verdicts = [next(answered) for _ in own]
        candidates = count_labels(verdicts)
        if model.options.voting == "weighted":
            weights = _weights(verdicts)
            candidates.sort(
                key=lambda c: (-round(weights[c.text], _TIE_DIGITS), -sum(v.support(c.text) for v in verdicts))
            )
        conclude(case, own, verdicts, candidates)


def _weights(verdicts: Sequence[Verdict]) -> dict[str | None, float]:
    """The generated prompt weighs as much as its whole cluster."""
    own, *cluster = verdicts
    counts = Counter(verdict.label for verdict in cluster)
    return {v.label: (v.label == own.label) + counts[v.label] / max(len(cluster), 1) for v in verdicts}
