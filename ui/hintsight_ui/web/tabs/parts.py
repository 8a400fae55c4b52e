"""What the tabs have in common."""

import asyncio
import re
from collections.abc import AsyncIterator, Callable
from functools import wraps
from pathlib import Path
from typing import Any

import gradio as gr

from hintsight import HintsightError
from hintsight_ui.service.host import Host
from hintsight_ui.web.html import literal

QUIETLY: dict[str, Any] = {"show_progress": "hidden", "api_visibility": "undocumented"}
_SECONDS_TO_CONFIRM = 5
_CONTROLS = {"--text-column": "“Reviews column”", "--sheet": "“Sheet”", "--encoding": "“Encoding”"}


def view(value: str = "", **options: Any) -> Any:
    """Shows HTML that `render` made. `gr.HTML` would need eval, which the content policy forbids."""
    return gr.Markdown(value, latex_delimiters=[], **options)


def for_the_page(message: Any) -> str:
    """An error, with the page's controls for the command line's options, and a file's name for its path."""
    text = re.sub(r"(?:[A-Z]:)?[/\\][^:]*?uploads[/\\]\w+[/\\]file[/\\]", "", str(message))
    for option, control in _CONTROLS.items():
        text = text.replace(f"Pass {option} with", f"Set {control} to").replace(f"pass {option}", f"set {control}")
        text = text.replace(option, control)
    return text


def telling_errors(handler: Callable[..., Any]) -> Callable[..., Any]:
    """Bad input is told to the user, and the controls keep their values."""

    @wraps(handler)
    def handle(*arguments: Any) -> Any:
        try:
            return handler(*arguments)
        except (HintsightError, OSError) as error:
            raise gr.Error(str(literal(for_the_page(error))), duration=20, print_exception=False) from None

    return handle


def upload_box(host: Host, label: str) -> tuple[Any, Any, Any]:
    """The box, a hidden field that names its upload, and the event of one having been kept."""
    box, kept = gr.File(label=label, height=130), gr.Textbox(visible=False)

    @telling_errors
    def keep(request: gr.Request, received: str) -> str:
        upload = host.visitor(request.username).keep(Path(received))
        gr.Info(str(literal(f"{upload.name} is ready. It is deleted a day after its last use.")), duration=4)
        return upload.key

    uploaded = box.upload(keep, box, kept, **QUIETLY)
    for emptied in (box.clear, uploaded.failure):
        emptied(lambda: (None, ""), None, [box, kept], **QUIETLY)
    return box, kept, uploaded


def delete_button(label: str) -> Any:
    """Returns the event of its having been confirmed."""
    ask = gr.Button(label, size="md", scale=1, min_width=70)
    confirm = gr.Button("Yes, delete", variant="stop", size="md", scale=1, min_width=70, visible=False)

    def showing(asking: bool) -> tuple[Any, Any]:
        return gr.update(visible=not asking), gr.update(visible=asking)

    async def offer() -> AsyncIterator[tuple[Any, Any]]:
        yield showing(True)
        await asyncio.sleep(_SECONDS_TO_CONFIRM)
        yield showing(False)

    ask.click(offer, None, [ask, confirm], trigger_mode="multiple", concurrency_limit=None, **QUIETLY)
    return confirm.click(lambda: showing(False), None, [ask, confirm], **QUIETLY)
