"""AEP: its prompts, its vote, and the shipped models."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fakes import ScriptedAep
from hintsight import Analyzer
from hintsight.methods.aep.prompts import candidate_words, fill, read_features
from hintsight.methods.question import pose

PROMPTS = ScriptedAep.prompts
REVIEW = "The lid is bad and flimsy, sadly."


def judge(model):
    return Analyzer(model, "aep").analyze(REVIEW, ["lid"]).findings[0]


def test_there_are_eleven_questions_and_nine_descriptions():
    assert [pattern[-1] for pattern in PROMPTS.patterns] == ["?"] * 11 + ["."] * 9


@given(st.text(max_size=60), st.text(max_size=12).filter(str.strip), st.integers(0, 19))
def test_features_are_read_back_from_every_template(noise, target, number):
    question = pose(ScriptedAep(), f"Sturdy hinge, {noise}", target)[0]
    features = candidate_words(question)[:3]
    assert read_features(PROMPTS, question, fill(PROMPTS, question.subject, features)[number]) == features
    assert set(read_features(PROMPTS, question, noise) or ()) <= set(candidate_words(question))


def test_the_generated_prompt_votes_with_its_nearest_cluster():
    features, votes = judge(ScriptedAep("Judge lid by the words flimsy invented bad.")).hops
    assert features.chosen == "flimsy, bad"
    assert votes.prompt.endswith("Judge lid by the words flimsy invented bad.")
    lengths = [len(ballot.prompt) for ballot in votes.ballots[1:]]
    assert 0 < len(lengths) < 12 and all(abs(length - len(votes.prompt)) < 5 for length in lengths)


@pytest.mark.parametrize(("voting", "label"), [("weighted", "positive"), ("majority", "negative")])
def test_the_generated_prompt_weighs_as_much_as_its_cluster_or_as_one(voting, label):
    def by_prompt(prompt):
        return "positive" if "Judge" in prompt else "negative"

    finding = judge(ScriptedAep(label=by_prompt, voting=voting, clusters=1))
    assert (finding.polarity, finding.unsure) == (label, True)
    assert {own.text: own.votes for own in finding.hops[1].candidates} == {"positive": 2, "negative": 19}


@pytest.mark.parametrize("written", ["lid lid lid", "Judge cup by the words bad.", "Judge lid by the words super."])
def test_a_malformed_prompt_is_owned_up_to_and_does_not_vote(written):
    finding = judge(model := ScriptedAep(written))
    assert (finding.polarity, finding.hops[0].chosen) == ("negative", "bad, flimsy, sadly")
    assert "malformed" in finding.hops[0].ballots[0].error
    assert not any(written in prompt for prompt in model.seen)


def test_the_insert_format_puts_the_review_inside_the_prompt():
    assert judge(ScriptedAep(layout="insert")).hops[1].prompt.startswith('In the light of the text "the [ lid] is bad')


@pytest.mark.parametrize(
    ("review", "target", "label"),
    [
        ("The waiter was rude but the pasta was sublime.", "waiter", "negative"),
        ("The waiter was rude but the pasta was sublime.", "pasta", "positive"),
        ("We sat near the bar and ordered lunch.", "bar", "neutral"),
    ],
)
def test_the_shipped_models(aep, review, target, label):
    (finding,) = Analyzer(aep, "aep").analyze(review, [target]).findings
    assert (finding.label, finding.hops[0].ballots[0].error) == (label, None)
    assert all(word in review.lower() for word in finding.hops[0].chosen.split(", "))


def test_an_implied_topic_is_judged(aep):
    """Its label turns on rounding: the generated prompt, which weighs most, is 52% sure in fp32."""
    (finding,) = (
        Analyzer(aep, "aep").analyze("It took three weeks and two phone calls to get here.", ["delivery"]).findings
    )
    assert finding.status == "judged" and finding.probabilities["negative"] > 0.5


def test_a_topic_that_the_review_does_not_touch_gets_no_polarity(aep):
    (finding,) = Analyzer(aep, "aep").analyze("Wonderful pasta and a fine wine list.", ["parking"]).findings
    assert finding.status == "not_mentioned"


def test_the_terminal_shows_features_prompts_and_votes(cli):
    printed = cli("ask", "The soup was cold and salty.", "--target", "soup", "--method", "aep").out
    assert all(word in printed for word in ("soup: negative", "Features", "Prompts", "Votes"))
