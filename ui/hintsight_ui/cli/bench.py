"""`hintsight bench`."""

from typing import Annotated

from typer import Argument, Option

from hintsight_ui.cli import options
from hintsight_ui.cli.evaluate import cross


def bench(
    suite: Annotated[str, Argument(help="Whose rows to time: anything that eval takes.")] = "starter",
    model: options.Models = None,
    method: options.Methods = None,
    votes: options.VoteCounts = None,
    baseline: Annotated[str, Option(help="The T5 that the alternatives run.")] = "google/flan-t5-base",
    data_dir: options.DataDir = None,
    limit: Annotated[int, Option(min=1, help="How many rows of each data set to time.")] = 64,
    clients: Annotated[int | None, Option(min=1, max=256, help="Instead, load the REST API with this many.")] = None,
    seconds: Annotated[float, Option(min=1, help="How long the clients go on.")] = 120,
    as_json: options.Json = False,
    device: options.Device = "auto",
    seed: options.Seed = 0,
) -> None:
    """Time each method (all, unless named) beside plain transformers and stock CTranslate2."""
    from hintsight_eval.bench.contest import contest_grid, run_contest
    from hintsight_eval.bench.load import load_grid, run_load
    from hintsight_eval.suite import Selection, load_exams
    from hintsight_ui.cli.terminal import print_grids, print_json

    analyzers = cross(
        model or ["local"], method or ["thor", "direct", "cot"], votes or [None], device=device, seed=seed
    )
    rows = [row for exam in load_exams(suite, Selection(data_dir, limit=limit)) for row in exam.rows]
    if clients:
        loads = [run_load(rows, analyzer, clients, seconds) for analyzer in analyzers]
        measured, grid = {"results": loads}, load_grid(loads)
    else:
        measured = run_contest(rows, analyzers, baseline.removeprefix("hf:"), device, seed)
        grid = contest_grid(measured)
    if as_json:
        print_json(measured)
    else:
        print_grids([grid])
