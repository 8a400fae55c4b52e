import json
import os
import subprocess
import sys
from dataclasses import replace

import pytest
import torch

from fakes import ScriptedAep, ScriptedServer, StandInHub
from hintsight.corpora.catalog import sentences_in_test_sets
from hintsight.corpora.rows import Row
from hintsight.methods.aep.prompts import fill
from hintsight.methods.question import pose
from hintsight.models.protocol import Verdict
from hintsight.text.normalise import fingerprint
from hintsight.training import seq2seq
from hintsight.training.aep import run
from hintsight.training.aep.features import Cooccurrence
from hintsight.training.aep.presets import PRESETS
from hintsight.training.aep.scoring import Sample, most_fluent, rescored
from hintsight.training.aep.sources import Sources
from hintsight_eval.folds import all_rows, domain_rows, sources_without


def question(text, target):
    return pose(ScriptedAep(), text, target)[0]


def test_features_are_the_words_that_go_with_the_target_and_little_else():
    asked = question("Nice battery, lasting hours, honestly cheap.", "battery")
    others = [question("Honestly nice, cheap screen.", "screen"), question("Nice keys, honestly.", "keys")]
    assert Cooccurrence([asked, *others]).features(asked) == ["lasting", "hours", "cheap"]


def test_the_template_is_the_one_that_berts_own_head_finds_likeliest(tiny, empty_cache):
    import transformers

    samples = [Sample(None, question("x", target), ["cold", "slow"]) for target in ("soup", "battery life")]
    bert = transformers.pipeline("fill-mask", str(tiny[1]))
    for sample, chosen in zip(samples, most_fluent(samples, str(tiny[1]), "cpu"), strict=True):
        scores = [
            sum(bert(text, targets=[word])[place][0]["score"] for place, word in enumerate(sample.features))
            for text in fill(ScriptedAep.prompts, sample.question.subject, ["[MASK]"] * 2)
        ]
        assert scores[chosen] == pytest.approx(max(scores), rel=0.01) and min(scores) < 0.95 * max(scores)


@pytest.mark.parametrize(("own", "kept"), [(0.99, 0), (0.98, 13)])
def test_rescoring_keeps_only_a_prompt_above_the_threshold(own, kept):
    def chance(prompt):
        return own if "Given" in prompt else 0.9 if "Judge" in prompt else 0.5

    model = ScriptedAep()
    model.classify = lambda queries: [Verdict("negative", {"negative": chance(query.prompt)}) for query in queries]
    sample = Sample(Row("Bad lid", "lid", 4, "negative"), question("Bad lid", "lid"), ["bad"])
    assert rescored([sample], model, "separate", 0.98) == [kept]


def test_a_label_that_one_domain_has_can_be_drawn_as_often_as_the_others():
    def rows(*labels):
        return [Row(f"{label} {number}", None, None, label) for label in labels for number in range(50)]

    sources = Sources({"a": rows("positive", "negative", "neutral"), "b": rows("positive", "negative")}, [])
    neutrals = [sum(row.label == "neutral" for _, row in sources.draw(60, 0, even)) for even in (False, True)]
    assert neutrals == [12, 20]


def test_an_adapter_of_lower_rank_keeps_its_strongest_directions():
    left, right = torch.randn(20, 4) * torch.tensor([9, 9, 0.001, 0.001]), torch.randn(4, 30)
    cut = seq2seq._at_rank({"lora_A": right, "lora_B": left}, 2)
    assert len(cut["lora_A"]) == 2 and torch.allclose(cut["lora_B"] @ cut["lora_A"], left @ right, atol=0.05)


@pytest.fixture
def small_presets(monkeypatch, tiny, empty_cache):
    for name, preset in PRESETS.items():
        options = preset.options.model_copy(update={"embedder": preset.options.embedder and str(tiny[1])})
        sizes = {"rows": 24, "rescored_rows": 3, "generator": replace(preset.generator, epochs=1)}
        starts = {"classifier_start": None, "generator_start": preset.generator_start and f"hf:{tiny[0]}"}
        small = replace(preset, model=f"hf:{tiny[0]}", scorer=str(tiny[1]), options=options, **starts)
        monkeypatch.setitem(PRESETS, name, replace(small, **sizes))


@pytest.fixture
def domains(tmp_path):
    for thing in ("lid", "soup"):
        rows = [f"Great {thing} no. {i},{thing},positive\nAwful {thing} no. {i},{thing},negative\n" for i in range(8)]
        (tmp_path / f"{thing}.csv").write_text("text,target,label\n" + "".join(rows))
    return tmp_path / "lid.csv", tmp_path / "soup.csv"


@pytest.mark.parametrize("options", [["--preset", "lora"], ["--preset", "paper", "--format", "insert"]])
def test_training_resumes_after_its_last_finished_step(cli, small_presets, domains, tmp_path, monkeypatch, options):
    command = "train", "aep", *domains, "-o", (folder := tmp_path / "aep"), *options
    with monkeypatch.context() as stopped:
        stopped.setattr(run, "rescored", lambda *_: sys.exit(9))
        assert cli(*command).code == 9
    assert "other data or options" in cli(*command, "--seed", "1").err
    resumed = cli(*command)
    assert resumed.code == 0 and "Rescoring" in resumed.err
    assert "Scoring prompts" not in resumed.err and "initial" not in resumed.err
    (finding,) = cli("ask", "Great lid.", "--target", "lid", "--model", folder, "--json").json["findings"]
    assert (finding["status"], finding["method"], finding["implicit"]) == ("judged", "aep", None)
    assert {file.suffix for file in folder.rglob("*.*")} == {".json", ".safetensors"}
    assert [
        stage["rows"] >= 3 for stage in json.loads((folder / "classifier/hintsight.json").read_text())["stages"]
    ] == [True] * 2


def test_the_fallback_is_fetched_with_a_remote_model_and_then_needs_no_hub(cli, small_presets, domains, tiny, tmp_path):
    """From empty caches. The AEP folder is a tiny one, whose base is at a stand-in hub."""
    cli("train", "aep", *domains, "-o", tmp_path / "aep")
    for manifest in (tmp_path / "aep").glob("*/hintsight.json"):
        manifest.write_text(json.dumps(json.loads(manifest.read_text()) | {"base": "maker/t5"}))
    own = {name: value for name, value in os.environ.items() if not name.startswith("HF_")}
    empty = {name: str(tmp_path / name) for name in ("HF_HOME", "HINTSIGHT_CACHE")}

    def ask(server, hub, *options):
        command = ["ask", "A bad lid.", "--target", "lid", "--model", server.model, "--json", *options]
        settings = {"HF_ENDPOINT": hub.origin, "HINTSIGHT_AEP": str(tmp_path / "aep"), "HINTSIGHT_API_ATTEMPTS": "1"}
        script = [sys.executable, "-c", "from hintsight_ui.cli import main; main()"]
        outcome = subprocess.run([*script, *command], env=own | empty | settings, capture_output=True)
        return json.loads(outcome.stdout)["findings"][0]

    with ScriptedServer() as server, StandInHub({file.name: file.read_bytes() for file in tiny[0].iterdir()}) as hub:
        assert (ask(server, hub, "--no-fallback")["method"], hub.paths) == ("thor", [])
        assert ask(server, hub)["method"] == "thor"
    finding = ask(server, hub)
    assert (finding["status"], finding["method"]) == ("judged", "aep") and "Cannot reach" in finding["fallback"]


def test_the_domains_follow_the_subset_rule_and_a_fold_sees_no_test_sentence(shared):
    names = ("semeval14-restaurant", "semeval14-laptop", "device", "service", "sentihood")
    domains = {name: domain_rows(name, shared / "data") for name in names}
    assert [len(rows) for rows in domains.values()] == [1289, 1170, 964, 1681, 1414]
    whole = {name: all_rows(name, shared / "data") for name in names}
    sources = sources_without("service", whole, tests := sentences_in_test_sets(shared / "data"))
    used = {fingerprint(row.text) for rows in (*sources.domains.values(), sources.dev) for row in rows}
    assert used and not used & (tests | {fingerprint(row.text) for row in domains["service"]})


def test_the_suite_trains_a_fold_and_scores_four_systems_on_two_classes(cli, shared, small_presets):
    runs = cli("eval", "aep-domains", "--part", "device", "--limit", "4", "--data-dir", shared / "data", "--json").json[
        "runs"
    ]
    assert [own["model"] for own in runs] == ["AEP", "AEP without expansion", "AEP without rescoring", "Plain T5"]
    assert all(own["labels"] == ["positive", "negative"] and not own["failed"] for own in runs)
