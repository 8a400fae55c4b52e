"""Printing results. Users' and models' text stays text: no markup and no terminal codes."""

import json
import re
from collections.abc import Iterable, Sequence
from typing import Any

from rich import box
from rich.console import Console
from rich.table import Column, Table
from rich.text import Text

from hintsight.findings import Result
from hintsight_ui import wording

_COLOURS = {"positive": "green", "negative": "red"}
_PIPED_WIDTH = 200


def print_json(data: Any) -> None:
    print(json.dumps(data, indent=2))


def print_result(result: Result) -> None:
    console = _console()
    for number, finding in enumerate(result.findings):
        console.print(
            "\n" if number else "",
            _text(f"{wording.subject(finding)}: ", "bold"),
            _text(wording.verdict(finding), _COLOURS.get(finding.polarity or "", "yellow")),
            wording.qualifiers(finding),
            sep="",
        )
        lines = list(wording.details(finding).items())
        for title, own in wording.trace(finding).items():
            lines += [("" if i else title, line) for i, line in enumerate(own)]
        grid = Table.grid(Column(style="dim", no_wrap=True), Column(overflow="fold"), padding=(0, 2))
        for name, line in lines:
            grid.add_row(f"  {name}", _text(line))
        console.print(grid)


def print_grids(grids: Iterable[tuple[str, Sequence[str], Sequence[Sequence[str]]]]) -> None:
    console = _console()
    for title, header, rows in grids:
        table = Table(*(Column(name, overflow="fold") for name in header), box=box.SIMPLE_HEAD, pad_edge=False)
        for row in rows:
            table.add_row(*map(_text, row))
        console.print(_text(title, "bold"), table)


def _console() -> Console:
    console = Console(markup=False, emoji=False, highlight=False)
    if not console.is_terminal:
        console.width = _PIPED_WIDTH
    return console


def _text(text: str, style: str = "") -> Text:
    return Text(re.sub(r"[\x00-\x1f\x7f-\x9f]+", " ", text), style)
