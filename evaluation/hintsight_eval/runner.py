"""Asking an exam's rows, through the same `Analyzer` that users call."""

import hashlib
import re
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime
from importlib.metadata import version
from itertools import batched
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from hintsight.analyzer import Analyzer
from hintsight.errors import InputError
from hintsight.files import replacing
from hintsight.progress import notify, progress
from hintsight_eval.runlog import Entry, Header, Run, append_lines, read_run
from hintsight_eval.suite import Exam

_ASKED_ALONE = 5
_BATCH = 128
_REMOTE_BATCH = 32


def run_exam(exam: Exam, analyzer: Analyzer, seed: int, folder: Path) -> Run:
    """A stopped run goes on from its log. Within the batch that it lost, an API's votes come from the store."""
    model, senior, auto = analyzer.load(), analyzer.team.senior, analyzer.method == "auto"
    header = header_for(
        exam,
        model=model.name,
        method=analyzer.method,
        votes=analyzer.votes,
        seed=seed,
        model_revision=model.revision,
        prompts_revision=analyzer.team.main and analyzer.team.main().prompts.revision,
        fallback=analyzer.policy.fallback,
        escalate_to=senior.name if senior and senior.name != model.name else None,
        escalate_below=analyzer.policy.escalate_below if auto else None,
        examples=analyzer.examples,
    )
    with _unfinished_log(header, analyzer.teacher and analyzer.teacher.revision(), folder) as (log, kept):
        left = sorted(set(range(header.rows)) - {entry.index for entry in kept})
        alone, size = 0 if kept else _ASKED_ALONE, _REMOTE_BATCH if analyzer.remote else _BATCH
        title = f"{exam.name}: {model.name} {analyzer.method}"
        with progress(title, header.rows, len(kept)) as advance:
            for batch in (*batched(left[:alone], 1), *batched(left[alone:], size)):
                append_lines(log, _ask(exam, analyzer, batch))
                advance(len(batch))
        return read_run(log.rename(finished_path(header, folder)))


def header_for(exam: Exam, **run: Any) -> Header:
    about: dict[str, Any] = {
        "data": exam.name,
        "data_hash": exam.data_hash,
        "rows": len(exam.rows),
        "labels": exam.labels,
    }
    return Header(hintsight_version=version("hintsight"), published=list(exam.published), **about, **run)


def finished_path(header: Header, folder: Path) -> Path:
    words = re.sub(r"[\W_]+", "-", f"{header.data[:30]} {header.model[:40]} {header.method}", flags=re.ASCII).strip("-")
    return folder / f"{datetime.now(UTC):%Y%m%d-%H%M%S-%f}-{words}.jsonl"


@contextmanager
def _unfinished_log(header: Header, examples: Any, folder: Path) -> Iterator[tuple[Path, list[Entry]]]:
    identity = hashlib.sha256(f"{header.model_dump_json()}{examples}".encode()).hexdigest()[:16]
    log = folder / "unfinished" / f"{identity}.jsonl"
    log.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
    try:
        with FileLock(log.with_suffix(".lock"), blocking=False):
            kept = [e for e in read_run(log).entries if not e.finding.provisional] if log.exists() else []
            if kept:
                notify(f"Resuming after {len(kept):,} of {header.rows:,} rows.")
            with replacing(log) as scratch:
                append_lines(scratch, [header, *kept])
            yield log, kept
    except Timeout:
        raise InputError("The same run is going on in another process. Wait for it, or stop it.") from None


def _ask(exam: Exam, analyzer: Analyzer, batch: Sequence[int]) -> list[Entry]:
    rows = [exam.rows[index] for index in batch]
    started = time.perf_counter()
    results = analyzer.analyze_many([row.as_review() for row in rows])
    timing: dict[str, Any] = {"seconds": (time.perf_counter() - started) / len(rows), "alone": len(rows) == 1}
    return [
        Entry(index=index, text=row.text, label=row.label, implicit=row.implicit, finding=result.findings[0], **timing)
        for index, row, result in zip(batch, rows, results, strict=True)
    ]
