"""A visitor's own files, each made when it is asked for, so that it has their latest corrections."""

import secrets
from collections.abc import Callable
from pathlib import Path

from fastapi import APIRouter, FastAPI, Request, Response
from fastapi.responses import FileResponse
from starlette.background import BackgroundTask

from hintsight import InputError
from hintsight.bulk.analysed import AnalysedTable
from hintsight.corpora.taught import exported
from hintsight_ui.service.host import Host

_PRIVATE = {"Cache-Control": "no-store"}


def add_downloads(app: FastAPI, host: Host) -> None:
    router = APIRouter(prefix="/download", include_in_schema=False)

    def written(request: Request, name: str, write: Callable[[AnalysedTable, Path], None]) -> Response:
        if not (file := host.visitor(request.scope["visitor"]).file):
            raise InputError("There is no analysed file, or it has expired. Upload it again under Files.")
        write(file.table, path := file.upload.folder / f"{secrets.token_hex(8)}-{name}")
        shown = f"{Path(file.upload.name).stem}-{name}"
        return FileResponse(path, headers=_PRIVATE, filename=shown, background=BackgroundTask(path.unlink))

    @router.get("/findings.xlsx")
    def workbook(request: Request) -> Response:
        return written(request, "findings.xlsx", AnalysedTable.write_findings)

    @router.get("/report.html")
    def report(request: Request) -> Response:
        return written(request, "report.html", AnalysedTable.write_report)

    @router.get("/examples.jsonl")
    def examples(request: Request, name: str) -> Response:
        content = exported(host.visitor(request.scope["visitor"]).examples.examples(name))
        return Response(content, headers=_PRIVATE | {"Content-Disposition": "attachment"}, media_type="text/plain")

    app.include_router(router)
