"""The chat, served by the real command and driven in a real browser."""

import re
import shutil
import subprocess
import sys
import threading
import urllib.error
import urllib.request
from contextlib import contextmanager

import pytest
from playwright.sync_api import expect, sync_playwright

from fakes import completion, failure, sensible

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]

expect.set_options(timeout=60_000)


@contextmanager
def serving(*options):
    command = [sys.executable, "-c", "from hintsight_ui.cli import main; main()", "--port", "0", *options]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            url = next(line.split()[-1] for line in process.stderr if line.startswith("Hintsight is at"))
            threading.Thread(target=process.stderr.read, daemon=True).start()
            yield url
        finally:
            process.kill()


@pytest.fixture(scope="module")
def app():
    with serving() as url:
        yield url


@pytest.fixture
def page():
    if not CHROMIUM:
        pytest.skip("needs Chromium or Chrome on PATH")
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=CHROMIUM, args=QUIET) as browser:
        yield browser.new_page()


def visit(page, url):
    page.goto(url)
    expect(page.get_by_label("Review", exact=True)).to_be_focused()  # or it would take the focus in mid-typing


def send(page, review, targets=""):
    page.get_by_label("Review", exact=True).fill(review)
    page.get_by_label("Targets").fill(targets)
    page.get_by_role("button", name="Analyse").click()
    return page.get_by_role("log")


def test_a_review_is_answered_with_three_voted_hops(app, page):
    requested = []
    page.on("requestfinished", lambda request: requested.append(request.url))
    visit(page, app)
    chat = send(page, "The soup was superb, but the waiter ignored us all evening.", "soup, waiter")
    for text in ("soup: positive", "waiter: negative", "Hop 1: aspect", "Hop 2: opinion", "Hop 3: polarity"):
        expect(chat).to_contain_text(text)
    expect(chat.get_by_text(re.compile(r"\d of 5: negative")).first).to_be_visible()
    expect(chat.get_by_text("waiter: negative")).to_be_in_viewport()
    expect(send(page, " ")).to_contain_text("The review is empty")
    expect(chat).to_contain_text("soup: positive")
    assert all(url.startswith((app, "data:", "blob:")) for url in requested)


def test_hops_stream_and_text_stays_text(page, server):
    markup = f'![x]({server.url}/a.png) <img src="{server.url}/b.png"> **bold** $$x$$ www.example.invalid'
    first_hop_seen = threading.Event()

    def hold_the_second_hop(body):
        if "Which aspect" in body["messages"][-1]["content"]:
            return completion(markup)
        first_hop_seen.wait(120)
        return sensible(body)

    server.script = hold_the_second_hop
    with serving("--model", server.model) as url:
        visit(page, url)
        expect(page.get_by_text("Reviews are sent to")).to_be_visible()
        chat = send(page, f"A bad lid.\n\n# {markup}", "lid")
        expect(chat).to_contain_text(f"5 of 5: {markup}")
        expect(chat).not_to_contain_text("Hop 2")
        first_hop_seen.set()
        expect(chat).to_contain_text("lid: negative")
        expect(chat).to_contain_text(f"# {markup}")
        assert chat.locator("img[src*='.png'], a, h1").count() == 0


@pytest.mark.parametrize(
    ("path", "headers", "status"),
    [
        ("/", {"Host": "other.invalid"}, 400),
        ("/", {"Origin": "http://other.invalid"}, 400),
        ("/gradio_api/file=a", {}, 404),
    ],
)
def test_other_sites_and_file_routes_are_refused(app, path, headers, status):
    with pytest.raises(urllib.error.HTTPError) as refusal:
        urllib.request.urlopen(urllib.request.Request(app + path, headers=headers))
    assert refusal.value.code == status


def test_a_fallback_says_so_and_targets_are_found_unasked(page, server):
    server.script = lambda _: failure(401)
    with serving("--model", server.model) as url:
        visit(page, url)
        chat = send(page, "The soup was superb.")
        for text in ("soup: positive", "Answered by: local aep", "rejected the key", "Features:", "Prompts:"):
            expect(chat).to_contain_text(text)
