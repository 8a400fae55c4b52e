"""Who may come in: anyone on this machine or, where there is a token, whoever gives it."""

import hmac
import secrets
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

from starlette.datastructures import MutableHeaders
from starlette.middleware.body_limit import RequestBodyLimitMiddleware
from starlette.requests import Request
from starlette.responses import HTMLResponse, JSONResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from hintsight import limits
from hintsight.files import replacing
from hintsight.models.names import is_loopback
from hintsight_ui.service.host import OWNER
from hintsight_ui.web.html import render

_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'self' data: blob:; script-src 'self' 'unsafe-inline' blob:; style-src 'self' 'unsafe-inline'; "
        "form-action 'self'; base-uri 'self'; frame-ancestors 'none'"
    ),
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
}
_REQUEST_BYTES = 8_000_000
# An upload comes wrapped in a form.
_BYTES_BY_PATH = {"/gradio_api/upload": limits.UPLOAD_BYTES + 10_000, "/login": 10_000}


def cookie_secret(home: Path) -> str:
    """Kept, so that a browser is still known after a restart."""
    path = home / "cookie-secret-v1"
    if not path.exists():
        home.mkdir(parents=True, exist_ok=True, mode=0o700)
        with replacing(path) as scratch:
            scratch.touch(0o600)
            scratch.write_text(secrets.token_hex(32), encoding="ascii")
    return path.read_text(encoding="ascii")


def refusal(status: int, cause: str) -> Response:
    return JSONResponse({"detail": cause}, status, {"WWW-Authenticate": "Bearer"} if status == 401 else None)


class Guard:
    """Names the visitor in the scope. With a `token`, it must stand inside a session middleware."""

    def __init__(self, app: ASGIApp, token: str | None = None, secret: str = "") -> None:
        self._app, self._token = app, token
        # What a browser's cookie holds in the token's place. A new token signs everyone out, and loses nothing.
        self._pass = hmac.new(secret.encode(), (token or "").encode(), "sha256").hexdigest()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await (self._app(scope, receive, send) if scope["type"] == "lifespan" else _close(send))

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        request, most = Request(scope), _BYTES_BY_PATH.get(scope["path"], _REQUEST_BYTES)
        handler = self._refuse_strangers(request) or self._admit(request) or _refuse_size(request, most) or self._app
        if not isinstance(handler, Response):  # a body need not state its size
            handler = RequestBodyLimitMiddleware(handler, most)
        return await handler(scope, receive, send_with_headers)

    def _refuse_strangers(self, request: Request) -> Response | None:
        """Another site can point its own name at this machine, or send requests from the user's browser."""
        host = request.headers.get("host", "")
        try:
            own_name = self._token or is_loopback(urlsplit(f"//{host}").hostname)
            if own_name and urlsplit(request.headers.get("origin", f"//{host}")).netloc == host:
                return None
        except ValueError:
            pass
        return refusal(400, "This came by another name, or from another site. Open Hintsight at its own address.")

    def _admit(self, request: Request) -> ASGIApp | None:
        if not self._token:
            request.scope["visitor"] = OWNER
            return None
        path, (scheme, _, given) = request.scope["path"], request.headers.get("authorization", "").partition(" ")
        if (request.method, path) == ("POST", "/login"):
            return self._sign_in
        if not ((scheme.lower() == "bearer" and self._is_token(given)) or request.session.get("pass") == self._pass):
            if request.method == "GET" and "text/html" in request.headers.get("accept", ""):
                return HTMLResponse(render("login", wrong=False), 401)
            return refusal(401, "This server needs its token. Send it as the header Authorization: Bearer TOKEN.")
        if path == "/":
            request.session.setdefault("visitor", secrets.token_hex(16))
        request.scope["visitor"] = request.session.get("visitor")
        return None

    async def _sign_in(self, scope: Scope, receive: Receive, send: Send) -> None:
        request = Request(scope, receive)
        response: Response = HTMLResponse(render("login", wrong=True), 401)
        if self._is_token(parse_qs((await request.body()).decode(errors="replace")).get("token", [""])[0]):
            request.session["pass"], response = self._pass, RedirectResponse("/", 303)
        await response(scope, receive, send)

    def _is_token(self, given: str) -> bool:
        return hmac.compare_digest(given.strip().encode(), (self._token or "").encode())


def _refuse_size(request: Request, most: int) -> Response | None:
    size = request.headers.get("content-length", "")
    if size.isdecimal() and int(size) > most:
        return refusal(
            413, f"The limit is {most:,} bytes in this request, and it has {int(size):,}. Send less at once."
        )
    return None


async def _close(send: Send) -> None:
    await send({"type": "websocket.close"})
