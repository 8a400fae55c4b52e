"""Finding the words that a judgement rests on. Evidence is cut from the review, never taken from a model's text."""

import re
from collections.abc import Sequence

from hintsight.findings import POLARITIES
from hintsight.methods.question import Question
from hintsight.methods.steps import Case
from hintsight.models.protocol import Model
from hintsight.text.spans import Span
from hintsight.text.words import content_words

_REFERS_BACK = re.compile(r"(?:but |and )?(?:it|its|they|their|he|she|this|these)\b", re.IGNORECASE)


def find_evidence(model: Model, cases: Sequence[Case]) -> None:
    """The opinion's words point at the sentence. Where there is no opinion and a real choice, the model quotes."""
    judged = [case for case in cases if case.label in POLARITIES]
    unclear = [case for case in judged if not case.answers.keys() & {"opinion", "quote"} and has_choice(case.question)]
    prompts = [case.question.prompt(model, "evidence") for case in unclear]
    quotes = model.generate(prompts, 1, model.prompts.max_tokens["evidence"]) if unclear else []
    for case, generation in zip(unclear, quotes, strict=True):
        case.answers["quote"] = generation.ballots[0].text or ""
        case.usage += generation.usage
    for case in judged:
        clue = case.answers.get("opinion") or case.answers.get("quote", "")
        case.evidence = _locate(model, case.question, clue, follow=case.label != "neutral")


def _naming(question: Question) -> list[Span]:
    return [sentence for sentence in question.window if any(map(sentence.overlaps, question.mentions))]


def has_choice(question: Question) -> bool:
    return question.target is not None and len(_naming(question) or question.window) > 1


def _locate(model: Model, question: Question, clue: str, follow: bool) -> Span:
    review, window, naming = question.review, list(question.window), _naming(question)
    words = content_words(clue) - content_words(question.target or "")
    shared = {span: len(words & content_words(model.clean(review[span.start : span.end]))) for span in window}
    # Another sentence must do clearly better than one that names the target.
    best = max(window, key=lambda span: shared[span] + (1.5 if span in naming else 0))
    if not naming:
        return best if shared[best] else Span(window[0].start, window[-1].end)
    index = window.index(best)
    first = last = best
    if best not in naming:
        first = window[index - 1] if index and window[index - 1] in naming else best
    elif follow and index + 1 < len(window):
        after = window[index + 1]
        if shared[after] > shared[best] or (not shared[best] and _REFERS_BACK.match(review, after.start)):
            last = after
    if review[first.end : last.start].strip():  # the window leaves out what lies between them
        first = last = best
    inside = [mention for mention in question.mentions if mention.overlaps(Span(first.start, last.end))]
    return Span(min(span.start for span in (first, *inside)), max(span.end for span in (last, *inside)))
