"""What a model's name means."""

import ipaddress
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Literal
from urllib.parse import urlsplit

from hintsight.errors import InputError
from hintsight.models.manifest import MANIFEST, Manifest
from hintsight.settings import load_settings

SHIPPED = Path(__file__).parent.parent / "weights"
SHIPPED_REASONERS = ("local", "local-large")
_CHOICES = (
    "local, local-large, hf:NAME_OR_FOLDER, openai, openai:NAME, compatible:NAME@URL, or a folder that train wrote"
)


@dataclass(frozen=True)
class ModelName:
    """`source` is a folder, a hub name or an API's model name. It is empty for OpenAI's default."""

    kind: Literal["trained", "aep", "encoder", "hf", "openai", "compatible"]
    source: str
    url: str | None = None

    @property
    def remote(self) -> bool:
        return self.kind in ("openai", "compatible")


def parse_model_name(name: str) -> ModelName:
    kind, _, rest = name.partition(":")
    if name in SHIPPED_REASONERS:
        return ModelName("trained", str(SHIPPED / name))
    if name == "openai" or (kind == "openai" and rest):
        return ModelName("openai", rest)
    if kind == "hf" and rest:
        return ModelName("hf", rest)
    if kind == "compatible":
        return _compatible(rest)
    try:
        folder = Path(name).expanduser()
        if name and (folder / MANIFEST).is_file():
            made = Manifest.read(folder).kind
            return ModelName("trained" if made == "thor" else made, str(folder))
    except OSError, RuntimeError:
        pass
    raise InputError(f"Unknown model {name!r}. Use {_CHOICES}.")


def shipped(kind: Literal["aep", "encoder"]) -> tuple[str, Path]:
    """The name and folder of what `local` brings for the job, or of the folder that the settings put in its place."""
    own = getattr(load_settings(), kind)
    return (str(own), own.expanduser()) if own else ("local", SHIPPED / kind)


def is_loopback(host: str | None) -> bool:
    try:
        return host == "localhost" or ipaddress.ip_address(host or "").is_loopback
    except ValueError:
        return False


def _compatible(rest: str) -> ModelName:
    usage = InputError(
        "Write a compatible model as compatible:NAME@URL, as in compatible:llama3@http://localhost:11434/v1."
    )
    parts = re.fullmatch(r"(.+?)@(https?://\S+)", rest)
    if not parts:
        raise usage
    try:
        url = urlsplit(parts[2])
        if not url.hostname or url.port == 0:
            raise usage
    except ValueError:
        raise usage from None
    if "@" in url.netloc or url.query:
        # The model's name goes into findings and logs.
        raise InputError(
            "A model's URL cannot hold a password or a query. Put the key in HINTSIGHT_COMPATIBLE_API_KEY."
        )
    return ModelName("compatible", parts[1], parts[2])
