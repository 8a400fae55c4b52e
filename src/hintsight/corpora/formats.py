"""Readers for the formats that public data sets come in. Each takes a file's text."""

import ast
import json
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence
from itertools import groupby
from xml.etree import ElementTree

from hintsight.corpora.rows import Row
from hintsight.findings import CONFLICT
from hintsight.text.spans import find_mentions

_SHORT_LABELS = {"POS": "positive", "NEG": "negative", "NEU": "neutral"}
# ACOS categories are ENTITY#ATTRIBUTE. These are the attributes that name one property.
_ACOS_ASPECTS = {
    "PRICE": "price",
    "PRICES": "price",
    "OPERATION_PERFORMANCE": "performance",
    "DESIGN_FEATURES": "design",
    "USABILITY": "ease of use",
    "PORTABILITY": "portability",
    "CONNECTIVITY": "connectivity",
}


def semeval_sentences(source: str) -> Iterator[tuple[str, list[Row]]]:
    """SemEval-2014 XML, which MAMS uses too."""
    for sentence in ElementTree.fromstring(source).iter("sentence"):
        text, rows = sentence.findtext("text") or "", []
        for term in sentence.iter("aspectTerm"):
            start, end = int(term.attrib["from"]), int(term.attrib["to"])
            implicit = {"True": True, "False": False}.get(term.get("implicit_sentiment", ""))
            label = term.attrib["polarity"]
            rows.append(Row(text, text[start:end], start, label, implicit, verdict=term.get("opinion_words")))
        yield text, rows


def read_semeval(source: str) -> Iterator[Row]:
    """`conflict` terms are dropped, as in the papers."""
    return (row for _, rows in semeval_sentences(source) for row in rows if row.label != CONFLICT)


def tagged_sentences(source: str) -> Iterator[tuple[str, list[Row]]]:
    """`sentence####word=TAG ...`. There are no begin marks, so a run of one tag is one target."""
    for line in _lines(source):
        pairs = [token.rpartition("=") for token in line.rpartition("####")[2].split()]
        words, rows = [word if mark else tag for word, mark, tag in pairs], []
        for tag, run in groupby(range(len(pairs)), key=lambda i: pairs[i][2]):
            if tag.startswith("T-") and tag[2:] in _SHORT_LABELS:
                rows.append(Row(" ".join(words), *_span(words, list(run)), _SHORT_LABELS[tag[2:]]))
        yield " ".join(words), rows


def read_tagged(source: str) -> Iterator[Row]:
    return (row for _, rows in tagged_sentences(source) for row in rows)


def read_sentihood(source: str) -> Iterator[Row]:
    """One row for each place that a sentence views in only one way."""
    for sentence in json.loads(source):
        views = defaultdict(set)
        for opinion in sentence["opinions"]:
            views[opinion["target_entity"]].add(opinion["sentiment"].lower())
        for place, labels in views.items():
            if len(labels) == 1:
                mentions = find_mentions(sentence["text"], place)
                yield Row(sentence["text"], place, mentions[0].start if mentions else None, labels.pop())


def sentences_with_one_opinion(sentihood: str, aspects: Collection[str]) -> set[str]:
    sentences = json.loads(sentihood)
    return {own["text"] for own in sentences if len(own["opinions"]) == 1 and own["opinions"][0]["aspect"] in aspects}


def read_acos(source: str) -> Iterator[Row]:
    """One row for each quadruple. Where no words name the target, its category gives a topic."""
    for line in _lines(source):
        text, *quadruples = line.split("\t")
        words = text.split()
        for quadruple in quadruples:
            target_range, category, polarity, opinion_range = quadruple.split()
            entity, attribute = category.split("#")
            named, opinion = (range(*map(int, span.split(","))) for span in (target_range, opinion_range))
            target, start = _span(words, named) if named else (_acos_topic(entity, attribute), None)
            label = ("negative", "neutral", "positive")[int(polarity)]
            verdict = _span(words, opinion)[0] if opinion else None
            yield Row(" ".join(words), target, start, label, not opinion, _ACOS_ASPECTS.get(attribute), verdict)


def read_aste(source: str) -> Iterator[Row]:
    """`sentence####[(target indices, opinion indices, 'POS')]`, in English or Polish. One row for each triplet."""
    for line in _lines(source):
        words = line.partition("####")[0].split()
        for target, opinion, label in ast.literal_eval(line.rpartition("####")[2]):
            verdict = _span(words, opinion)[0]
            yield Row(" ".join(words), *_span(words, target), _SHORT_LABELS[label], False, verdict=verdict)


def read_twitter(source: str) -> Iterator[Row]:
    """Three lines a row: the text with `$T$`, the target, and the label."""
    lines = _lines(source)
    for text, target, label in zip(lines[::3], lines[1::3], lines[2::3], strict=True):
        polarity = {"1": "positive", "-1": "negative", "0": "neutral"}[label]
        yield Row(text.replace("$T$", target), target, text.index("$T$"), polarity)


def read_worked(source: str) -> Iterator[Row]:
    """Our own worked examples: JSON lines with every hop's answer."""
    for line in _lines(source):
        yield Row(**{key: value for key, value in json.loads(line).items() if key != "domain"})


READERS: dict[str, Callable[[str], Iterator[Row]]] = {
    "semeval": read_semeval,
    "tagged": read_tagged,
    "sentihood": read_sentihood,
    "acos": read_acos,
    "aste": read_aste,
    "twitter": read_twitter,
}


def _lines(source: str) -> list[str]:
    # Not splitlines(), which also breaks at characters that occur inside reviews.
    return [line.strip() for line in source.split("\n") if line.strip()]


def _span(words: Sequence[str], indices: Sequence[int]) -> tuple[str, int]:
    first, last = min(indices), max(indices)
    return " ".join(words[first : last + 1]), sum(len(word) + 1 for word in words[:first])


def _acos_topic(entity: str, attribute: str) -> str | None:
    if attribute.startswith("PRICE"):
        return "price"
    if entity in ("LAPTOP", "RESTAURANT"):
        return _ACOS_ASPECTS.get(attribute)
    return entity.lower().replace("_", " ")
