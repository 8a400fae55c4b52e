import json
import os
import random
from pathlib import Path

import pytest
import torch

from fakes import SMALL_T5, ScriptedModel, python
from hintsight import Analyzer, InputError
from hintsight.corpora.rows import Row
from hintsight.findings import POLARITIES
from hintsight.text.normalise import fingerprint
from hintsight.training.calibration import fit_calibration
from hintsight.training.distilling import labelled_by
from hintsight.training.int8 import Int8Linear
from hintsight.training.lessons import draw_lessons
from hintsight.training.loop import Plan, fit
from hintsight.training.mix import Mix


class Climb:
    """Pulls one weight ever higher, while the dev loss is lowest at `peak`."""

    def __init__(self, peak=100.0, stop_at=None):
        self.network = torch.nn.Linear(1, 1, bias=False)
        torch.nn.init.zeros_(self.network.weight)
        self.peak, self.stop_at, self.checked = peak, stop_at, []

    def batches(self, rows):
        if rows.start == self.stop_at:
            os.kill(os.getpid(), 9)
        return [[row] for row in rows]

    def loss(self, batch):
        return -self.network.weight.sum() / (batch[0] + 1)

    def dev_loss(self):
        self.checked.append(self.network.weight.item())
        return abs(self.checked[-1] - self.peak)

    def train(self, folder, identity="run"):
        fit(self.network, self, Plan(40, 0.1, folder, identity, round_size=10))
        return self.network.weight.item()


def test_a_killed_run_resumes_and_ends_where_an_unbroken_one_does(tmp_path):
    script = "import pathlib, sys, test_training; test_training.Climb(stop_at=20).train(pathlib.Path(sys.argv[1]))"
    with python(script, tmp_path / "broken", cwd=Path(__file__).parent) as killed:
        killed.communicate()
    assert abs(killed.returncode) == 9
    with pytest.raises(InputError, match="other data or options"):
        Climb().train(tmp_path / "broken", "another run")
    resumed, whole = Climb(), Climb()
    assert resumed.train(tmp_path / "broken") == whole.train(tmp_path / "whole")
    assert resumed.checked == whole.checked[2:]


def test_the_weights_that_did_best_on_dev_are_kept(tmp_path):
    course = Climb(peak=0)
    assert course.train(tmp_path) == course.checked[0] < course.checked[-1]


def test_revising_trains_the_models_own_answers_towards_the_gold_label():
    model = ScriptedModel(aspects=["own aspect"], opinions=["praise: own opinion"])
    model.sample = model.generate
    rows = [Row("The lid leaks.", "lid", 4, "negative")] * 100
    revised = {tuple(lesson[:2]) for lesson in draw_lessons(model, rows, True, random.Random(0))}
    review, question = "Review: the [ lid] leaks.", "What is the sentiment towards lid?"
    assert (f"{review} Aspect: own aspect. {question}", "negative") in revised
    assert (f"{review} Aspect: own aspect. Opinion: praise: own opinion. {question}", "negative") in revised
    assert not any("own" in lesson.prompt for lesson in draw_lessons(model, rows, False, random.Random(0)))


def test_calibration_tempers_an_overconfident_model():
    gold = [*POLARITIES] * 100
    said = [label if i % 10 < 7 else gold[i - 1] for i, label in enumerate(gold)]
    probabilities = [{label: 0.998 if label == chosen else 0.001 for label in POLARITIES} for chosen in said]
    assert fit_calibration(probabilities, gold).scale < 0.4


@pytest.mark.parametrize(
    "options", [["--learning-rate=0.003", "--epochs=10"], ["--full", "--learning-rate=0.0005", "--epochs=6"]]
)
def test_a_users_file_becomes_a_model_that_learnt_from_it(cli, tmp_path, options):
    """The labels run against common sense, so only training can explain the answer."""
    rows = [f"Great lid number {i}.,lid,negative\nAwful lid number {i}.,lid,positive\n" for i in range(16)]
    (tmp_path / "own.csv").write_text("text,target,label\n" + "".join(rows))
    folder = tmp_path / "model"
    command = "train", "thor", tmp_path / "own.csv", "-o", folder, "--model", SMALL_T5, "--batch-size", "4", *options
    assert cli(*command).code == 0
    answer = cli("ask", "Great lid number 99.", "--target", "lid", "--model", folder, "--method", "direct", "--json")
    assert answer.json["findings"][0]["polarity"] == "negative"
    assert json.loads((folder / "hintsight.json").read_text())["format"] == 1
    assert {file.suffix for file in folder.iterdir()} == {".json", ".safetensors"}
    assert "is not empty" in cli(*command).err


@pytest.mark.skipif(not torch.cpu._is_avx2_supported(), reason="training uses int8 only on a CPU with AVX2")
def test_int8_layers_give_the_gradient_of_the_exact_ones():
    torch.manual_seed(0)
    exact, inputs, wanted = torch.nn.Linear(64, 48, bias=False), torch.randn(3, 5, 64), torch.randn(3, 5, 48)
    inputs[0, 0] *= 1000
    outcomes = []
    for layer in (exact, Int8Linear(exact)):
        output = layer(given := inputs.clone().requires_grad_())
        output.backward(wanted)
        outcomes.append((output.detach(), given.grad))
    for expected, found in zip(*outcomes, strict=True):
        assert ((found - expected).norm(dim=-1) / expected.norm(dim=-1)).max() < 0.02


def test_a_teacher_labels_the_targets_of_sentences_that_are_not_barred(shelf):
    reviews = ["The battery is really bad. The screen is very good.", "Good!", "The battery is really bad."]
    teacher = Analyzer(ScriptedModel(), "direct", fallback=False, shelf=shelf)
    rows = labelled_by(teacher, reviews, barred={fingerprint("the screen is very good")})
    assert [(row.text, row.target, row.start, row.label) for row in rows] == [(reviews[2], "battery", 4, "negative")]
    with pytest.raises(InputError, match="No target"):
        labelled_by(Analyzer(ScriptedModel(sure=0.5), "direct", fallback=False, shelf=shelf), reviews, set())


def test_distilled_rows_are_two_thirds_of_an_epoch():
    old, new = ([Row(f"{kind} {n}", None, None, "positive") for n in range(40)] for kind in ("old", "new"))
    rows = Mix({"one": (old[:20], 300), "other": (old[20:], 100)}, []).around(new).schedule(1, seed=0)
    assert (len(rows), set(rows) >= set(new), len(set(rows) & set(old[20:]))) == (60, True, 5)
