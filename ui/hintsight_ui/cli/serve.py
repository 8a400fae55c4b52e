"""`hintsight serve`."""

from typing import Annotated

from typer import Option

from hintsight_ui.cli import options

_MODELS = (
    "A model to offer. May repeat; the first is the default.  "
    "[default: local, local-large and openai; with a token, local]"
)


def serve(
    port: Annotated[int, Option(min=0, max=65535, help="0 takes any free port.")] = 7860,
    host: Annotated[str, Option(help="Any but a loopback address needs HINTSIGHT_TOKEN.")] = "127.0.0.1",
    model: Annotated[list[str] | None, Option(help=_MODELS)] = None,
    method: options.Method = "thor",
    votes: options.Votes = None,
    device: options.Device = "auto",
    seed: options.Seed = 0,
    examples: options.Examples = None,
    escalate_to: options.EscalateTo = None,
    max_cost: options.MaxCost = None,
    no_fallback: options.NoFallback = False,
    whole_review: options.WholeReview = False,
    data_dir: options.DataDir = None,
) -> None:
    """Start the web app and the REST API (the default command)."""
    from hintsight import Analyzer
    from hintsight.models.guards import Budget
    from hintsight.models.names import SHIPPED_REASONERS
    from hintsight_ui.service.host import Host
    from hintsight_ui.service.offer import Choice, Offer
    from hintsight_ui.web.server import required_token, run_server

    token = required_token(host)
    models = list(dict.fromkeys(model or (["local"] if token else [*SHIPPED_REASONERS, "openai"])))
    # Refuses options that do not go together, as the other commands do.
    first = Analyzer(models[0], method, votes, examples=examples, escalate_to=escalate_to)
    default = Choice(models[0], first.method, votes, examples, send_examples=bool(examples) and first.remote)
    budget = None if max_cost is None else Budget(max_cost)
    offer = Offer(models, default, escalate_to, not no_fallback, not whole_review, budget, device, seed, data_dir)
    offer.contenders()  # refuses an unknown model
    run_server(Host(offer), host, port, token)
