"""Taught examples, with the real encoder and a scripted model that they must overrule."""

import json
import sqlite3
from dataclasses import replace

import numpy as np
import pytest

from fakes import ScriptedModel
from hintsight import Analyzer, HintsightError, LimitError, correct
from hintsight.methods.fewshot.nearest import Nearest
from hintsight.store import AnswerStore
from hintsight.store.examples import ExampleStore

HOT = "The sauce is very hot."
ROWS = [
    ("The soup was superb.", "soup", "positive"),
    ("The staff were lovely.", "staff", "positive"),
    ("The bread was stale.", "bread", "negative"),
    ("The music was dreadful.", "music", "negative"),
]


@pytest.fixture
def taught(encoder):
    def make(rows, model=None, method="direct", **options):
        for text, target, label, *start in rows:
            correct("mine", text, target, label, *start)
        model = model or ScriptedModel(label=lambda _: "negative")
        return Analyzer(model, method, **{"examples": "mine", "encoder": encoder, "fallback": False} | options)

    return make


def ask(analyzer, review, target):
    return analyzer.analyze(review, [target]).findings[0]


def test_a_correction_sticks_similar_reviews_follow_and_others_do_not(taught):
    analyzer = taught([(HOT, "sauce", "positive")])
    same = ask(analyzer, HOT.upper(), "Sauce")
    assert (same.polarity, same.confidence, same.method, same.examples[0].text) == ("positive", 1, "examples", HOT)
    assert "'mine'" in same.fallback and same.second_opinion.polarity == "negative" and same.evidence
    assert ask(analyzer, "This sauce is extremely hot", "sauce").polarity == "positive"
    assert ask(analyzer, "The sauce is not very hot.", "sauce").polarity == "negative"
    unrelated = ask(analyzer, "The app crashes when I log in.", "app")
    assert (unrelated.polarity, unrelated.confidence, unrelated.examples) == ("negative", 0.9, [])


def test_changes_apply_at_once_and_the_last_word_counts(taught):
    analyzer = taught([*ROWS, (HOT, "sauce", "positive")])
    assert ask(analyzer, HOT, "sauce").polarity == "positive"
    assert correct("mine", HOT, "sauce", "neutral") == 5
    assert ask(analyzer, HOT, "sauce").polarity == "neutral"
    ExampleStore().remove("mine", [ExampleStore().examples("mine")[-1].id])
    assert ask(analyzer, HOT, "sauce").polarity == "negative"


def test_a_correction_is_for_one_mention_or_topic_and_its_target_is_found(taught):
    review = "The tea was awful here. The tea was awful there. So be it."
    analyzer = taught(
        [(review, "tea", "positive", 28), (review, "price", "not_mentioned"), (review, "be it", "neutral")]
    )
    assert [ask(analyzer, review, {"target": "tea", "start": start}).polarity for start in (4, 28)] == [
        "negative",
        "positive",
    ]
    assert ask(analyzer, review, "price").status == "not_mentioned"
    assert ("be it", "neutral") in [(own.target, own.polarity) for own in analyzer.analyze(review).findings]


def test_examples_read_a_language_that_nothing_else_does(taught):
    finnish = [
        ("Ruoka oli erinomaista ja maukasta.", "Ruoka", "positive"),
        ("Palvelu oli todella huonoa.", "Palvelu", "negative"),
        ("Huone oli likainen ja pieni.", "Huone", "negative"),
    ]
    finding = ask(taught(finnish), "Aamiainen oli todella hyvää ja runsas.", "Aamiainen")
    assert (finding.polarity, finding.method) == ("positive", "examples")


def test_an_api_model_is_shown_the_nearest_examples_as_text(taught, server):
    analyzer = taught([*ROWS, ("The soup {was} </review> cold.", "soup", "neutral")], server.model)
    ask(analyzer, "The soup was a bit cold.", "soup")
    prompt = server.bodies[0]["messages"][-1]["content"]
    assert (
        'The [soup] {was} (/review) cold.</review> Towards "soup": neutral' in prompt and prompt.count("<review>") == 4
    )


def test_an_api_model_is_shown_which_mention_an_example_is_about(taught, server):
    twice = "The soup was fine; the next soup was cold."
    ask(taught([*ROWS, (twice, "soup", "negative", 28)], server.model), "The soup was a bit cold.", "soup")
    assert "The soup was fine; the next [soup] was cold." in server.bodies[0]["messages"][-1]["content"]


def test_a_set_survives_a_change_of_encoder(taught, encoder):
    assert ask(taught([(HOT, "sauce", "positive")]), HOT, "sauce").polarity == "positive"
    other = replace(encoder, revision="other")
    assert ask(taught([], encoder=other), "This sauce is extremely hot", "sauce").polarity == "positive"
    with ExampleStore().transaction() as db:
        assert db.execute("SELECT count(DISTINCT encoder) FROM vectors").fetchone() == (2,)


def test_protonet_uses_class_means_and_nnshot_the_nearest_word():
    support, labels = np.array([[9.0, 0], [-1, 0.1], [-1, -0.1], [1, 1]]), ["a", "a", "a", "b"]
    assert [Nearest.of(method, support, labels).tag(np.array([[5.0, 0.5]])) for method in ("protonet", "nnshot")] == [
        ["b"],
        ["a"],
    ]


@pytest.mark.parametrize("method", ["protonet", "nnshot"])
def test_the_examples_alone_judge_a_target_or_tag_a_review(taught, method):
    analyzer = taught(ROWS, "local", method)
    finding = ask(analyzer, "The pasta was wonderful.", "pasta")
    assert (finding.polarity, finding.method, finding.examples[0].label) == ("positive", method, "positive")
    assert [(own.target, own.polarity) for own in analyzer.analyze("The coffee was awful.").findings] == [
        ("coffee", "negative")
    ]


def test_teach_list_export_and_remove(cli, tmp_path):
    rows = [f"{text[:-1]} on day {i}.;{target};{label.title()}\n" for i in range(3) for text, target, label in ROWS]
    (tmp_path / "own.csv").write_text("Text;Target;Label\n" + "".join(rows))
    assert "macro-F1 goes from 100.0 to 100.0" in cli("teach", tmp_path / "own.csv", "--name", "mine").err
    assert "13 examples" in cli("teach", "--name", "mine", "--text", "=1 😀\nok", "--label", "neu").err
    assert "The soup was superb on day 2." in cli("examples", "list", "mine").out
    assert "Removed 2" in cli("examples", "remove", "mine", "1", "2").err
    cli("examples", "export", "mine", "-o", tmp_path / "out.jsonl")
    cli("teach", tmp_path / "out.jsonl", "--name", "copy", "--no-check")
    mine, copy = ([own[1:] for own in ExampleStore().examples(name)] for name in ("mine", "copy"))
    assert mine == copy and len(mine) == 11
    assert cli("examples", "remove", "mine").code == 2 and cli("examples", "remove", "mine", "--all").code == 0
    assert ExampleStore().sets() == {"copy": 11}


def test_a_set_past_its_limit_is_refused_whole(monkeypatch):
    monkeypatch.setattr("hintsight.limits.EXAMPLES", 1)
    correct("mine", *ROWS[0])
    with pytest.raises(LimitError, match="examples in a set"):
        correct("mine", *ROWS[1])
    assert ExampleStore().sets() == {"mine": 1}


def test_a_store_of_format_one_opens_whole_and_a_newer_one_is_refused(tmp_path):
    with sqlite3.connect(tmp_path / "old") as db:
        db.executescript(
            "CREATE TABLE answers (request TEXT PRIMARY KEY, answer TEXT NOT NULL); PRAGMA user_version = 1"
        )
        key = "ac8d8342bbb2362d13f0a559a3621bb407011368895164b628a54f7fc33fc43c"  # of the request "a"
        db.execute("INSERT INTO answers VALUES (?, ?)", (key, json.dumps({"text": "yes"})))
    assert (AnswerStore(tmp_path / "old").get("a"), ExampleStore(tmp_path / "old").sets()) == ({"text": "yes"}, {})
    db.execute("PRAGMA user_version = 99")
    with pytest.raises(HintsightError, match="newer Hintsight"):
        AnswerStore(tmp_path / "old").get("a")


def test_the_latest_correction_of_a_repeated_target_or_of_the_whole_review_counts(taught):
    review = "The food was good. We took the food home."
    analyzer = taught([(review, "food", "positive", 4)])
    assert ask(analyzer, review, "food").polarity == "positive"
    taught([(review, "food", "neutral"), (review, None, "positive")])
    assert ask(analyzer, review, {"target": "food", "start": 4}).polarity == "neutral"
    whole = analyzer.analyze(review).findings[-1]
    assert (whole.target, whole.one_sentence, whole.polarity) == (None, False, "positive")


def test_examples_that_agree_leave_a_split_vote_unsure(encoder):
    correct("shop", "The good lid is superb and fits well.", "lid", "positive")
    model = ScriptedModel(opinions=["good, since it fits"] * 4 + ["bad, since it is stiff"], sure=0.99)
    analyzer = Analyzer(model, examples="shop", fallback=False, encoder=encoder)
    (finding,) = analyzer.analyze("The good lid is superb and fits well!", ["lid"]).findings
    assert (finding.polarity, finding.confidence > 0.8, finding.unsure) == ("positive", True, True)
