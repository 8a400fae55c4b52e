"""`hintsight.json`, which describes a folder that `train` wrote."""

from pathlib import Path
from typing import Any, Self

from pydantic import BaseModel, ValidationError

from hintsight.errors import ModelError
from hintsight.files import replacing
from hintsight_prompts import load_prompts

MANIFEST = "hintsight.json"
ADAPTER = "adapter_model.safetensors"
FORMAT = 1


class Calibration(BaseModel):
    """Turns a label's logit into `logit * scale + bias[label]`."""

    scale: float = 1.0
    bias: dict[str, float] = {}


class Manifest(BaseModel):
    """`base` is the model that the adapter belongs on. It is null when the folder holds a whole model."""

    format: int = FORMAT
    base: str | None
    base_revision: str | None = None
    prompts_version: int
    calibration: dict[str, Calibration] = {}
    stages: list[dict[str, Any]] = []

    @classmethod
    def read(cls, folder: Path) -> Self:
        try:
            manifest = cls.model_validate_json((folder / MANIFEST).read_bytes())
        except ValidationError:
            raise ModelError(f"{folder / MANIFEST} is damaged or too new. Upgrade Hintsight or train again.") from None
        if manifest.format > FORMAT or manifest.prompts_version != load_prompts("tuned").version:
            raise ModelError(f"{folder} was trained with a newer Hintsight. Upgrade Hintsight to use it.")
        return manifest

    def write(self, folder: Path) -> None:
        with replacing(folder / MANIFEST) as scratch:
            scratch.write_text(self.model_dump_json(indent=2) + "\n", encoding="utf-8")
