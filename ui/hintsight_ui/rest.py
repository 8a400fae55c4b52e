"""The REST API."""

import asyncio
from collections.abc import Sequence
from dataclasses import replace
from importlib.metadata import version
from typing import Any

from fastapi import APIRouter, Depends, FastAPI, HTTPException, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from fastapi.security import HTTPBearer
from pydantic import BaseModel, ConfigDict, Field, StrictInt

from hintsight import HintsightError, InputError, LimitError, limits
from hintsight.findings import Result, Target
from hintsight.reviews import Review, check_review, check_reviews
from hintsight_ui.service.batcher import BusyError
from hintsight_ui.service.host import Host

REVIEWS_IN_A_BATCH = 1000
TARGETS_IN_A_BATCH = 5000
_CLIENT_LEFT = 499


class Problem(BaseModel):
    detail: str = Field(description="The cause and the fix.")


class Options(BaseModel):
    model_config = ConfigDict(extra="forbid")

    model: str | None = Field(None, description="One of the models that /v1/health lists.")
    method: str | None = Field(None, description="As on the command line. Without it: the server's.")
    votes: StrictInt | None = None


class OneReview(BaseModel):
    model_config = ConfigDict(extra="forbid")

    text: str
    targets: list[str | Target] | None = Field(None, description="Without any, the review's own targets are found.")


class Question(Options, OneReview):
    model_config = ConfigDict(json_schema_extra={"examples": [{"text": "The lid leaks.", "targets": ["lid"]}]})


class Batch(Options):
    model_config = ConfigDict(json_schema_extra={"examples": [{"reviews": ["Love it.", {"text": "The lid leaks."}]}]})

    reviews: list[str | OneReview] = Field(min_length=1)
    targets: list[str | Target] | None = Field(None, description="For every review that has none of its own.")


class Results(BaseModel):
    results: list[Result]


class Health(BaseModel):
    status: str = "ok"
    version: str
    models: list[str]
    queued: int = Field(description="Requests that are waiting or being answered.")


def add_rest(app: FastAPI, host: Host) -> None:
    causes = {413: "Past a limit", 422: "Bad input", 429: "The queue is full", 503: "A model cannot be loaded"}
    problems: Any = {status: {"model": Problem, "description": cause} for status, cause in causes.items()}
    # The guard checks the token. This only gives the docs page a box for it.
    router = APIRouter(prefix="/v1", dependencies=[Depends(HTTPBearer(auto_error=False))])
    release = version("hintsight")

    @router.post("/analyze", responses=problems)
    async def analyze(question: Question, request: Request) -> Result:
        """Judge one review."""
        return (await _answer(host, request, question, [check_review(question.text, question.targets)]))[0]

    @router.post("/analyze/batch", responses=problems)
    async def analyze_batch(batch: Batch, request: Request) -> Results:
        """Judge many reviews. The results keep their order."""
        limits.check_limit(len(batch.reviews), REVIEWS_IN_A_BATCH, "reviews in a batch", "Send several batches.")
        targets = sum(len(getattr(own, "targets", None) or batch.targets or ()) for own in batch.reviews)
        limits.check_limit(targets, TARGETS_IN_A_BATCH, "targets in a batch", "Send several batches.")
        given = [own if isinstance(own, str) else dict(own) for own in batch.reviews]
        reviews = await asyncio.to_thread(check_reviews, given, batch.targets)
        return Results(results=await _answer(host, request, batch, reviews))

    @router.get("/health")
    async def health() -> Health:
        """Whether the server is up, and what it offers."""
        return Health(version=release, models=list(host.offer.models), queued=len(host.batcher))

    app.include_router(router)
    for kind in (HintsightError, OSError):
        app.add_exception_handler(kind, _refusal)
    app.add_exception_handler(RequestValidationError, _wrong_shape)


async def _answer(host: Host, request: Request, options: Options, reviews: Sequence[Review]) -> list[Result]:
    choice = host.offer.default
    if options.model not in (None, choice.model):
        # The operator's examples go only to the model that was named with them.
        model = options.model or ""
        method = choice.method if choice.method in host.offer.methods(model) else "thor"
        choice = replace(choice, model=model, method=method, send_examples=False)
    choice = replace(choice, **options.model_dump(include={"method", "votes"}, exclude_none=True))
    analyzer = await asyncio.to_thread(host.caller.analyzer, choice)
    answer = asyncio.wrap_future(host.batcher.submit(analyzer, reviews))
    try:
        while not (await asyncio.wait([answer], timeout=1))[0]:
            if await request.is_disconnected():
                raise HTTPException(_CLIENT_LEFT)
        return answer.result()
    finally:
        answer.cancel()


def _refusal(_: Request, error: Exception) -> JSONResponse:
    if isinstance(error, InputError):
        return _problem(413 if isinstance(error, LimitError) else 422, str(error))
    status, seconds = (429, 5) if isinstance(error, BusyError) else (503, 60)
    return _problem(status, str(error), {"Retry-After": str(seconds)})


def _wrong_shape(_: Request, error: Any) -> JSONResponse:
    """FastAPI's own reply repeats the input, however large."""
    first = error.errors()[0]
    place = ".".join(map(str, first["loc"]))[:200]
    return _problem(422, f"{place}: {first['msg']}. Send JSON, as application/json, in the shape that /docs shows.")


def _problem(status: int, detail: str, headers: dict[str, str] | None = None) -> JSONResponse:
    return JSONResponse({"detail": detail.encode(errors="replace").decode()}, status, headers)
