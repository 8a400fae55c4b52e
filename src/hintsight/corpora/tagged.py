"""Texts with their targets marked: what the token encoder learns from, and is scored on."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from hintsight.corpora.formats import READERS, semeval_sentences, tagged_sentences
from hintsight.corpora.rows import Row
from hintsight.errors import InputError
from hintsight.findings import ABSENT, CONFLICT
from hintsight.text.spans import Span, find_mentions, split_sentences

_MARKUP = re.compile(r"([\[{])([^|]+)\|([-+0])[\]}]")
_SIGNS = {"+": "positive", "-": "negative", "0": "neutral"}


class Tag(NamedTuple):
    """A target whose views conflict has no label."""

    span: Span
    label: str | None
    implicit: bool | None = None


@dataclass(frozen=True)
class Tagged:
    """`views` label stretches that have no target. Unless it is `complete`, the text may hold unmarked targets."""

    text: str
    tags: tuple[Tag, ...]
    views: tuple[Tag, ...] = ()
    complete: bool = True


def from_rows(rows: Iterable[Row], complete: bool = True) -> list[Tagged]:
    """A review that is only labelled as a whole says nothing about where its targets are."""
    by_text = defaultdict(list)
    for row in rows:
        by_text[row.text].append(row)
    return [_joined(text, own, complete and any(row.target for row in own)) for text, own in by_text.items()]


def read_tags(form: str, source: str) -> list[Tagged]:
    """A public set's file. Two of the formats also hold sentences with no target, which rows cannot show."""
    readers: dict[str, Callable[[str], Iterator[tuple[str, list[Row]]]]]
    readers = {"semeval": semeval_sentences, "tagged": tagged_sentences}
    if form in readers:
        return [_joined(text, rows, complete=True) for text, rows in readers[form](source)]
    return from_rows(READERS[form](source))


def read_marked(source: str) -> Iterator[Tagged]:
    """Our own tagged reviews, one a line: `[target|+]`, and `{a sentence with a view and no target|-}`."""
    for line in filter(None, source.split("\n")):
        text, position, marks = "", 0, defaultdict(list)
        for found in _MARKUP.finditer(line):
            text += line[position : found.start()]
            marks[found[1]].append(Tag(Span(len(text), len(text) + len(found[2])), _SIGNS[found[3]]))
            text, position = text + found[2], found.end()
        text += line[position:]
        marked = [tag.span for tag in (*marks["["], *marks["{"])]
        plain = [Tag(span, "neutral") for span in split_sentences(text) if not any(map(span.overlaps, marked))]
        yield Tagged(text, tuple(marks["["]), (*marks["{"], *plain))


def read_token_lines(source: str, spell: Callable[[str], str | None]) -> Iterator[Tagged]:
    """A token and its label on each line, and an empty line after each text. Labels may open with B-, I-, E- or S-.

    `spell` gives the usual spelling of a label, if it has one.
    """
    words: list[tuple[str, str]] = []
    for number, line in enumerate([*re.split(r"\r\n?|\n", source), ""], 1):
        cells = line.split()
        if len(cells) > 1 and not (line.startswith("-DOCSTART-") or (cells[0] == "#" and len(cells) > 2 and not words)):
            words.append((cells[0], cells[-1]))
        elif len(cells) == 1:
            raise InputError(f"Line {number} has no label. Write the token, a tab and the label, or O for none.")
        elif words:
            yield _from_words(words, spell)
            words = []


def _from_words(words: Sequence[tuple[str, str]], spell: Callable[[str], str | None]) -> Tagged:
    tags: list[Tag] = []
    start = 0
    for word, written in words:
        label, end = re.sub(r"^[BIES]-", "", written, flags=re.IGNORECASE), start + len(word)
        label = spell(label) or label
        follows = tags and tags[-1].span.end == start - 1 and tags[-1].label == label
        if follows and not written.upper().startswith(("B-", "S-")):
            tags[-1] = Tag(Span(tags[-1].span.start, end), label)
        elif label.upper() != "O":
            tags.append(Tag(Span(start, end), label))
        start = end + 1
    return Tagged(" ".join(word for word, _ in words), tuple(tags))


def _joined(text: str, rows: Sequence[Row], complete: bool) -> Tagged:
    tags: dict[Span, Tag] = {}
    for row in rows:
        for span in find_mentions(text, row.target, row.start) if row.target else []:
            disputed = row.label == CONFLICT or (span in tags and tags[span].label != row.label)
            tags[span] = Tag(span, None if disputed else row.label, row.implicit)
    views = [Tag(Span(0, len(text)), row.label, row.implicit) for row in rows if not row.target and row.label != ABSENT]
    return Tagged(text, tuple(tags[span] for span in sorted(tags)), tuple(views[:1]), complete)
