"""Who answers when the chosen model fails, splits its votes or is unsure."""

import json
import threading

import pytest

from fakes import ScriptedAep, ScriptedModel, ScriptedServer, completion, failure, sensible
from hintsight import Analyzer, ModelError
from hintsight.errors import OutOfMemoryError
from hintsight.models.protocol import Verdict


@pytest.fixture(autouse=True)
def no_retries(monkeypatch):
    monkeypatch.setenv("HINTSIGHT_API_ATTEMPTS", "1")
    monkeypatch.setenv("HINTSIGHT_PRICES", '{"m": [1000, 1000]}')


def ask(analyzer, review="A bad lid."):
    return analyzer.analyze(review, ["lid"]).findings[0]


def failing(error):
    def fail(*_):
        raise error

    return fail


@pytest.mark.parametrize(
    ("response", "why"),
    [
        (failure(503), "HTTP 503"),
        (failure(429, type="insufficient_quota"), "quota"),
        (completion(None, refusal="No."), "refused"),
    ],
)
def test_aep_answers_for_a_failed_model_and_says_why(server, response, why):
    server.script = lambda _: response
    finding = ask(Analyzer(server.model, fallback=ScriptedAep()))
    assert (finding.polarity, finding.method, finding.model) == ("negative", "aep", "scripted aep")
    assert server.model in finding.fallback and why in finding.fallback and finding.provisional


def test_aep_answers_for_a_model_that_is_out_of_memory():
    model = ScriptedModel(label=failing(OutOfMemoryError("No room.")))
    assert ask(Analyzer(model, fallback=ScriptedAep())).fallback == "scripted failed: No room."
    assert ask(Analyzer(model, fallback=False)).status == "failed"


def test_with_nothing_left_to_try_there_is_no_label(server):
    server.script = lambda _: failure(503)
    finding = ask(Analyzer(server.model, fallback=ScriptedAep(label=failing(ModelError("Broken.")))))
    assert (finding.status, finding.polarity) == ("failed", None)
    assert "HTTP 503" in finding.reason and "Broken." in finding.reason


def test_a_fallback_is_never_remote(server):
    with pytest.raises(ValueError, match="on this machine"):
        Analyzer(fallback=Analyzer(server.model, fallback=False).load())


def test_a_dead_server_is_left_alone_and_tried_again_later(server, monkeypatch):
    now = [0]
    monkeypatch.setattr("hintsight.models.guards.time", type("Clock", (), {"monotonic": lambda: now[0]}))
    analyzer = Analyzer(server.model, "direct", fallback=ScriptedAep())
    server.script = lambda _: failure(503)
    assert ({ask(analyzer).method for _ in range(20)}, len(server.bodies)) == ({"aep"}, 2)
    now[0] = 1000
    assert ({ask(analyzer).method for _ in range(20)}, len(server.bodies)) == ({"aep"}, 3)
    now[0], server.script = 2000, sensible
    assert {ask(analyzer).method for _ in range(3)} == {"direct"}


def test_a_server_killed_in_a_thousand_rows_loses_none(cli, tmp_path, monkeypatch):
    monkeypatch.setattr("hintsight.orchestrator.team.load_aep", lambda *_: ScriptedAep(clusters=0))
    (tmp_path / "in.csv").write_text("text,target\n" + "".join(f"A bad lid {i},lid\n" for i in range(1000)))
    with ScriptedServer() as server:

        def die_halfway(body):
            if len(server.bodies) == 500:
                threading.Thread(target=server.__exit__).start()
            return sensible(body) if len(server.bodies) < 500 else None

        server.script = die_halfway
        outcome = cli("analyze", tmp_path / "in.csv", "-o", tmp_path / "out.jsonl", "--model", server.model)
    rows = [json.loads(line) for line in (tmp_path / "out.jsonl").read_text().splitlines()]
    assert [(row["text"], row["findings"][0]["polarity"]) for row in rows] == [
        (f"A bad lid {i}", "negative") for i in range(1000)
    ]
    by_aep = sum(row["findings"][0]["method"] == "aep" for row in rows)
    assert outcome.code == 0 and 490 < by_aep < 520 and f"{by_aep} answered by a fallback" in outcome.err


def leaning(**chances):
    model = ScriptedAep(clusters=0)
    model.classify = lambda queries: [Verdict(max(chances, key=chances.get), chances) for _ in queries]
    return model


def test_aep_decides_a_split_vote_only_when_it_is_surer():
    split = ScriptedModel(opinions=["good", "good", "good", "bad", "bad"])
    kept = ask(Analyzer(split, fallback=leaning(negative=0.4, positive=0.35, neutral=0.25)))
    assert (kept.polarity, kept.fallback, kept.second_opinion.polarity) == ("positive", None, "negative")
    turned = ask(Analyzer(split, fallback=leaning(negative=0.98, positive=0.01, neutral=0.01)))
    assert (turned.polarity, turned.method, turned.unsure, turned.second_opinion.method) == (
        "negative",
        "aep",
        True,
        "thor",
    )
    assert "split 3 to 2" in turned.fallback
    assert ask(Analyzer(split, fallback=leaning(neutral=1.0))).polarity == "positive"
    assert ask(Analyzer(ScriptedModel(), fallback=leaning(negative=1.0))).second_opinion is None


@pytest.mark.parametrize(("sure", "method"), [(0.9, "direct"), (0.4, "thor")])
def test_auto_spends_the_chain_only_on_the_unsure(server, sure, method):
    assert ask(Analyzer(ScriptedModel(sure=sure), "auto", fallback=False)).method == method
    named = Analyzer(ScriptedModel(sure=sure), "auto", escalate_to=server.model, fallback=False)
    assert named.remote and (ask(named).model, len(server.bodies)) == (
        (server.model, 3) if sure < 0.5 else ("scripted", 0)
    )


def test_a_spending_cap_holds_and_the_quick_answers_stand(server):
    analyzer = Analyzer(ScriptedModel(sure=0.4), "auto", escalate_to=server.model, max_cost=12, fallback=False)
    findings = [own.findings[0] for own in analyzer.analyze_many([f"A bad lid {i}" for i in range(100)], ["lid"])]
    assert (
        6 < len(server.bodies) * 0.11 == pytest.approx(sum(own.usage.cost for own in findings))
        and len(server.bodies) * 0.11 <= 12
    )
    assert {own.polarity for own in findings} == {"negative"} and sum(own.method == "thor" for own in findings) >= 8
    assert "spending cap of US$12" in findings[-1].fallback
