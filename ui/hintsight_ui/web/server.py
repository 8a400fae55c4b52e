"""Serving the chat to this machine only."""

import socket
from collections.abc import Awaitable, Callable

import gradio as gr
import uvicorn
from fastapi import FastAPI, Request, Response
from fastapi.responses import PlainTextResponse

from hintsight import Analyzer, InputError
from hintsight.models.names import is_loopback
from hintsight.progress import notify
from hintsight_ui.web.chat import SHOW_THE_END, build_chat

_CONTENT_POLICY = (
    "default-src 'self' data: blob:; script-src 'self' 'unsafe-inline' blob:; style-src 'self' 'unsafe-inline'; "
    "form-action 'self'; frame-ancestors 'none'"
)
# Gradio's routes that fetch a URL, read a file or store an upload. The chat needs none of them.
_UNUSED_ROUTES = tuple(f"/gradio_api/{route}" for route in ("file", "proxy", "upload", "stream"))


def build_app(analyzer: Analyzer) -> FastAPI:
    app = FastAPI(openapi_url=None)
    app.middleware("http")(_guard)
    mounted: FastAPI = gr.mount_gradio_app(
        app,
        build_chat(analyzer),
        "/",
        theme=gr.themes.Default(primary_hue="indigo"),
        css=".gradio-container { max-width: 56rem !important; width: 100%; margin: auto }",
        head=SHOW_THE_END,
        footer_links=[],
        show_error=False,
        enable_monitoring=False,
        run_history=False,
        ssr_mode=False,
        mcp_server=False,
    )
    return mounted


def run_server(analyzer: Analyzer, host: str, port: int) -> None:
    if not is_loopback(host):
        raise InputError("The chat has no login, so it serves this machine only. Use 127.0.0.1, and tunnel over SSH.")
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        raise InputError(f"Cannot listen on port {port} ({error.strerror}). Choose another with --port.") from None
    with listener:
        analyzer.load()
        if analyzer.discover:
            analyzer.team.encoder()  # its download would otherwise hold up the first answer, unseen
        app = build_app(analyzer)
        notify(f"Hintsight is at http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}")
        uvicorn.Server(uvicorn.Config(app, log_level="warning", timeout_graceful_shutdown=2)).run([listener])


async def _guard(request: Request, proceed: Callable[[Request], Awaitable[Response]]) -> Response:
    # Another site can point its own name at this machine, or send requests from the user's browser.
    own_origin = f"http://{request.headers.get('host')}"
    if not is_loopback(request.url.hostname) or request.headers.get("origin", own_origin) != own_origin:
        return PlainTextResponse("Open Hintsight at its own address on this machine.", 400)
    if request.scope["path"].startswith(_UNUSED_ROUTES):
        return PlainTextResponse("Not found.", 404)
    response = await proceed(request)
    response.headers["Content-Security-Policy"] = _CONTENT_POLICY
    return response
