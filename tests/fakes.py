"""A scripted model and a scripted Chat Completions server, for faults and for votes that must fall a given way."""

import hashlib
import json
import re
import subprocess
import sys
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from textwrap import dedent
from typing import NamedTuple

import numpy as np

from hintsight.findings import Ballot
from hintsight.models.manifest import AepOptions
from hintsight.models.protocol import Generation, Verdict
from hintsight.text.normalise import for_t5
from hintsight_prompts import load_prompts

SMALL_T5 = "hf:google/flan-t5-small"


def by_keyword(prompt):
    """The opinion decides where there is one, and otherwise the review."""
    text = prompt.rpartition("pinion: ")[2]
    return "negative" if "bad" in text else "positive" if "good" in text else "neutral"


class ScriptedModel:
    name, revision, english_only, remote, target_window, review_window = "scripted", "1", True, False, 200, 400
    prompts = load_prompts("tuned")
    clean = staticmethod(for_t5)

    def __init__(self, aspects=("quality",), opinions=("good, since it works",), label=by_keyword, sure=0.9):
        self.aspects, self.opinions, self.label, self.sure, self.seen = aspects, opinions, label, sure, []

    def generate(self, prompts, count, max_tokens):
        self.seen += prompts
        scripts = [self.aspects if "Which aspect" in prompt else self.opinions for prompt in prompts]
        return [Generation([_ballot(script[i % len(script)]) for i in range(count)]) for script in scripts]

    def classify(self, queries):
        self.seen += [query.prompt for query in queries]
        return [Verdict(label := self.label(query.prompt), {label: self.sure}) for query in queries]


def _ballot(answer):
    text, score = answer if isinstance(answer, tuple) else (answer, -1.0)
    return Ballot(text=text, score=score)


class Response(NamedTuple):
    status: int
    body: object
    headers: tuple = ()


def completion(text, finish_reason="stop", refusal=None):
    choice = {"index": 0, "finish_reason": finish_reason, "message": {"content": text, "refusal": refusal}}
    return Response(200, {"model": "m", "choices": [choice], "usage": {"prompt_tokens": 100, "completion_tokens": 10}})


def tool_call(name, **arguments):
    call = {"id": "call-1", "type": "function", "function": {"name": name, "arguments": json.dumps(arguments)}}
    reply = completion(None, "tool_calls")
    reply.body["choices"][0]["message"]["tool_calls"] = [call]
    return reply


def eventually(check, seconds=120):
    deadline = time.monotonic() + seconds
    while not check():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def failure(status, headers=(), **error):
    return Response(status, {"error": {"message": "Scripted failure.", **error}}, headers)


def sensible(body):
    prompt = body["messages"][-1]["content"]
    label = by_keyword(re.search(r"<review>(.*)</review>", prompt, re.DOTALL)[1])
    if "Which aspect" in prompt:
        return completion("quality")
    return completion(f"{label}, implied, 90%" if "Reply with that label" in prompt else "fair, since it says so")


class LoopbackServer(ThreadingHTTPServer):
    """Serves on a free port until its `with` block ends."""

    request_queue_size = 64

    def __init__(self, handler):
        super().__init__(("127.0.0.1", 0), handler)
        self.origin = f"http://127.0.0.1:{self.server_port}"
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


class ScriptedServer(LoopbackServer):
    """Sends each of `queued` in turn, then whatever `script` makes of the request."""

    def __init__(self):
        super().__init__(_Handler)
        self.url = f"{self.origin}/v1"
        self.model = f"compatible:m@{self.url}"
        self.queued, self.script, self.bodies, self.headers = [], sensible, [], []

    def handle_error(self, *_):
        """Clients hang up on purpose here."""


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["content-length"])))
        self.server.bodies.append(body)
        self.server.headers.append({name.lower(): value for name, value in self.headers.items()})
        status, reply, headers = self.server.queued.pop(0) if self.server.queued else self.server.script(body)
        content = reply if isinstance(reply, bytes) else json.dumps(reply).encode()
        self.send_response(status)
        for header in (("content-type", "application/json"), ("content-length", len(content)), *headers):
            self.send_header(*header)
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, *_):
        pass


class ScriptedAep(ScriptedModel):
    """Writes `prompt` for every review. Templates are embedded by their length, so like lengths cluster."""

    name, prompts = "scripted aep", load_prompts("aep")

    def __init__(self, prompt="Judge lid by the words bad.", label=by_keyword, **options):
        super().__init__(opinions=[prompt], label=label)
        self.options = AepOptions(**options)

    def embed(self, prompts):
        return np.array([[len(prompt), 0.0] for prompt in prompts])


COMMIT = "a" * 40


class StandInHub(LoopbackServer):
    """Serves these files as the model maker/t5."""

    def __init__(self, files):
        super().__init__(_HubHandler)
        self.files, self.paths, self.stall = files, [], None


class _HubHandler(BaseHTTPRequestHandler):
    def do_HEAD(self):
        path, name = self.path.partition("?")[0], self.path.rpartition("/")[2]
        files = self.server.files
        self.server.paths.append(path)
        if "/tree/" in path:
            content = json.dumps([{"type": "file", "path": k, "size": len(v), "oid": k} for k, v in files.items()])
        else:
            content = files.get(name) or json.dumps({"id": "maker/t5", "sha": COMMIT})
        content = content.encode() if isinstance(content, str) else content
        self.send_response(200 if "maker/t5" in path else 404)
        self.send_header("content-length", len(content))
        self.send_header("x-repo-commit", COMMIT)
        self.send_header("etag", hashlib.sha256(content).hexdigest())
        self.end_headers()
        return content

    def do_GET(self):
        content = self.do_HEAD()
        self.wfile.write(content[: len(content) // 2])
        if self.server.stall and self.path.endswith(".safetensors"):
            return self.server.stall()
        return self.wfile.write(content[len(content) // 2 :])

    def log_message(self, *_):
        pass


def python(script, *arguments, **options):
    """Starts it in a process of its own."""
    command = [sys.executable, "-c", dedent(script), *map(str, arguments)]
    return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, **options)


def kill_when_stuck(server, request, *command):
    """Runs the command, and kills it while the server holds that request."""
    stuck, killed = threading.Event(), threading.Event()

    def hang(body):
        if len(server.bodies) == request:
            stuck.set()
            killed.wait()
        return sensible(body)

    server.script = hang
    with python("import hintsight_ui.__main__", *command) as process:
        reached = stuck.wait(120)
        process.kill()
    killed.set()
    assert reached
