"""The report: one HTML file that works offline, and ranks themes by unhappy reviews."""

from collections.abc import Mapping
from pathlib import Path

from jinja2 import Environment, PackageLoader

from hintsight.bulk.splits import BLANK, REST
from hintsight.bulk.tally import Overview
from hintsight.bulk.themes import OTHER, OVERALL
from hintsight.files import replacing
from hintsight.tables import Table

_MOST_THEMES = 30
_THEMES_IN_A_SPLIT = 10


def write_report(
    path: Path, table: Table, overview: Overview, counts: Mapping[str, int], fallbacks: Mapping[str, int]
) -> None:
    ranked = overview.ranked()
    named = [(name, theme) for name, theme in ranked if name not in (OVERALL, OTHER)]
    # These two name nothing to fix, so they stand apart from the ranking.
    vague = [(name, theme) for name, theme in ranked if name in (OVERALL, OTHER)]
    shown = named[:_MOST_THEMES]
    splits = [
        (split, [group for group in (*split.groups, REST, BLANK) if overview.reviews_in[split.column, group]])
        for split in overview.splits
    ]
    template = Environment(loader=PackageLoader("hintsight.bulk", "."), autoescape=True).get_template("report.html")
    page = template.render(
        table=table,
        overview=overview,
        shown=shown,
        vague=vague,
        unshown=len(named) - len(shown),
        widest=max((overview.interval(theme)[1] for _, theme in (*shown, *vague)), default=1),
        splits=splits,
        leading=shown[:_THEMES_IN_A_SPLIT],
        counts=counts,
        fallbacks=fallbacks,
    )
    with replacing(path) as scratch:
        scratch.write_text(page, encoding="utf-8", errors="replace")
