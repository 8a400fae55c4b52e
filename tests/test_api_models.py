import json
import threading
import time
from functools import partial

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fakes import Response, ScriptedServer, completion, failure, sensible
from hintsight import Analyzer as AnyAnalyzer
from hintsight import ModelError
from hintsight.findings import ABSENT, POLARITIES
from hintsight.models.replies import read_verdict
from hintsight.store import AnswerStore
from hintsight_prompts import load_prompts

KEY = "sk-scripted-0123456789"
# The API model on its own: nothing else finds targets or answers for it.
Analyzer = partial(AnyAnalyzer, discover=False, fallback=False)


@pytest.fixture(autouse=True)
def waits(monkeypatch):
    """What tenacity would have slept."""
    slept = []
    monkeypatch.setattr("tenacity.nap.time", type("Clock", (), {"sleep": slept.append}))
    return slept


@pytest.fixture
def openai_server(server, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    monkeypatch.setenv("OPENAI_BASE_URL", server.url)
    return server


def ask(model, method="direct", **options):
    return Analyzer(model, method, **options).analyze("A bad lid.", ["lid"]).findings[0]


def test_the_chain_makes_one_request_a_vote_and_fills_every_field(openai_server):
    finding = ask("openai", "thor")
    assert (finding.polarity, finding.confidence, finding.implicit, finding.unsure) == ("negative", 0.9, True, False)
    assert (finding.aspect, finding.evidence.text) == ("quality", "A bad lid.")
    assert (finding.usage.requests, finding.usage.input_tokens, finding.usage.output_tokens) == (15, 1500, 150)
    assert finding.usage.cost == pytest.approx((1500 * 0.10 + 150 * 0.50) / 1e6)
    for body in openai_server.bodies:
        assert (body["model"], body["store"], body["reasoning_effort"]) == ("gpt-6-luna", False, "none")
        assert not {"n", "stop", "max_tokens"} & set(body)


def test_an_unknown_price_is_null_and_an_unnamed_topic_can_be_absent(server):
    server.queued = [completion("Not mentioned.")]
    finding = Analyzer(server.model, "direct").analyze("A bad lid.", ["price"]).findings[0]
    assert (finding.status, finding.usage.cost) == ("not_mentioned", None)
    assert "max_tokens" in server.bodies[0]


def test_a_parameter_that_a_model_rejects_is_left_out(openai_server):
    openai_server.script = lambda body: failure(400, param="temperature") if "temperature" in body else sensible(body)
    assert ask("openai:other").status == "judged"


@pytest.mark.parametrize(("own_key", "sent"), [("", None), ("own-key", "Bearer own-key")])
def test_nothing_of_openai_goes_to_another_server(openai_server, monkeypatch, own_key, sent):
    monkeypatch.setenv("HINTSIGHT_COMPATIBLE_API_KEY", own_key)
    monkeypatch.setenv("OPENAI_ORG_ID", KEY)
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", f"X-Key: {KEY}\nAuthorization: Bearer {KEY}")
    assert ask(openai_server.model).status == "judged"
    assert KEY not in json.dumps([openai_server.headers, openai_server.bodies])
    assert openai_server.headers[0].get("authorization") == sent


@pytest.mark.parametrize(
    "url", ["https://example.invalid/v1", "https://api.openai.com.invalid", "http://[", "nonsense"]
)
def test_a_foreign_base_url_is_refused_before_any_request(openai_server, monkeypatch, url):
    monkeypatch.setenv("OPENAI_BASE_URL", url)
    with pytest.raises(ModelError, match="compatible:NAME@URL"):
        Analyzer("openai").load()


def test_neither_a_redirect_nor_a_proxy_takes_the_review_elsewhere(server, monkeypatch):
    with ScriptedServer() as other:
        monkeypatch.setenv("http_proxy", other.url.removesuffix("/v1"))
        monkeypatch.setenv("no_proxy", "")
        server.queued = [Response(307, {}, [("location", f"{other.url}/chat/completions")])]
        assert "HTTP 307" in ask(server.model).reason
        assert other.bodies == []


@pytest.mark.parametrize("status", [400, 401, 500])
def test_a_key_that_the_server_quotes_is_not_passed_on(openai_server, status):
    openai_server.script = lambda _: failure(status, message=f"Bad key {KEY}")
    finding = ask("openai")
    assert finding.status == "failed"
    assert KEY not in finding.model_dump_json()


def test_retry_after_is_obeyed(server, waits):
    server.queued = [failure(429, [("retry-after", "7")]), failure(503, [("retry-after-ms", "1500")])]
    assert ask(server.model).status == "judged"
    assert waits == [7, 1.5]


@pytest.mark.parametrize(
    ("response", "requests", "reason"),
    [
        (failure(401), 1, "HINTSIGHT_COMPATIBLE_API_KEY"),
        (failure(429, type="insufficient_quota"), 1, "quota"),
        (failure(429, code="project_spend_limit_exceeded"), 1, "quota"),
        (failure(429, [("retry-after", "3600")]), 1, "HTTP 429"),
        (failure(500, [("x-should-retry", "false")]), 1, "HTTP 500"),
        (failure(500), 3, "HTTP 500"),
        (failure(404), 1, "model's name"),
        (completion(None, refusal="No."), 1, "refused"),
        (completion("negative", "content_filter"), 1, "refused"),
        (completion("negative, or rather", "length"), 1, "cut off"),
        (completion(""), 1, "empty"),
        (completion("positive or negative"), 1, "several"),
        (completion("Hard to say."), 1, "none of the labels"),
        (Response(200, b"<html>"), 1, "did not send a chat completion"),
        (Response(200, b"\x80\x81garbage"), 1, "did not send a chat completion"),
        (Response(200, {"choices": []}), 1, "did not send a chat completion"),
    ],
)
def test_a_fault_gives_a_reason_and_never_a_label(server, response, requests, reason):
    server.script = lambda _: response
    finding = ask(server.model)
    assert (finding.status, finding.polarity, len(server.bodies)) == ("failed", None, requests)
    assert reason in finding.reason


def test_a_silent_server_times_out(server, monkeypatch):
    monkeypatch.setenv("HINTSIGHT_API_TIMEOUT", "0.1")
    released = threading.Event()
    server.script = lambda _: released.wait()
    assert "timed out" in ask(server.model).reason
    released.set()


def test_an_attempt_that_timed_out_counts_against_the_cap_and_a_refused_one_does_not(server, monkeypatch):
    monkeypatch.setenv("HINTSIGHT_PRICES", '{"m": [0, 10000]}')  # a label may cost US$0.48, and does cost 0.10
    server.queued = [failure(500)] * 2
    assert ask(server.model, max_cost=0.5).polarity == "negative"
    monkeypatch.setenv("HINTSIGHT_API_TIMEOUT", "0.1")
    released = threading.Event()
    server.script = lambda _: released.wait()
    assert "spending cap" in ask(server.model, max_cost=1).reason
    released.set()


def test_a_stopped_server_is_named():
    with ScriptedServer() as stopped:
        pass
    assert f"Cannot reach {stopped.url}" in ask(stopped.model).reason


@pytest.mark.parametrize("status", [401, 503])
def test_a_batch_stops_asking_a_server_that_keeps_failing(server, status):
    server.script = lambda _: failure(status)
    results = Analyzer(server.model, "direct").analyze_many([f"Review {number}" for number in range(200)])
    assert {result.findings[0].status for result in results} == {"failed"}
    assert len(server.bodies) <= 48


def test_replies_without_a_vote_leave_the_others_standing(server):
    labels = [completion(text) for text in ("negative", "no idea", "negative", "positive", "positive or neutral")]
    server.script = lambda body: labels.pop() if "that label" in body["messages"][-1]["content"] else sensible(body)
    hop = ask(server.model, "thor").hops[2]
    assert [(candidate.text, candidate.votes) for candidate in hop.candidates] == [("negative", 2), ("positive", 1)]
    assert sum(ballot.error is not None for ballot in hop.ballots) == 2


def test_concurrency_is_bounded(server, monkeypatch):
    monkeypatch.setenv("HINTSIGHT_API_CONCURRENCY", "3")
    active, seen = [], []

    def slowly(body):
        active.append(1)
        seen.append(len(active))
        time.sleep(0.05)
        active.pop()
        return sensible(body)

    server.script = slowly
    Analyzer(server.model, "direct").analyze_many([f"Review {number}" for number in range(20)])
    assert 1 < max(seen) <= 3


def test_the_store_replays_each_vote_and_holds_no_key(openai_server, home):
    first, second = (ask("openai", "thor", store=AnswerStore()) for _ in range(2))
    assert (len(openai_server.bodies), second.usage.replayed, second.hops) == (15, 15, first.hops)
    assert not any(KEY.encode() in file.read_bytes() for file in home.iterdir())


@pytest.mark.parametrize(
    ("reply", "label"),
    [
        ("**Negative**, stated, 95%", "negative"),
        ("The sentiment is POSITIVE.", "positive"),
        ("No doubt: neutral", "neutral"),
        ("It is not positive.", None),
        ("It isn't really negative", None),
        ("non-negative", None),
        ("positively awful", None),
    ],
)
def test_reading_a_label(reply, label):
    assert read_verdict(reply, POLARITIES, load_prompts("chat")).label == label


@given(st.lists(st.sampled_from([*POLARITIES, "not", "mentioned", "80%", "5%", "250%"]) | st.text(max_size=4)))
def test_a_label_is_only_ever_one_that_was_offered_and_said(words):
    reply = " ".join(words)
    verdict = read_verdict(reply, ("positive", "negative", ABSENT), load_prompts("chat"))
    assert (verdict.label is None) == (verdict.error is not None)
    assert verdict.label in (None, ABSENT) or (verdict.label != "neutral" and verdict.label in reply.casefold())
    assert not verdict.probabilities or sum(verdict.probabilities.values()) == pytest.approx(1)
