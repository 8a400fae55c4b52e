"""The steps in order. Each leaves its output under `steps`, and is passed over when that is there."""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, cast

from hintsight.errors import InputError
from hintsight.files import replacing
from hintsight.models.aep import CLASSIFIER, GENERATOR
from hintsight.models.devices import choose_device, t5_runtime
from hintsight.models.load import find_weights
from hintsight.models.local import LocalModel
from hintsight.models.manifest import MANIFEST, Calibration, Manifest
from hintsight.models.runtime import Runtime
from hintsight.models.weights import Weights, trained_weights
from hintsight.progress import notify
from hintsight.training.aep.features import Cooccurrence
from hintsight.training.aep.presets import Preset
from hintsight.training.aep.scoring import Sample, most_fluent, rescored
from hintsight.training.aep.sources import Sources, repeats
from hintsight.training.calibration import fit_calibration
from hintsight.training.lessons import label_lesson, question_for
from hintsight.training.loop import check_folder, identity_of
from hintsight.training.seq2seq import Lesson
from hintsight.training.tuning import Tuning, tune
from hintsight_prompts import load_prompts

STEPS = "steps"
# A whole AEP model too: the one before rescoring.
INITIAL = f"{STEPS}/initial"
_RUN = f"{STEPS}/run.json"
_FORMAT = 1


@dataclass(frozen=True)
class AepRun:
    sources: Sources
    preset: Preset
    folder: Path
    device: str = "auto"
    seed: int = 0

    def train(self) -> None:
        """The same call resumes a stopped run."""
        check_folder(self.folder, _RUN)
        if self._saved("run", lambda: self.identity) != self.identity:
            raise InputError(
                f"{self.folder} holds an unfinished run with other data or options. Choose another folder."
            )
        preset, initial = self.preset, self.folder / INITIAL
        samples, dev = self._samples
        starts = (
            find_weights(preset.generator_start or preset.model),
            find_weights(preset.classifier_start or preset.model),
        )
        first = self._train_both(initial, starts, (preset.generator, preset.classifier), samples, dev)

        again = samples[: preset.rescored_rows]
        layout = preset.options.layout
        templates = self._saved("rescored", lambda: rescored(again, self._loaded(first[1]), layout, preset.threshold))
        again = [sample._replace(template=number) for sample, number in zip(again, templates, strict=True)]
        self._train_both(self.folder, first, (preset.retraining, preset.retraining), again, dev)

    def train_plain(self, folder: Path) -> None:
        """The paper's baseline: the same T5, rows and training as the classifier, with one fixed prompt."""
        if not (folder / MANIFEST).exists() or not Manifest.read(folder).calibration:
            samples, dev = self._samples
            blank = Manifest(base=None, prompts_version=load_prompts("tuned").version)
            lessons = (
                self._label_lessons(samples, "direct", self.preset.most_repeats),
                self._label_lessons(dev, "direct"),
            )
            weights = tune(self._base, *lessons, self.preset.classifier, folder, blank, self._device, self.seed)
            calibration = {"direct": self._calibration(weights, dev, "direct")}
            Manifest.read(folder).model_copy(update={"calibration": calibration}).write(folder)

    @cached_property
    def identity(self) -> str:
        return identity_of(self.sources, self.preset, self.seed, load_prompts("aep").revision)

    @cached_property
    def _samples(self) -> tuple[list[Sample], list[Sample]]:
        """Steps 1 to 3, for the training rows and the dev rows."""
        drawn = self.sources.draw(self.preset.rows, self.seed, self.preset.even_labels)
        drawn += [("dev", row) for row in self.sources.dev]
        questions = [question_for(self._wording, row) for _, row in drawn]

        def features() -> list[list[str]]:
            domains = {**self.sources.domains, "dev": self.sources.dev}
            counts = {name: Cooccurrence(question_for(self._wording, row) for row in domains[name]) for name in domains}
            return [counts[name].features(question) for (name, _), question in zip(drawn, questions, strict=True)]

        samples = list(
            map(Sample, [row for _, row in drawn], questions, self._saved("features", features), strict=True)
        )
        templates = self._saved("scored", lambda: most_fluent(samples, self.preset.scorer, self._device))
        samples = [sample._replace(template=number) for sample, number in zip(samples, templates, strict=True)]
        return samples[: -len(self.sources.dev)], samples[-len(self.sources.dev) :]

    def _train_both(
        self,
        folder: Path,
        starts: tuple[Weights, Weights],
        tunings: tuple[Tuning, Tuning],
        samples: Sequence[Sample],
        dev: Sequence[Sample],
    ) -> tuple[Weights, Weights]:
        if not (folder / MANIFEST).exists():
            layout = self.preset.options.layout
            blank = Manifest(kind="aep", base=None, prompts_version=self._wording.prompts.version)
            writing = self._prompt_lessons(samples), self._prompt_lessons(dev)
            scoring = self._label_lessons(samples, layout, self.preset.most_repeats), self._label_lessons(dev, layout)
            notify(f"Training the {GENERATOR} in {folder}.")
            tune(starts[0], *writing, tunings[0], folder / GENERATOR, blank, self._device, self.seed)
            notify(f"Training the {CLASSIFIER} in {folder}.")
            classifier = tune(starts[1], *scoring, tunings[1], folder / CLASSIFIER, blank, self._device, self.seed)
            knows = bool(self.preset.classifier_start) or any(own.row.implicit is not None for own in samples)
            about = {
                "aep": self.preset.options.model_copy(update={"tells_implicit": knows}),
                "calibration": {layout: self._calibration(classifier, dev, layout)},
            }
            blank.model_copy(update=about).write(folder)
        return trained_weights(folder / GENERATOR), trained_weights(folder / CLASSIFIER)

    def _prompt_lessons(self, samples: Sequence[Sample]) -> list[Lesson]:
        return [Lesson(sample.question.prompt(self._wording, "generate"), sample.prompt) for sample in samples]

    def _label_lessons(self, samples: Sequence[Sample], layout: str, most_repeats: int = 1) -> list[Lesson]:
        times = repeats([sample.row for sample in samples], most_repeats)
        return [
            label_lesson(self._wording.prompts, sample.query(self._wording, layout).prompt, sample.row)
            for sample in samples
            for _ in range(times[sample.row.label])
        ]

    def _calibration(self, classifier: Weights, dev: Sequence[Sample], layout: str) -> Calibration:
        if not self.preset.calibrated:
            return Calibration()
        verdicts = self._loaded(classifier).classify([sample.query(self._wording, layout) for sample in dev])
        return fit_calibration([verdict.probabilities for verdict in verdicts], [sample.row.label for sample in dev])

    def _loaded(self, classifier: Weights) -> LocalModel:
        prompts = replace(self._wording.prompts, implicit_words={})  # saves a decoder step
        return replace(self._wording, prompts=prompts, runtime=t5_runtime(classifier, self._device))

    def _saved(self, step: str, work: Callable[[], Any]) -> Any:
        path = self.folder / STEPS / f"{step}.json"
        if not path.exists():
            output = work()
            with replacing(path) as scratch:
                scratch.write_text(json.dumps({"format": _FORMAT, "output": output}), encoding="utf-8")
        return json.loads(path.read_bytes())["output"]

    @cached_property
    def _base(self) -> Weights:
        return find_weights(self.preset.model)

    @cached_property
    def _device(self) -> str:
        return choose_device(self.device)

    @cached_property
    def _wording(self) -> LocalModel:
        """Poses questions, and is never asked one."""
        return LocalModel("aep", "", load_prompts("aep"), self._base.tokenizer(), cast(Runtime, None))
