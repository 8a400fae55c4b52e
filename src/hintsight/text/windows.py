"""Choosing the sentences of a long review that a model reads."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Sequence

from hintsight.text.spans import Span

_SQUARE_TO_ROUND = str.maketrans("[]", "()")


def windows_around(sentences: Sequence[Span], mentions: Sequence[Span], size: int) -> list[list[Span]]:
    """Windows of about `size` characters that between them hold every mention, padded with the nearest sentences."""
    starts, ends = [span.start for span in sentences], [span.end for span in sentences]
    naming = {i for start, end in mentions for i in range(bisect_right(ends, start), bisect_left(starts, end))}
    if len(mentions) == 1:
        return [_padded(sentences, sorted(naming), size)]
    return [_padded(sentences, group, size) for group in _packed(sentences, sorted(naming), size)]


def windows_across(sentences: Sequence[Span], size: int) -> list[list[Span]]:
    """The whole review, as consecutive windows."""
    return [[sentences[i] for i in group] for group in _packed(sentences, range(len(sentences)), size)]


def render(
    review: str, window: Sequence[Span], mentions: Sequence[Span], clean: Callable[[str], str], mark: str
) -> str:
    """The window's text with each mention put into the `mark` template, and dots where sentences are left out."""
    parts: list[str] = []
    for run in _runs(review, window):
        position = run.start
        if parts:
            parts.append(" ... ")
        for mention in (mention for mention in mentions if mention.overlaps(run)):
            start, end = max(mention.start, run.start), min(mention.end, run.end)
            parts.append(_plain(review[position:start], clean))
            parts.append(mark.format(words=_plain(review[start:end], clean).strip()))
            position = end
        parts.append(_plain(review[position : run.end], clean))
    return " ".join("".join(parts).split())


def _plain(text: str, clean: Callable[[str], str]) -> str:
    return clean(text).translate(_SQUARE_TO_ROUND)


def _runs(review: str, window: Sequence[Span]) -> list[Span]:
    runs = [window[0]]
    for sentence in window[1:]:
        if review[runs[-1].end : sentence.start].strip():
            runs.append(sentence)
        else:
            runs[-1] = Span(runs[-1].start, sentence.end)
    return runs


def _length(sentence: Span) -> int:
    return sentence.end - sentence.start + 1


def _packed(sentences: Sequence[Span], indices: Sequence[int], size: int) -> list[list[int]]:
    groups: list[list[int]] = []
    used = 0
    for index in indices:
        if not groups or used + _length(sentences[index]) > size:
            groups.append([])
            used = 0
        groups[-1].append(index)
        used += _length(sentences[index])
    return groups


def _padded(sentences: Sequence[Span], core: Sequence[int], size: int) -> list[Span]:
    # The verdict tends to follow a mention ("It was cold."), so the next sentence is always read, and later ones first.
    chosen = {*core, min(core[-1] + 1, len(sentences) - 1)}
    room = size - sum(_length(sentences[i]) for i in chosen)
    frontier = [(index + step, step) for step in (1, -1) for index in sorted(chosen)]
    for index, step in frontier:
        if 0 <= index < len(sentences) and index not in chosen and _length(sentences[index]) <= room:
            chosen.add(index)
            room -= _length(sentences[index])
            frontier.append((index + step, step))
    return [sentences[i] for i in sorted(chosen)]
