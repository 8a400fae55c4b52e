"""What the tabs have in common."""

import re
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Any

import gradio as gr

from hintsight import HintsightError
from hintsight_ui.service.host import Host
from hintsight_ui.service.uploads import Upload, keep_upload
from hintsight_ui.web.html import literal

QUIETLY: dict[str, Any] = {"show_progress": "hidden", "api_visibility": "undocumented"}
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
    """The box, the state that holds its upload, and the event of one having been kept."""
    box, kept = gr.File(label=label, height=130), gr.State()

    @telling_errors
    def keep(request: gr.Request, received: str) -> Upload:
        return keep_upload(Path(received), host.visitor(request.username).home / "uploads")

    box.clear(lambda: None, None, kept, **QUIETLY)
    return box, kept, box.upload(keep, box, kept, **QUIETLY)
