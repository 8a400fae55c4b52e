"""From a model's name to a model. Heavy libraries are imported only for the kind that is asked for."""

from pathlib import Path

from hintsight.errors import InputError, ModelError
from hintsight.models.local import LocalModel
from hintsight.models.names import parse_model_name
from hintsight.models.protocol import Model
from hintsight.models.runtime import Runtime
from hintsight.models.weights import Weights, plain_weights, trained_weights
from hintsight.settings import load_settings
from hintsight.store import AnswerStore
from hintsight_prompts import load_prompts

DEVICES = ("auto", "cpu", "cuda")


def load_model(name: str, device: str = "auto", seed: int = 0, store: AnswerStore | None = None) -> Model:
    parsed = parse_model_name(name)
    if parsed.remote:
        from hintsight.models.endpoint import Endpoint
        from hintsight.models.remote import RemoteModel

        return RemoteModel(name, Endpoint(parsed, load_settings()), seed, store)
    device = choose_device(device)
    weights = find_weights(name)
    prompts = load_prompts("tuned" if weights.manifest else "plain")
    calibration = weights.manifest.calibration if weights.manifest else {}
    return LocalModel(
        name, weights.revision, prompts, weights.tokenizer(), _runtime(weights, device), calibration, seed
    )


def find_weights(name: str) -> Weights:
    parsed = parse_model_name(name)
    if parsed.remote:
        raise InputError(f"{name} has no weights on this machine. Use local, hf:NAME or a folder that train wrote.")
    return plain_weights(parsed.source) if parsed.kind == "hf" else trained_weights(Path(parsed.source))


def choose_device(device: str) -> str:
    if device not in DEVICES:
        raise InputError(f"Unknown device {device!r}. Use one of: {', '.join(DEVICES)}.")
    if device != "cpu" and _has_gpu():
        return "cuda"
    if device == "cuda":
        raise ModelError("No CUDA GPU is usable here. Install a CUDA build of torch, or use --device cpu.")
    return "cpu"


def _has_gpu() -> bool:
    import ctranslate2

    # Asked first, since importing torch takes seconds that a machine without a GPU need not spend.
    if not ctranslate2.get_cuda_device_count():
        return False
    import torch

    return bool(torch.cuda.is_available())


def _runtime(weights: Weights, device: str) -> Runtime:
    if device == "cuda":
        from hintsight.models.torch_runtime import TorchRuntime, fastest_dtype, load_t5

        return TorchRuntime(load_t5(weights.base, weights.adapter).to(device, fastest_dtype(device)))
    from hintsight.models.conversion import converted
    from hintsight.models.ct2_runtime import CTranslate2Runtime

    folder = converted(weights)
    try:
        return CTranslate2Runtime(folder)
    except (RuntimeError, ValueError, OSError) as error:
        raise ModelError(f"The converted model is damaged ({error}). Delete {folder}, and it is made again.") from None
