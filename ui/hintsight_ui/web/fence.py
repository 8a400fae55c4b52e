"""Keeping Gradio to what the page needs.

Left alone, it serves any cached file to anyone, fetches a URL that is passed off as an upload, and gives a page's
events to whoever knows its session's name.
"""

import json
import re
from pathlib import Path
from typing import Any

from cachetools import LRUCache
from starlette.requests import Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from hintsight_ui.web.guard import refusal

_ROUTES = re.compile(
    r"/(|config/?|theme\.css|favicon\.ico|manifest\.json|(assets|static|svelte)/.*|docs|openapi\.json|(v1|download)/.*"
    r"|docs-static/.*|gradio_api/(queue/(join|data)|heartbeat/(?P<session>[^/]+)|upload|upload_progress|info|app_id))"
)
_SESSIONS_KEPT = 100_000


class Fence:
    """It must stand inside the guard."""

    def __init__(self, app: ASGIApp, incoming: Path) -> None:
        self._app, self._incoming = app, incoming.resolve()
        self._owners: LRUCache[int, str] = LRUCache(_SESSIONS_KEPT)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        request, route = Request(scope, receive), _ROUTES.fullmatch(scope["path"])
        if not route:
            return await refusal(404, "There is no such route. /docs lists them.")(scope, receive, send)
        session = route["session"] or request.query_params.get("session_hash")
        if scope["path"].endswith("/queue/join"):
            body = await request.body()
            try:
                session = json.loads(body, object_hook=self._no_foreign_file)["session_hash"]
            except ValueError, LookupError, TypeError, OSError, RecursionError:
                return await refusal(400, "That is no event of the page.")(scope, receive, send)
            receive = _replaying(body, receive)
        visitor = scope.get("visitor", "")
        if session and self._owners.setdefault(hash(str(session)), visitor) != visitor:
            return await refusal(403, "That page is someone else's. Load it afresh.")(scope, receive, send)
        return await self._app(scope, receive, send)

    def _no_foreign_file(self, fields: dict[str, Any]) -> dict[str, Any]:
        path = fields.get("path")
        if path is not None and not (Path(path).is_absolute() and Path(path).resolve().is_relative_to(self._incoming)):
            raise ValueError
        return fields


def _replaying(body: bytes, receive: Receive) -> Receive:
    unread = [body]

    async def replay() -> Message:
        return {"type": "http.request", "body": unread.pop()} if unread else await receive()

    return replay
