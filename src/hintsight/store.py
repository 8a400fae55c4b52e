"""The answer store: what a model has already answered, so that nothing is asked or paid for twice."""

import hashlib
import json
import sqlite3
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any

from hintsight.errors import HintsightError
from hintsight.settings import load_settings

FORMAT = 1


class AnswerStore:
    """Safe to share between threads and processes. A request is kept only as a hash."""

    def __init__(self, path: Path | None = None) -> None:
        self.path = path or load_settings().home / "store.sqlite"
        self._lock = threading.Lock()

    def get(self, request: Any) -> Any:
        with self._guarded():
            found = self._db.execute("SELECT answer FROM answers WHERE request = ?", (_key(request),)).fetchone()
        return json.loads(found[0]) if found else None

    def put(self, request: Any, answer: Any) -> None:
        with self._guarded():
            self._db.execute("INSERT OR REPLACE INTO answers VALUES (?, ?)", (_key(request), json.dumps(answer)))

    @cached_property
    def _db(self) -> sqlite3.Connection:
        """Opened on first use, so that a run with a local model needs no writable home."""
        self.path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
        db = sqlite3.connect(self.path, timeout=60, isolation_level=None, check_same_thread=False)
        if db.execute("PRAGMA user_version").fetchone()[0] > FORMAT:
            raise HintsightError(f"{self.path} was written by a newer Hintsight. Upgrade Hintsight to use it.")
        db.execute("PRAGMA journal_mode = WAL")
        db.execute("PRAGMA synchronous = NORMAL")
        db.execute("CREATE TABLE IF NOT EXISTS answers (request TEXT PRIMARY KEY, answer TEXT NOT NULL)")
        db.execute(f"PRAGMA user_version = {FORMAT}")
        return db

    @contextmanager
    def _guarded(self) -> Iterator[None]:
        try:
            with self._lock:
                yield
        except sqlite3.Error as error:
            fix = "Check the disk; if the file is damaged, move it away."
            raise HintsightError(f"Cannot use the store {self.path} ({error}). {fix}") from None


def _key(request: Any) -> str:
    return hashlib.sha256(json.dumps(request, sort_keys=True).encode()).hexdigest()
