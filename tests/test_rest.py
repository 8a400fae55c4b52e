"""The REST API and the guards, over real HTTP on loopback."""

import threading
from concurrent.futures import ThreadPoolExecutor

import httpx2
import pytest

from fakes import eventually, sensible
from hintsight_ui.service import batcher

TOKEN = "a-token-of-twenty-two"


@pytest.fixture
def connect(serve):
    return lambda *arguments: httpx2.Client(base_url=serve(*arguments), timeout=120, trust_env=False)


def test_one_review_a_batch_and_health(connect, make_host, local):
    client, text = connect(make_host()), "Tea at lunch was lovely; tea at dinner was cold."
    targets = [{"target": "tea", "start": 25}, "price"]
    answer = client.post("/v1/analyze", json={"text": text, "targets": targets})
    assert answer.json() == local.analyze(text, targets).model_dump()
    assert "default-src 'self'" in answer.headers["content-security-policy"]
    reviews = ["The soup was superb.", {"text": "The lid leaks \U0001f621", "targets": ["lid"]}]
    results = client.post("/v1/analyze/batch", json={"reviews": reviews, "method": "direct"}).json()["results"]
    found = [(own["target"], own["polarity"], own["method"]) for result in results for own in result["findings"]]
    assert found == [("soup", "positive", "direct"), ("lid", "negative", "direct")]
    assert client.get("/v1/health").json()["models"] == ["local"]
    assert set(client.get("/openapi.json").json()["paths"]) == {"/v1/analyze", "/v1/analyze/batch", "/v1/health"}


def test_another_model_keeps_the_servers_method(connect, make_host, server):
    client = connect(make_host("local", server.model, method="direct"))
    client.post("/v1/analyze", json={"text": "A bad lid.", "targets": ["lid"], "model": server.model})
    assert len(server.bodies) == 1


def test_bad_requests_are_refused_by_name(connect, make_host, server, tmp_path):
    client = connect(make_host())
    cases = [
        ({"text": " "}, 422, "empty"),
        ({"text": 5}, 422, "body.text"),
        ({"text": "a" * 100_001}, 413, "100,000 characters"),
        ({"text": "a" * 8_000_001}, 413, "8,000,000 bytes"),
        ({"text": "Fine.", "targets": ["a"] * 51}, 413, "50 targets"),
        ({"text": "Fine.", "targets": [{"target": "lid", "start": 2}]}, 422, "not at start 2"),
        ({"text": "Fine.", "votes": 33}, 413, "32 votes"),
        ({"text": "Fine.", "votes": 0}, 422, "from 1 to 32"),
        ({"text": "Fine.", "method": "guess"}, 422, "Unknown method"),
        ({"text": "Fine.", "target": "lid"}, 422, "body.target"),
        *(
            ({"text": "Fine.", "model": own}, 422, "does not offer")
            for own in (server.model, "openai", str(tmp_path), "")
        ),
    ]
    for body, status, cause in cases:
        answer = client.post("/v1/analyze", json=body)
        assert (answer.status_code, cause in answer.json()["detail"]) == (status, True), cause
    for content in (b"{", b"\xff", b'{"\\ud800": 1}', b'{"text": "a", "votes": NaN}', b"[" * 100_000):
        assert client.post(
            "/v1/analyze", content=content, headers={"content-type": "application/json"}
        ).status_code in (400, 422)
    assert client.post("/v1/analyze", content=iter([b" " * 9_000_000])).status_code == 413
    assert client.post("/v1/analyze/batch", json={"reviews": ["a"] * 1001}).status_code == 413
    assert "Review 2" in client.post("/v1/analyze/batch", json={"reviews": ["a", ""]}).json()["detail"]
    assert not server.bodies


def test_a_full_queue_says_when_to_retry_and_no_answer_is_crossed(connect, make_host, server, monkeypatch):
    monkeypatch.setattr(batcher, "MOST_REQUESTS", 64)
    released, host = threading.Event(), make_host(server.model, method="direct", fallback=False)
    server.script = lambda body: released.wait(120) and sensible(body)
    client, texts = connect(host), [f"A {'good' if number % 2 else 'bad'} lid {number}" for number in range(64)]

    def ask(text):
        return client.post("/v1/analyze", json={"text": text, "targets": ["lid"]})

    with ThreadPoolExecutor(64) as pool:
        answers = pool.map(ask, texts)
        eventually(lambda: len(host.batcher) == 64)
        refused = ask("One more.")
        released.set()
        assert (refused.status_code, refused.headers["retry-after"]) == (429, "5")
        found = [(own.json()["text"], own.json()["findings"][0]["polarity"]) for own in answers]
    assert found == [(text, "positive" if "good" in text else "negative") for text in texts]


def test_a_caller_that_hangs_up_leaves_the_queue(connect, make_host, server):
    released, host = threading.Event(), make_host(server.model, method="direct", fallback=False)
    server.script = lambda body: released.wait(120) and sensible(body)
    client = connect(host)
    client.get("/v1/health")
    with pytest.raises(httpx2.ReadTimeout):
        client.post("/v1/analyze", json={"text": "A bad lid.", "targets": ["lid"]}, timeout=0.5)
    eventually(lambda: server.bodies and not len(host.batcher))
    released.set()
    assert client.post("/v1/analyze", json={"text": "A bad lid.", "targets": ["lid"]}).status_code == 200


def test_other_sites_and_gradios_own_doors_are_refused(connect, make_host, server, tmp_path):
    client = connect(make_host())
    for headers in (
        {"host": "other.invalid"},
        {"host": "[bad"},
        {"origin": "http://other.invalid"},
        {"origin": "null"},
    ):
        assert client.get("/v1/health", headers=headers).status_code == 400
    (secret := tmp_path / "secret.csv").write_text("text\nA secret.\n")
    for route in (
        f"file={secret}",
        f"file={server.url}",
        f"proxy={server.url}",
        "run/predict",
        "call/chat",
        "deep_link",
    ):
        assert client.get(f"/gradio_api/{route}").status_code == 404
    for path in (str(secret), f"{server.url}/a.csv"):
        event = {"data": [{"path": path, "meta": {"_type": "gradio.FileData"}}], "fn_index": 0, "session_hash": "a"}
        assert client.post("/gradio_api/queue/join", json=event).status_code == 400


def test_with_a_token_every_route_needs_it(connect, make_host, home):
    client = connect(make_host(), TOKEN)
    routes = ["/", "/config", "/docs", "/openapi.json", "/v1/health", "/download/report.html", "/theme.css", "/nothing"]
    for headers in ({}, {"authorization": "Bearer wrong"}, {"cookie": "hintsight=eyJwYXNzIjogIiJ9.a.b"}):
        assert {client.get(route, headers=headers).status_code for route in routes} == {401}
        assert {client.post(own, headers=headers).status_code for own in ("/v1/analyze", "/gradio_api/upload")} == {401}
    assert client.get("/v1/health", headers={"authorization": f"Bearer {TOKEN}", "host": "team.invalid"}).is_success
    assert client.post("/login", data={"token": "wröng"}).status_code == 401
    assert "httponly" in client.post("/login", data={"token": TOKEN}).headers["set-cookie"]
    assert client.get("/").is_success
    with client.stream("GET", "/gradio_api/queue/data?session_hash=mine") as events:
        assert events.is_success

    other = httpx2.Client(base_url=client.base_url, headers={"authorization": f"Bearer {TOKEN}"}, trust_env=False)
    assert other.get("/").is_success
    assert other.get("/gradio_api/queue/data?session_hash=mine").status_code == 403
    for token, status in ((TOKEN, 200), ("another-token-of-some-length", 401)):
        restarted = connect(make_host(), token)
        assert (
            restarted.get("/config", headers={"cookie": f"hintsight={client.cookies['hintsight']}"}).status_code
            == status
        )


def test_a_weak_token_is_refused(cli, monkeypatch):
    monkeypatch.setenv("HINTSIGHT_TOKEN", "short")
    outcome = cli("serve")
    assert (outcome.code, "16 or more" in outcome.err) == (2, True)
