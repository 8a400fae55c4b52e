"""From a model's name to a model. Heavy libraries are imported only for the kind that is asked for."""

from pathlib import Path

from pydantic import SecretStr

from hintsight.errors import InputError, ModelError
from hintsight.models.devices import choose_device, t5_runtime
from hintsight.models.guards import Budget
from hintsight.models.local import LocalModel
from hintsight.models.names import parse_model_name
from hintsight.models.protocol import Model
from hintsight.models.weights import Weights, is_t5, model_type, plain_weights, trained_weights
from hintsight.settings import load_settings
from hintsight.store import AnswerStore
from hintsight_prompts import load_prompts


def load_model(
    name: str,
    device: str = "auto",
    seed: int = 0,
    store: AnswerStore | None = None,
    budget: Budget | None = None,
    api_key: SecretStr | None = None,
) -> Model:
    parsed = parse_model_name(name)
    if parsed.remote:
        from hintsight.models.endpoint import Endpoint
        from hintsight.models.remote import RemoteModel

        settings = load_settings().model_copy(update={"openai_api_key": api_key} if api_key else {})
        return RemoteModel(name, Endpoint(parsed, settings, budget), seed, store)
    device = choose_device(device)
    weights = find_weights(name)
    prompts = load_prompts("tuned" if weights.manifest else "plain")
    calibration = weights.manifest.calibration if weights.manifest else {}
    runtime = t5_runtime(weights, device)
    return LocalModel(name, weights.revision, prompts, weights.tokenizer(), runtime, calibration, seed)


def find_weights(name: str) -> Weights:
    """Of a T5."""
    parsed = parse_model_name(name)
    if parsed.kind not in ("hf", "trained"):
        raise InputError(f"{name} is not one T5 on this machine. Use local, hf:NAME or a folder that train thor wrote.")
    weights = plain_weights(parsed.source) if parsed.kind == "hf" else trained_weights(Path(parsed.source))
    if not is_t5(weights.base):
        kind = model_type(weights.base)
        raise ModelError(f"{parsed.source} is a {kind} model, not a T5. Serve it, and use compatible:NAME@URL.")
    return weights
