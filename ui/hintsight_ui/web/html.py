"""The page's HTML. Every value is written as character references, which neither HTML nor Markdown reads as markup."""

import re
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from hintsight.findings import Finding
from hintsight_ui import wording

SIGNS = {"positive": "▲", "negative": "▼", "neutral": "●"}


class Stretch(NamedTuple):
    text: str
    polarity: str | None = None
    named: bool = True


def literal(value: Any) -> Markup:
    if isinstance(value, Markup):
        return value
    text = str(value).replace("\r", "").encode(errors="replace").decode()
    return Markup(re.sub(r"[^\w \x80-\U0010ffff]|_", lambda mark: f"&#{ord(mark[0])};", text))


def stretches(review: str, findings: Sequence[Finding]) -> Iterator[Stretch]:
    """The whole review, cut at what was judged. Of two that overlap, the first is marked."""
    marks = [(own.start, own.end, own) for own in findings if own.start is not None and own.end]
    marks += [(own.evidence.start, own.evidence.end, own) for own in findings if own.one_sentence and own.evidence]
    position = 0
    for start, end, finding in sorted(marks, key=lambda mark: mark[:2]):
        if start >= position and finding.polarity:
            yield Stretch(review[position:start])
            yield Stretch(review[start:end], finding.polarity, not finding.one_sentence)
            position = end
    yield Stretch(review[position:])


_templates = Environment(
    loader=PackageLoader("hintsight_ui.web"), autoescape=True, finalize=literal, undefined=StrictUndefined
)
_templates.globals |= {"wording": wording, "signs": SIGNS, "stretches": stretches}
_templates.filters |= {"number": "{:,}".format, "percent": "{:.0%}".format}


def render(template: str, **values: Any) -> str:
    """On one line, since Markdown takes over after an empty one."""
    return re.sub(r"\s*\n\s*", " ", _templates.get_template(f"{template}.html").render(values)).strip()


def notice(text: str, kind: str = "plain") -> str:
    return render("notice", text=text, kind=kind)
