"""AEP's two T5s as one model: the generator writes, and the classifier scores labels."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from hintsight.errors import ModelError
from hintsight.models.devices import t5_runtime
from hintsight.models.embedder import Embedder
from hintsight.models.local import LocalModel
from hintsight.models.manifest import AepOptions, Manifest
from hintsight.models.protocol import Generation
from hintsight.models.weights import plain_weights, trained_weights
from hintsight_prompts import load_prompts

GENERATOR, CLASSIFIER = "generator", "classifier"


@dataclass(kw_only=True)
class AepModels(LocalModel):
    generator: LocalModel
    embedder: Embedder
    options: AepOptions

    def generate(self, prompts: Sequence[str], count: int, max_tokens: int) -> list[Generation]:
        return self.generator.generate(prompts, count, max_tokens)

    def embed(self, prompts: Sequence[str]) -> np.ndarray:
        return self.embedder.embed(prompts)


def load_aep(name: str, folder: Path, device: str) -> AepModels:
    manifest = Manifest.read(folder)
    if not manifest.aep:
        raise ModelError(f"{folder} is not a whole AEP model. Name the folder that train aep wrote.")
    options, prompts = manifest.aep, load_prompts("aep")
    prompts = prompts if options.tells_implicit else replace(prompts, implicit_words={})
    writer, scorer = trained_weights(folder / GENERATOR), trained_weights(folder / CLASSIFIER)
    tokenizer = scorer.tokenizer()
    return AepModels(
        name,
        f"{writer.revision}+{scorer.revision}",
        prompts,
        tokenizer,
        t5_runtime(scorer, device),
        manifest.calibration,
        generator=LocalModel(name, writer.revision, prompts, tokenizer, t5_runtime(writer, device)),
        embedder=Embedder(
            plain_weights(options.embedder) if options.embedder else replace(scorer, adapter=None), device
        ),
        options=options,
    )
