"""The settings of an AEP run."""

from dataclasses import dataclass, field, replace

from hintsight.models.manifest import AepOptions
from hintsight.training.tuning import Tuning

BERT = "google-bert/bert-base-uncased"
FLAN_T5 = "hf:google/flan-t5-base"


@dataclass(frozen=True)
class Preset:
    """`rows` and `rescored_rows` cap what is trained on, and what is then rescored and trained on again."""

    model: str
    generator: Tuning
    classifier: Tuning
    retraining: Tuning
    classifier_start: str | None = None
    rows: int | None = None
    rescored_rows: int | None = None
    # How often the classifier may see a row of a rare class in one epoch.
    most_repeats: int = 1
    calibrated: bool = False
    threshold: float = 0.98
    scorer: str = BERT
    options: AepOptions = field(default_factory=AepOptions)
    # Out of the `repr`, which is part of an unfinished run's identity.
    generator_start: str | None = field(default=None, repr=False)
    even_labels: bool = field(default=False, repr=False)


PRESETS = {
    "lora": Preset(
        FLAN_T5,
        generator=Tuning(1, 2e-3),
        classifier=Tuning(1, 1e-3),
        retraining=Tuning(1, 1e-4),
        rows=2000,
        rescored_rows=400,
        most_repeats=3,
        calibrated=True,
    ),
    "paper": Preset(
        "hf:google-t5/t5-base",
        generator=Tuning(10, 1e-4, rank=None),
        classifier=Tuning(2, 3e-5, rank=None),
        retraining=Tuning(1, 3e-6, rank=None),
        options=AepOptions(embedder=BERT),
    ),
}
# The classifier starts from what `local` has learnt, so it needs a gentler rate and no repeats.
PRESETS["shipped"] = replace(PRESETS["lora"], classifier_start="local", classifier=Tuning(1, 4e-4), most_repeats=1)
# Five folds in about two hours on one core. A small T5 is enough to put three words into a template.
PRESETS["light"] = replace(
    PRESETS["lora"],
    generator_start="hf:google/flan-t5-small",
    generator=Tuning(1, 4e-3),
    retraining=Tuning(1, 3e-5),
    rescored_rows=200,
    even_labels=True,
    most_repeats=1,
)
