"""The protocol `aep-domains`: train on every domain but one, and test on the whole of that one."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from hintsight.analyzer import Analyzer
from hintsight.corpora.catalog import SPLITS, catalog, load_split, sentences_in_test_sets
from hintsight.corpora.formats import sentences_with_one_opinion
from hintsight.corpora.rows import Row, is_dev, sample_rows
from hintsight.errors import InputError
from hintsight.models.aep import load_aep
from hintsight.models.devices import choose_device
from hintsight.models.load import load_model
from hintsight.models.manifest import MANIFEST
from hintsight.models.protocol import Model
from hintsight.text.normalise import fingerprint
from hintsight.training.aep.presets import PRESETS
from hintsight.training.aep.run import INITIAL, AepRun
from hintsight.training.aep.sources import Sources
from hintsight_eval.runlog import Run
from hintsight_eval.runner import run_exam
from hintsight_eval.suite import Selection, Suite, make_exam

# SentiHood's four commonest aspects. With them, its count comes closest to the paper's.
_LOCATION_ASPECTS = ("general", "price", "safety", "transit-location")
_DEV_ROWS = 300


def run_folds(suite: Suite, selection: Selection, home: Path, logs: Path, device: str, seed: int) -> list[Run]:
    """A fold's models stay under `home`, so that the same call resumes, or only tests again."""
    if selection.split != "test" or len(suite.parts) < 2 or not all(part.data for part in suite.parts):
        raise InputError("aep-domains takes two or more named data sets, each as a whole. Leave out --split.")
    parts = suite.chosen(selection.parts)
    read = all_rows if suite.sources == "all" else domain_rows
    domains = {part.name: read(part.data or "", selection.data_dir) for part in suite.parts}
    tests, runs = sentences_in_test_sets(selection.data_dir), []
    for part in parts:
        sources = sources_without(part.name, domains, tests)
        if suite.sources == "all":
            sources = replace(sources, dev=sample_rows(sources.dev, _DEV_ROWS))
        training = AepRun(sources, PRESETS[suite.preset], home, device, seed)
        training = replace(training, folder=home / f"{fingerprint(part.name)}-{training.identity[:12]}")
        asked = domain_rows(part.data or "", selection.data_dir)
        exam = make_exam(part, asked, part.labels or catalog()[part.data or ""].labels, selection)
        for model, method in _contenders(training):
            runs.append(run_exam(exam, Analyzer(model, method, labels=exam.labels, fallback=False), seed, logs))
    return runs


def all_rows(name: str, data_dir: Path | None) -> list[Row]:
    return [row for split in SPLITS for row in load_split(name, split, data_dir)]


def domain_rows(name: str, data_dir: Path | None) -> list[Row]:
    """All splits pooled, keeping the sentences that have exactly one target."""
    rows, data_set = all_rows(name, data_dir), catalog()[name]
    if data_set.format == "sentihood":
        files = [data_set.read_file(split, data_dir) for split in SPLITS]
        single = set().union(*(sentences_with_one_opinion(file, _LOCATION_ASPECTS) for file in files))
        return [row for row in rows if row.text in single]
    targets = Counter(row.text for row in rows)
    return [row for row in rows if targets[row.text] == 1]


def sources_without(left_out: str, domains: dict[str, list[Row]], tests: set[str]) -> Sources:
    """No sentence of the left-out domain, or of any test split, is trained or selected on."""
    barred = tests | {fingerprint(row.text) for row in domains[left_out]}
    usable = {name: [row for row in rows if fingerprint(row.text) not in barred] for name, rows in domains.items()}
    del usable[left_out]
    dev: Sequence[Row] = [row for rows in usable.values() for row in rows if is_dev(row.text)]
    return Sources({name: [row for row in rows if not is_dev(row.text)] for name, rows in usable.items()}, dev)


def _contenders(training: AepRun) -> Iterator[tuple[Model, str]]:
    folder, device = training.folder, choose_device(training.device)
    if not (folder / MANIFEST).exists():
        training.train()
    whole = load_aep("AEP", folder, device)
    yield whole, "aep"
    yield replace(whole, name="AEP without expansion", options=whole.options.model_copy(update={"clusters": 0})), "aep"
    yield load_aep("AEP without rescoring", folder / INITIAL, device), "aep"
    training.train_plain(folder / "plain")
    plain = load_model(str(folder / "plain"), device)
    plain.name = "Plain T5"
    yield plain, "direct"
