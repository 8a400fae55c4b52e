"""`hintsight serve`."""

from typing import Annotated

from typer import Context, Option

from hintsight_ui.cli import options


def serve(
    context: Context,
    port: Annotated[int, Option(min=0, max=65535, help="0 takes any free port.")] = 7860,
    host: Annotated[str, Option(help="A loopback address.")] = "127.0.0.1",
    model: options.Model = "local",
    method: options.Method = "thor",
    votes: options.Votes = None,
    device: options.Device = "auto",
    seed: options.Seed = 0,
    examples: options.Examples = None,
    escalate_to: options.EscalateTo = None,
    max_cost: options.MaxCost = None,
    no_fallback: options.NoFallback = False,
    whole_review: options.WholeReview = False,
) -> None:
    """Start the chat in your browser (the default command)."""
    from hintsight import Analyzer
    from hintsight_ui.web.server import run_server

    run_server(Analyzer(**options.for_analyzer(context)), host, port)
