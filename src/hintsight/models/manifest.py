"""`hintsight.json`, which describes a folder that `train` wrote."""

from pathlib import Path
from typing import Any, Literal, Self

from pydantic import BaseModel, ValidationError

from hintsight.errors import ModelError
from hintsight.files import replacing
from hintsight_prompts import load_prompts

MANIFEST = "hintsight.json"
ADAPTER = "adapter_model.safetensors"
ADAPTER_SHAPE = "adapter_config.json"
FORMAT = 1
_PROMPTS = {"thor": "tuned", "aep": "aep"}


class Calibration(BaseModel):
    """Turns a label's logit into `logit * scale + bias[label]`."""

    scale: float = 1.0
    bias: dict[str, float] = {}


class AepOptions(BaseModel):
    """`embedder` names a BERT, or is null for the T5's own encoder. With no `clusters`, the prompt is not expanded."""

    layout: Literal["separate", "insert"] = "separate"
    voting: Literal["weighted", "majority"] = "weighted"
    clusters: int = 5
    embedder: str | None = None
    tells_implicit: bool = True


class Manifest(BaseModel):
    """`base` is the model that the adapter belongs on. It is null when the folder holds a whole model."""

    format: int = FORMAT
    kind: Literal["thor", "aep", "encoder"] = "thor"
    base: str | None
    base_revision: str | None = None
    prompts_version: int | None = None
    aep: AepOptions | None = None
    labels: tuple[str, ...] | None = None
    calibration: dict[str, Calibration] = {}
    stages: list[dict[str, Any]] = []

    @classmethod
    def read(cls, folder: Path) -> Self:
        try:
            manifest = cls.model_validate_json((folder / MANIFEST).read_bytes())
        except FileNotFoundError:
            raise ModelError(f"{folder} lacks {MANIFEST}. Name a whole folder that train wrote.") from None
        except ValidationError:
            raise ModelError(f"{folder / MANIFEST} is damaged or too new. Upgrade Hintsight or train again.") from None
        prompts = _PROMPTS.get(manifest.kind)
        if manifest.format > FORMAT or (prompts and manifest.prompts_version != load_prompts(prompts).version):
            raise ModelError(f"{folder} was trained with a newer Hintsight. Upgrade Hintsight to use it.")
        return manifest

    def write(self, folder: Path) -> None:
        with replacing(folder / MANIFEST) as scratch:
            unused = {name for name in ("prompts_version", "aep", "labels") if getattr(self, name) is None}
            scratch.write_text(self.model_dump_json(indent=2, exclude=unused) + "\n", encoding="utf-8")
