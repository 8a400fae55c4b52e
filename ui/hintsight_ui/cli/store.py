"""`hintsight store`."""

import shutil
from typing import Annotated

from typer import Option

_CLEAR = "Delete stored findings, API replies, uploads and unfinished evaluations. Examples and conversations stay."


def store(
    clear: Annotated[bool, Option("--clear", help=_CLEAR)] = False,
) -> None:
    """Show what is stored on this machine, or clear it."""
    from hintsight.settings import load_settings
    from hintsight.store.answers import AnswerStore, ResultStore
    from hintsight.store.conversations import ConversationStore
    from hintsight.store.examples import ExampleStore
    from hintsight_ui.cli.terminal import print_grids

    answers, results, settings = AnswerStore(), ResultStore(), load_settings()
    if clear:
        results.clear()
        answers.clear()
        for home in (settings.home, *settings.home.glob("visitors/*")):
            for folder in ("uploads", "runs/unfinished"):
                shutil.rmtree(home / folder, ignore_errors=True)
    folders = {"Run logs of eval": settings.home / "runs", "Models of aep-domains": settings.home / "folds"}
    folders |= {"Uploads": settings.home / "uploads", "All that visitors have": settings.home / "visitors"}
    folders["Converted models and data sets"] = settings.cache
    sizes = {
        name: sum(file.stat().st_size for file in own.rglob("*") if file.is_file()) for name, own in folders.items()
    }
    rows = [
        ["Findings, with their reviews' text", f"{results.count():,} reviews", str(results.path)],
        ["API replies", f"{answers.count():,}", str(answers.path)],
        ["Taught examples", f"{sum(ExampleStore().sets().values()):,}", str(answers.path)],
        ["Conversations", f"{len(ConversationStore().titles()):,}", str(answers.path)],
        *([name, f"{sizes[name] / 1e6:,.0f} MB", str(own)] for name, own in folders.items()),
    ]
    print_grids([("Stored", ["What", "Amount", "Where"], rows)])
