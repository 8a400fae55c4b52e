"""The models of one analyzer. Each is loaded when it is first needed."""

import threading
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from hintsight.errors import InputError, ModelError
from hintsight.methods.chains import METHODS
from hintsight.models.aep import load_aep
from hintsight.models.devices import choose_device
from hintsight.models.embedder import Embedder, load_sentence_embedder
from hintsight.models.encoder import TokenEncoder, load_token_encoder
from hintsight.models.names import parse_model_name, shipped
from hintsight.models.protocol import Model

EXAMPLE_METHODS = ("protonet", "nnshot")
ENCODER_METHODS = ("tagger", *EXAMPLE_METHODS)
ALL_METHODS = (*METHODS, "auto", *ENCODER_METHODS)
_SECONDS_BEFORE_LOADING_AGAIN = 60


class Lazy[Loaded]:
    """Safe between threads. A load that failed is not tried again for every batch."""

    def __init__(self, name: str, load: Callable[[], Loaded], remote: bool = False) -> None:
        self.name, self.remote, self._load, self._lock = name, remote, load, threading.Lock()
        self._loaded: Loaded | None = None
        self._failure: tuple[float, ModelError] | None = None

    def __call__(self, patient: bool = True) -> Loaded:
        """Unless `patient`, a recent failure is raised again at once."""
        with self._lock:
            if self._loaded is None:
                if not patient and self._failure and time.monotonic() < self._failure[0]:
                    raise self._failure[1].with_traceback(None)
                try:
                    self._loaded = self._load()
                except ModelError as error:
                    self._failure = time.monotonic() + _SECONDS_BEFORE_LOADING_AGAIN, error
                    raise
            return self._loaded


class Shelf:
    """Local models that several analyzers have in common, so that each is in memory once."""

    def __init__(self) -> None:
        self._models: dict[tuple[Any, ...], Lazy[Any]] = {}

    def model[Loaded](self, name: str, load: Callable[[], Loaded], *differences: Any) -> Lazy[Loaded]:
        return self._models.setdefault((name, *differences), Lazy(name, load))


class Team(NamedTuple):
    """`main` is null when the encoder itself judges. `senior` runs the chain in `auto`. `standbys` are AEP models."""

    main: Lazy[Model] | None
    senior: Lazy[Model] | None
    standbys: list[Lazy[Model]]
    encoder: Lazy[TokenEncoder]
    embedder: Lazy[Embedder]

    @property
    def remote_models(self) -> set[str]:
        return {own.name for own in (self.main, self.senior) if own and own.remote}


def method_for(model: str | Model, method: str) -> str:
    """The method that will run. An AEP or encoder folder has its own, whatever was asked."""
    if method not in ALL_METHODS:
        raise InputError(f"Unknown method {method!r}. Use one of: {', '.join(ALL_METHODS)}.")
    kind = parse_model_name(model).kind if isinstance(model, str) else None
    if kind == "aep" or (kind == "encoder" and method not in ENCODER_METHODS):
        return "aep" if kind == "aep" else "tagger"
    if method in ("aep", *ENCODER_METHODS) and kind not in (None, "encoder") and model != "local":
        raise InputError(f"{method} runs on its own models, not on {model}. Use --model local, or a folder for it.")
    return method


def assemble(
    model: str | Model,
    method: str,
    escalate_to: str | Model | None,
    fallback: bool | Model,
    encoder: TokenEncoder | None,
    device: str,
    seed: int,
    load_model: Callable[[str, str, int], Model],
    shelf: Shelf,
) -> Team:
    def language_model(own: str | Model) -> Lazy[Model]:
        if not isinstance(own, str):
            return _given(own)
        load = partial(load_model, own, device, seed)
        return Lazy(own, load, remote=True) if parse_model_name(own).remote else shelf.model(own, load, device, seed)

    def folder_of(kind: Any) -> tuple[str, Path]:
        if isinstance(model, str) and (parsed := parse_model_name(model)).kind == kind:
            return model, Path(parsed.source)
        return shipped(kind)

    def from_folder(kind: str, load: Callable[[str, Path, str], Any], on: str = device) -> Lazy[Any]:
        name, folder = folder_of(kind)
        return shelf.model(name, lambda: load(name, folder, choose_device(on)), kind, on)

    main = None
    if method not in ENCODER_METHODS:
        main = from_folder("aep", load_aep) if method == "aep" and isinstance(model, str) else language_model(model)
    standbys = []
    if not isinstance(fallback, bool):
        if fallback.remote:
            raise InputError("A fallback must run on this machine, since it answers unasked. Give an AEP model.")
        standbys = [_given(fallback)]
    elif fallback and main and method != "aep":
        # The second is for when the GPU's memory is what failed.
        standbys = [from_folder("aep", load_aep, on) for on in dict.fromkeys([device, "cpu"])]
    senior = language_model(escalate_to) if escalate_to else main
    tagger = _given(encoder) if encoder else from_folder("encoder", load_token_encoder)
    embedder = shelf.model("embedder", lambda: load_sentence_embedder(choose_device(device)), device)
    return Team(main, senior, standbys, tagger, embedder)


def _given(model: Any) -> Lazy[Any]:
    return Lazy(model.name, lambda: model, getattr(model, "remote", False))
