"""The chat page: a review goes in, and the hops stream back with their votes."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from queue import SimpleQueue
from typing import Any

import gradio as gr

from hintsight import Analyzer, HintsightError
from hintsight.findings import Hop, Result, Usage
from hintsight.reviews import check_review
from hintsight_ui import wording
from hintsight_ui.web.messages import Message, finding_message, hop_message, literal, notice_message, question_message

_EXAMPLES = [
    ["The kettle went back in its box on day two.", "kettle"],
    ["We waited an hour for a table, but I would cross town again for that ramen.", "service, ramen"],
    ["It took three weeks to get here. The sound is lovely, but the battery is flat by noon.", ""],
    ["Third winter with this coat and it still looks new.", "coat, price"],
]
# Gradio stops following once a long message arrives, which would leave the verdict out of sight.
# This goes in the page's head, since a listener's `js=` needs eval, which the content policy forbids.
SHOW_THE_END = """<script>{
  let shown = 0;
  new MutationObserver(() => {
    const log = document.querySelector("[role=log]"), count = log?.querySelectorAll(".message").length;
    if (count > shown) for (const wait of [100, 600]) setTimeout(() => log.scrollTo(0, log.scrollHeight), wait);
    shown = count ?? 0;
  }).observe(document.documentElement, {childList: true, subtree: true});
}</script>"""


def build_chat(analyzer: Analyzer) -> Any:
    model = literal(" and ".join(analyzer.remote_models) or analyzer.model_name)
    privacy = f"Reviews are sent to {model}." if analyzer.remote else f"The model {model} runs on this machine."
    with gr.Blocks(title="Hintsight", analytics_enabled=False, fill_height=True) as page:
        gr.Markdown(f"# Hintsight\nHow a review feels about each thing in it, also when that is implied. {privacy}")
        placeholder = "Paste a review below, or pick an example."
        chat = gr.Chatbot(show_label=False, placeholder=placeholder, buttons=[], latex_delimiters=[], height="64vh")
        with gr.Row(equal_height=True):
            review = gr.Textbox(label="Review", max_lines=6, scale=5, autofocus=True)
            targets = gr.Textbox(label="Targets", placeholder="Found unless you name them", max_lines=1, scale=2)
            send = gr.Button("Analyse", variant="primary", scale=0)
        gr.Examples(_EXAMPLES, [review, targets], api_visibility="undocumented")
        gr.on(
            [send.click, review.submit, targets.submit],
            partial(answer, analyzer),
            [review, targets, chat],
            [review, targets, chat],
            api_name="chat",
            show_progress="hidden",
        )
    return page.queue(max_size=64)


def answer(analyzer: Analyzer, review: str, named: str, history: list[Message]) -> Iterator[tuple[Any, Any, Any]]:
    targets = list(dict.fromkeys(wording.split_list(named or "")))
    try:
        check_review(review or "", targets)
    except HintsightError as error:
        yield gr.skip(), gr.skip(), [*history, notice_message(str(error))]  # the text stays in its box, to be mended
        return
    history = [*history, question_message(review, targets)]
    yield "", "", history
    for messages in _replies(analyzer, review, targets):
        yield gr.skip(), gr.skip(), [*history, *messages]


def _replies(analyzer: Analyzer, review: str, targets: list[str]) -> Iterator[list[Message]]:
    """The whole answer so far, each time a hop ends."""
    events: SimpleQueue[tuple[int, Hop] | None] = SimpleQueue()
    names = list(targets)

    def analyze() -> Result:
        if not targets:
            tasks = analyzer.tasks_of([review])
            names.extend(
                own.target or (review[slice(*own.sentence)] if own.sentence else wording.WHOLE_REVIEW) for own in tasks
            )
        return analyzer.analyze(review, targets, lambda index, hop: events.put((index, hop)))

    hops: dict[str, dict[str, Hop]] = {}

    def steps(pending: bool) -> list[Message]:
        return [
            hop_message(i, name, votes, pending and i == len(hops), len(targets) != 1)
            for i, (name, votes) in enumerate(hops.items(), 1)
        ]

    with ThreadPoolExecutor(1) as pool:
        work = pool.submit(analyze)
        work.add_done_callback(lambda _: events.put(None))
        for index, hop in iter(events.get, None):
            if hop.chosen is not None and analyzer.method != "aep":  # a failure is told once, with the finding
                again = names[:index].count(names[index])
                hops.setdefault(hop.name, {})[names[index] + f" ({again + 1})" * bool(again)] = hop
            if events.empty():
                yield steps(pending=True)
    try:
        findings = work.result().findings
    except HintsightError as error:
        yield [*steps(pending=False), notice_message(str(error))]
        return
    usage = sum((finding.usage for finding in findings), Usage())
    spent = [notice_message(wording.spending(usage))] if analyzer.remote else []
    yield [*steps(pending=False), *map(finding_message, findings), *spent]
