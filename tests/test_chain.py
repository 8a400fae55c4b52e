import pytest
from hypothesis import given
from hypothesis import strategies as st

from fakes import ScriptedModel
from hintsight import Analyzer, InputError, LimitError
from hintsight.findings import ABSENT
from hintsight.methods.voting import mean_the_same
from hintsight.models.names import SHIPPED

FILLER = "We took the train on Tuesday and walked from there. " * 40


def judge(model, review="The lid is odd.", target="lid", **options):
    return (
        Analyzer(model, discover=False, fallback=False, **options)
        .analyze(review, [target] if target else [])
        .findings[0]
    )


def votes(hop):
    return [(candidate.text, candidate.votes) for candidate in hop.candidates]


def test_the_largest_group_wins_and_passes_on_its_most_confident_member():
    model = ScriptedModel(aspects=[("price", -0.1), ("seal", -3), ("the seals", -2), ("seal", -3), ("colour", -1)])
    aspect, opinion, polarity = judge(model).hops
    assert votes(aspect) == [("the seals", 3), ("price", 1), ("colour", 1)]
    assert "Aspect: the seals." in opinion.prompt
    assert f"Opinion: {opinion.chosen}." in polarity.prompt


def test_each_opinion_votes_on_the_polarity_and_the_winner_explains_it():
    finding = judge(ScriptedModel(opinions=["good fit", "good fit", "bad seal", "bad hinge", "bad smell"]))
    assert finding.hops[1].chosen == "good fit"
    assert votes(finding.hops[2]) == [("negative", 3), ("positive", 2)]
    assert (finding.polarity, finding.unsure) == ("negative", True)
    assert finding.opinion.startswith("bad")


@pytest.mark.parametrize(
    ("first", "second", "same"),
    [
        ("battery", "Battery life", True),
        ("slow, since it took an hour", "very slow, because of the wait", True),
        ("good, since it is small", "bad, since it is small", False),
        ("reliable", "not reliable", False),
        ("satisfied", "far from satisfied", False),
        ("Overall, good", "Overall, bad", False),
        ("praise: loud", "complaint: loud", False),
    ],
)
def test_which_answers_mean_the_same(first, second, same):
    assert mean_the_same(first, second) is same


@pytest.mark.parametrize(
    ("method", "hops"),
    [("thor", ["aspect", "opinion", "polarity"]), ("cot", ["opinion", "polarity"]), ("direct", ["polarity"])],
)
def test_hops_are_reported_as_they_end(method, hops):
    heard = []
    result = Analyzer(ScriptedModel(), method).analyze("Good lid.", ["lid"], lambda index, hop: heard.append(hop))
    assert [hop.name for hop in heard] == hops
    assert heard == result.findings[0].hops


def test_start_tells_two_occurrences_apart():
    model = ScriptedModel()
    finding = judge(model, "Tea here, tea there.", {"target": "tea", "start": 10})
    assert (finding.start, finding.end) == (10, 13)
    assert "tea here, [ tea] there" in model.seen[0]


@pytest.mark.parametrize("target", ["lid", "hinge", None])
def test_the_end_of_a_long_review_is_read(target):
    finding = judge(ScriptedModel(), FILLER + "The lid is bad.", target, method="direct")
    assert finding.polarity == "negative"
    assert "The lid is bad." in finding.evidence.text
    assert len(finding.hops[0].prompt) < 500


def test_a_verdict_at_the_end_of_a_run_on_sentence_is_read():
    assert judge(ScriptedModel(), "The lid " + "and then " * 80 + "it is bad", method="direct").polarity == "negative"


def test_one_view_outweighs_plain_mentions_and_opposite_views_are_unsure():
    mentions = "I put the lid on the shelf above the sink in the kitchen. " * 20
    assert judge(ScriptedModel(), mentions + "The lid is bad.", method="direct").polarity == "negative"
    assert judge(ScriptedModel(), f"A good lid. {mentions} A bad lid.", method="direct").unsure


def test_an_absent_target_has_no_polarity_offsets_or_evidence():
    finding = judge(ScriptedModel(label=lambda _: ABSENT), target="price")
    assert (finding.status, finding.polarity, finding.start, finding.evidence) == ("not_mentioned", None, None, None)


def test_evidence_follows_the_opinion_into_the_next_sentence():
    model = ScriptedModel(opinions=["bad, since it cracked within a week"])
    finding = judge(model, "Came on time. Now the lid. It cracked within a week. Nice box.")
    assert finding.evidence.text == "Now the lid. It cracked within a week."


@given(st.text(max_size=200), st.text(max_size=200), st.sampled_from(["lid", "price", None]))
def test_offsets_and_evidence_are_exact_slices(before, after, target):
    model = ScriptedModel()
    model.english_only = False
    review = f"{before} Lid {after}"
    finding = judge(model, review, target)
    assert review[finding.evidence.start : finding.evidence.end] == finding.evidence.text != ""
    assert target != "lid" or review[finding.start : finding.end].lower() == "lid"


def test_a_foreign_review_is_not_put_to_the_model():
    model = ScriptedModel()
    finding = judge(model, "Der Deckel ist nach einer Woche leider schon kaputt gegangen.", "Deckel")
    assert (finding.status, finding.polarity, model.seen) == ("unreadable", None, [])
    assert "openai" in finding.reason


def test_many_reviews_keep_their_order_and_their_own_targets():
    reviews = ["good", {"text": "bad lid, bad cup", "targets": ["lid", "cup"]}, "so so"] * 100
    results = Analyzer(ScriptedModel(), "direct", discover=False).analyze_many(reviews)
    labels = [[finding.polarity for finding in result.findings] for result in results]
    assert labels == [["positive"], ["negative", "negative"], ["neutral"]] * 100


def test_half_an_emoji_does_no_harm():
    result = Analyzer(ScriptedModel()).analyze("\ud83d good lid", ["lid"])
    assert result.findings[0].start == 7
    assert "good lid" in result.model_dump_json()


@pytest.mark.parametrize(
    ("text", "targets", "kind", "message"),
    [
        (" \n\u200b", [], InputError, "empty"),
        (None, [], InputError, "must be text"),
        ("x" * 100_001, [], LimitError, "100,000 characters"),
        ("Fine.", ["a"] * 51, LimitError, "50 targets"),
        ("Fine.", [" "], InputError, "target is empty"),
        ("Fine.", [{"name": "a"}], InputError, "A target is a string"),
        ("Fine.", [{"target": "fine", "start": 10**30}], InputError, "starts at 0"),
    ],
    ids=range(7),
)
def test_bad_input_is_refused_before_a_model_loads(text, targets, kind, message):
    with pytest.raises(kind, match=message):
        Analyzer("openai").analyze(text, targets)


def test_an_inherited_tracing_setting_uploads_nothing(server, monkeypatch):
    from langchain_core.tracers.langchain import wait_for_all_tracers
    from langsmith.utils import get_env_var

    for name, value in {"LANGSMITH_TRACING": "true", "LANGCHAIN_TRACING": "true", "LANGSMITH_API_KEY": "k"}.items():
        monkeypatch.setenv(name, value)
    monkeypatch.setenv("LANGSMITH_ENDPOINT", server.url)
    get_env_var.cache_clear()
    connections = []
    server.verify_request = lambda *request: connections.append(request)
    assert judge(ScriptedModel()).status == "judged"
    wait_for_all_tracers()
    get_env_var.cache_clear()
    assert connections == []


def test_one_review_is_not_taken_for_a_list_of_its_keys():
    with pytest.raises(InputError, match="list of reviews"):
        Analyzer(ScriptedModel()).analyze_many({"text": "The lid leaks.", "targets": ["lid"]})


def test_a_models_folder_may_be_a_path():
    assert Analyzer(SHIPPED / "aep").method == "aep"
