"""Each tab, driven in a real browser."""

import re
import shutil
import subprocess
import sys
import threading
from contextlib import contextmanager

import pytest
from playwright.sync_api import expect, sync_playwright
from python_calamine import CalamineWorkbook

from fakes import completion, failure, sensible, tool_call

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]
DINNER = "The soup was superb, but the waiter ignored us all evening."
TOKEN = "a-token-of-twenty-two"

expect.set_options(timeout=60_000)


@pytest.fixture(scope="module")
def browser():
    if not CHROMIUM:
        pytest.skip("needs Chromium or Chrome on PATH")
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=CHROMIUM, args=QUIET) as running:
        yield running


@pytest.fixture
def page(browser, serve):
    with browser.new_context() as context:
        yield context.new_page()


@contextmanager
def the_command():
    command = [sys.executable, "-m", "hintsight_ui", "--port", "0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            url = next(line.split()[-1] for line in process.stderr if line.startswith("Hintsight is at"))
            threading.Thread(target=process.stderr.read, daemon=True).start()
            yield url
        finally:
            process.kill()


def visit(page, url, tab=None):
    page.goto(url)
    loaded(page)
    if tab:
        open_tab(page, tab)


def loaded(page):
    expect(page.get_by_label("Conversation", exact=True)).not_to_have_value("")


def open_tab(page, name):
    page.get_by_role("tab", name=name).click()


def press(page, name):
    page.get_by_role("tabpanel").get_by_role("button", name=name, exact=True).click()


def field(page, label):
    return page.get_by_role("tabpanel").get_by_label(label, exact=True)


def pick(page, label, option):
    field(page, label).click()
    page.get_by_role("option", name=option).click()
    page.keyboard.press("Tab")


def upload(page, path):
    with page.expect_file_chooser() as chooser:
        page.get_by_role("tabpanel").get_by_role("button", name="upload").click()
    chooser.value.set_files(path)


def say(page, message, targets=""):
    field(page, "Message").fill(message)
    field(page, "Targets").fill(targets)
    press(page, "Send")
    return page.get_by_role("log")


def cards(page):
    return page.get_by_role("log").locator(".hs-card")


def test_one_click_gives_an_answer_and_the_conversation_outlives_the_server(page, serve, make_host):
    requested = []
    page.on("request", lambda request: requested.append(request.url))
    with the_command() as url:
        visit(page, url)
        expect(page.get_by_role("status").filter(has_text="Text stays on this machine")).to_be_visible()
        page.get_by_text("The sound is lovely").click()
        chat = page.get_by_role("log")
        expect(chat.locator("mark[title=positive]")).to_have_text("sound▲")
        expect(chat.locator("mark[title=negative]")).to_have_text("battery▼")
        expect(cards(page).last).to_contain_text(re.compile(r"\d+% sure.*The writer is unhappy.*flat by noon"))
        expect(cards(page).last).to_be_in_viewport()
        press(page, "How sure are you?")
        expect(chat).to_contain_text("of 5 votes agree")
        chat.get_by_text("Hop 3: polarity").click()
        expect(chat.get_by_text(re.compile(r"\d of 5: negative")).first).to_be_visible()
        page.goto(f"{url}/docs")
        expect(page.get_by_text("Analyze Batch")).to_be_visible()
        assert all(own.startswith((url, "data:", "blob:")) for own in requested)

    visit(page, again := serve(make_host()))
    expect(say(page, "why is the battery negative?").get_by_text("Evidence")).to_be_visible()
    press(page, "Delete")
    press(page, "Yes, delete")
    expect(page.get_by_text("Paste a review, or try")).to_be_visible()
    visit(page, again)
    expect(field(page, "Conversation")).to_have_value("New conversation")


def test_an_answer_whose_stream_closed_under_it_still_arrives(page, serve, make_host):
    visit(page, serve(make_host(method="direct")))
    with page.expect_request(
        re.compile("/queue/join")
    ):  # the page's own nudge, so that the next stream is the message's
        field(page, "Message").fill(DINNER)
    page.wait_for_timeout(300)
    closed = {"body": 'data: {"msg": "close_stream"}\n\n', "content_type": "text/event-stream"}
    page.route(re.compile("/queue/data"), lambda route: route.fulfill(**closed), times=1)
    press(page, "Send")
    expect(cards(page)).to_have_count(2)


def test_hops_stream_and_text_stays_text(page, serve, make_host, server):
    markup = f'![x]({server.url}/a.png) <img src="{server.url}/b.png"> **bold** $$x$$ www.example.invalid'
    first_hop_seen = threading.Event()

    def hold_the_second_hop(body):
        if "Which aspect" in body["messages"][-1]["content"]:
            return completion(markup)
        first_hop_seen.wait(120)
        return sensible(body)

    server.script = hold_the_second_hop
    visit(page, serve(make_host(server.model)))
    expect(page.get_by_text("Chat sends text to")).to_be_visible()
    chat = say(page, f"A bad lid.\n\n# {markup}", "lid")
    expect(chat.get_by_text(f"5 of 5: {markup}")).to_be_visible()
    expect(chat).not_to_contain_text("Hop 2")
    first_hop_seen.set()
    expect(cards(page)).to_contain_text("lid ▼ negative")
    expect(chat).to_contain_text(f"# {markup}")
    server.queued = [tool_call("explain"), completion(f"See ![x]({server.url}/a.png)".replace(server.origin, ""))]
    expect(say(page, "What do you make of that?")).to_contain_text("See ![x](/v1/a.png)")
    assert chat.locator("img[src*='.png'], a, h1").count() == 0


def test_compare_asks_before_sending_and_shows_a_failure_as_one(page, serve, make_host, server, tmp_path):
    server.script = lambda _: failure(401)
    visit(page, serve(make_host("local", server.model)), "Compare")
    field(page, "Review to compare on").fill(DINNER)
    pick(page, "Sides", f"{server.model} · direct")
    expect(page.get_by_text("Compare sends text to")).to_be_visible()
    press(page, "Compare")
    expect(page.get_by_text("Tick the box to allow that")).to_be_visible()
    assert not server.bodies
    page.get_by_label(f"Send it to {server.model}").check()
    press(page, "Compare")
    waiter = page.locator("#compared .hs-line").last.locator(".hs-card")
    expect(waiter).to_contain_text([re.compile("negative.*Hop 2"), "negative", re.compile("failed.*rejected the key")])
    expect(page.locator("#compared")).not_to_contain_text("aep")

    (path := tmp_path / "few.csv").write_text("text,target\nThe lid leaks.,lid\nLovely tea.,tea\n")
    server.script = lambda _: completion("positive, stated, 90%")
    page.get_by_role("button", name="Or a file").click()
    upload(page, path)
    expect(page.get_by_text("few.csv is ready")).to_be_visible()
    page.get_by_label(f"Send it to {server.model}").check()
    press(page, "Compare")
    expect(page.locator("#compared")).to_contain_text("They disagree on 1 of 2")
    expect(page.locator("#compared .hs-line").first).to_contain_text("The lid leaks.")


def test_a_file_from_upload_to_corrected_workbook(page, serve, make_host, tmp_path, monkeypatch):
    monkeypatch.setattr("hintsight.orchestrator.tasks.UNSURE_BELOW", 1.1)
    rows = ["The battery is terrible.", "The battery died in a day.", "The screen is beautiful."]
    (path := tmp_path / "shop.csv").write_text(
        "first;second\n" + "".join(f"We wrote back to them;{row}\n" for row in rows)
    )
    host = make_host()
    visit(page, serve(host), "Files")
    upload(page, path)
    expect(page.locator("#preview")).to_contain_text(
        "shop.csv: Cannot tell which column holds the reviews. Set “Reviews"
    )
    pick(page, "Reviews column", "second")
    expect(page.locator("#estimate")).to_contain_text("3 reviews to analyse. Expect about")
    press(page, "Analyse the file")
    theme = page.locator(".hs-theme").first
    expect(theme).to_contain_text(re.compile("battery.*2 unhappy"))
    theme.locator("summary").click()
    expect(theme.get_by_text("died in a day")).to_be_visible()
    page.get_by_role("button", name="Read a theme's quotes").click()
    pick(page, "Theme", "screen")
    expect(page.locator("#quotes")).to_contain_text("row 4")

    press(page, "● neutral")
    expect(page.locator("#themes")).to_contain_text("1 neutral")
    with page.expect_download() as download:
        page.get_by_role("link", name="Workbook").click()
    download.value.save_as(saved := tmp_path / download.value.suggested_filename)
    header, *found = (
        CalamineWorkbook.from_path(saved).get_sheet_by_name("Findings", load_merged_cells=False).to_python()
    )
    (corrected,) = [dict(zip(header, row, strict=True)) for row in found if "corrected" in row]
    assert corrected["polarity"] == "neutral"
    assert [own.text for own in host.owner.examples.examples("corrections")] == [corrected["second"]]
    with page.expect_download() as download:
        page.get_by_role("link", name="Report").click()
    assert "What to fix first" in download.value.path().read_text()
    open_tab(page, "Chat")
    expect(say(page, "What does the file say about the screen?")).to_contain_text("row 4")


def test_a_file_job_shows_progress_outlives_its_page_and_can_be_cancelled(page, serve, make_host, server, tmp_path):
    (path := tmp_path / "long.csv").write_text("text,target\n" + "".join(f"A good lid {n}.,lid\n" for n in range(500)))
    cancelled = threading.Event()
    server.script = lambda body: (len(server.bodies) < 40 or cancelled.wait(120)) and sensible(body)
    host = make_host("local", server.model)
    visit(page, url := serve(host), "Files")
    pick(page, "Model and method", f"{server.model} · auto")
    upload(page, path)
    expect(page.locator("#estimate")).to_contain_text("requests")
    page.get_by_label(f"Send it to {server.model}").check()
    press(page, "Analyse the file")
    expect(page.locator("#files-status")).to_contain_text(re.compile(r"Analysing: [1-9]\d* of 500"))
    visit(page, url, "Files")
    expect(page.locator("#header")).to_contain_text("Files sends text to")
    press(page, "Cancel")
    expect(page.locator("#files-status")).to_contain_text("Stopping")
    cancelled.set()
    expect(page.locator("#files-status")).to_contain_text("Cancelled")
    expect(page.locator("#header")).not_to_contain_text("Files sends text to")
    assert len(server.bodies) < 500


def test_evaluate_runs_uploaded_labels_and_opens_past_runs(page, serve, make_host, tmp_path):
    (path := tmp_path / "gold.csv").write_text(
        "text,target,label\nSuperb soup.,soup,positive\nLovely tea.,tea,negative\n"
    )
    host = make_host()
    visit(page, url := serve(host), "Evaluate")
    field(page, "Rows of each set").fill("3")
    press(page, "Run")
    expect(page.locator("#scores")).to_contain_text("starter (3 of 120 rows): paired tests")
    expect(page.locator("#plots").get_by_role("img")).to_have_count(4)
    page.get_by_role("button", name="Or your own labels").click()
    upload(page, path)
    expect(page.get_by_text("gold.csv is ready")).to_be_visible()
    press(page, "Run")
    expect(page.locator("#scores")).to_contain_text("gold.csv: labels positive, negative")

    host.owner.jobs.clear()
    visit(page, url, "Evaluate")
    pick(page, "Runs shown", "gold.csv: local direct")
    page.get_by_role("button", name="Errors").click()
    expect(page.locator("#errors")).to_contain_text(re.compile("wrong on 1 rows.*Lovely tea"))


def test_visitors_keep_their_conversations_examples_and_keys_apart(
    browser, page, serve, make_host, server, home, monkeypatch
):
    monkeypatch.setenv("OPENAI_BASE_URL", server.url)
    url = serve(make_host("local", "openai", method="direct"), TOKEN)

    def sign_in(own):
        own.goto(url)
        own.get_by_label("Token").fill(TOKEN)
        own.get_by_role("button", name="Sign in").click()
        loaded(own)

    def choose_openai(own):
        open_tab(own, "Settings")
        field(own, "openai").check()
        expect(own.get_by_text("Chat sends text to openai")).to_be_visible()

    sign_in(page)
    say(page, "The sauce is very hot.", "sauce")
    expect(cards(page)).to_have_count(1)
    expect(say(page, "no, that's neutral")).to_contain_text("Noted: sauce is neutral")
    open_tab(page, "Examples")
    expect(page.locator("#examples")).to_contain_text("The sauce is very hot.")
    field(page, "Its review").fill("The salsa is very hot.")
    field(page, "positive").check()
    press(page, "Add")
    expect(page.locator("#examples")).to_contain_text("2 in this set")
    page.get_by_role("button", name="Remove").first.click()
    field(page, "Numbers to remove").fill("2")
    press(page, "Remove them")
    expect(page.locator("#examples")).to_contain_text("1 in this set")
    choose_openai(page)
    page.get_by_label("OpenAI key").fill("sk-the-first-visitors-key")
    press(page, "Use this key")
    expect(page.get_by_text("Your key is in use")).to_be_visible()
    open_tab(page, "Chat")
    expect(say(page, "The sauce is bad and very hot.", "sauce")).to_contain_text("tokens")
    assert {own["authorization"] for own in server.headers} == {"Bearer sk-the-first-visitors-key"}
    assert "The sauce is very hot." not in str(server.bodies)

    with browser.new_context(viewport={"width": 700, "height": 800}, color_scheme="dark") as context:
        sign_in(other := context.new_page())
        expect(field(other, "Conversation")).to_have_value("New conversation")
        open_tab(other, "Examples")
        expect(other.locator("#examples")).to_contain_text("This set is empty")
        choose_openai(other)
        open_tab(other, "Chat")
        expect(say(other, "A bad lid.", "lid")).to_contain_text("OpenAI needs a key")
    assert not any(b"sk-the-first" in file.read_bytes() for file in home.rglob("*") if file.is_file())
