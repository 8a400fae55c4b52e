"""The web app and the REST API as one server."""

import asyncio
import os
import socket
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib.metadata import version
from pathlib import Path
from typing import Any

import gradio as gr
import uvicorn
from fastapi import FastAPI
from fastapi_offline import FastAPIOffline
from starlette.middleware.sessions import SessionMiddleware

from hintsight import InputError, limits
from hintsight.models.names import is_loopback
from hintsight.progress import notify
from hintsight.settings import load_settings
from hintsight_ui.rest import add_rest
from hintsight_ui.service.host import Host
from hintsight_ui.web.downloads import add_downloads
from hintsight_ui.web.fence import Fence
from hintsight_ui.web.guard import Guard, cookie_secret
from hintsight_ui.web.page import build_page

_STATIC = Path(__file__).parent / "static"
_FONT = (gr.themes.LocalFont("IBM Plex Sans", (400, 700)), "sans-serif")
_SHORTEST_TOKEN = 16
_SECONDS_BETWEEN_SWEEPS = 300
_SECONDS_SIGNED_IN = 400 * 24 * 3600  # the longest that browsers keep a cookie
_NO_TELEMETRY: Any = dict.fromkeys(("tracing", "metrics", "logs", "auto_configure"), False)


def required_token(address: str) -> str | None:
    secret = load_settings().token
    token = secret.get_secret_value().strip() if secret else None
    if token is None and is_loopback(address):
        return None
    if len(token or "") < _SHORTEST_TOKEN or not (token or "").isascii():
        cause = (
            "HINTSIGHT_TOKEN is not fit for use"
            if secret
            else f"Other machines can reach {address}, so it needs a token"
        )
        raise InputError(f"{cause}. Set HINTSIGHT_TOKEN to {_SHORTEST_TOKEN} or more random letters and digits.")
    return token


def build_app(host: Host, token: str | None) -> FastAPI:
    @asynccontextmanager
    async def sweeping(_: FastAPI) -> AsyncIterator[None]:
        task = asyncio.create_task(_sweep(host))
        yield
        task.cancel()

    about: dict[str, Any] = {"title": "Hintsight", "version": version("hintsight"), "telemetry": _NO_TELEMETRY}
    app: FastAPI = FastAPIOffline(redoc_url=None, static_url="/docs-static", lifespan=sweeping, **about)
    add_rest(app, host)
    add_downloads(app, host)
    secret = cookie_secret(host.home) if token else ""
    app.add_middleware(Fence, host.incoming)
    app.add_middleware(Guard, token, secret)
    if token:
        app.add_middleware(SessionMiddleware, secret, "hintsight", _SECONDS_SIGNED_IN)
    host.home.mkdir(parents=True, exist_ok=True, mode=0o700)
    host.incoming.mkdir(exist_ok=True, mode=0o700)
    os.environ["GRADIO_TEMP_DIR"] = str(host.incoming)  # Gradio has no parameter for it
    gr.mount_gradio_app(
        app,
        build_page(host, shared=bool(token)),
        "/",
        auth_dependency=lambda request: request.scope["visitor"],
        theme=gr.themes.Default(primary_hue="indigo", neutral_hue="slate", radius_size="lg", font=_FONT),
        css_paths=_STATIC / "page.css",
        head_paths=_STATIC / "head.html",
        favicon_path=str(_STATIC / "icon.svg"),
        max_file_size=limits.UPLOAD_BYTES,
        app_kwargs={"telemetry": _NO_TELEMETRY},
        footer_links=[],
        show_error=False,
        enable_monitoring=False,
        run_history=False,
        ssr_mode=False,
        mcp_server=False,
    )
    return app


def run_server(host: Host, address: str, port: int, token: str | None) -> None:
    try:
        listener = socket.create_server((address, port), family=socket.AF_INET6 if ":" in address else socket.AF_INET)
    except OSError as error:
        raise InputError(
            f"Cannot listen on port {port} ({error.strerror}). Check --host, or choose another --port."
        ) from None
    with listener:
        # Connections inherit this. Without it, a small reply waits 40 ms for an acknowledgement.
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        host.warm_up()
        app = build_app(host, token)
        notify(f"Hintsight is at http://{f'[{address}]' if ':' in address else address}:{listener.getsockname()[1]}")
        uvicorn.Server(uvicorn.Config(app, log_level="warning", timeout_graceful_shutdown=2)).run([listener])


async def _sweep(host: Host) -> None:
    while True:
        await asyncio.to_thread(host.expire)
        await asyncio.sleep(_SECONDS_BETWEEN_SWEEPS)
