"""The SQLite file and its tables."""

import sqlite3
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path

from tenacity import retry, retry_if_exception_message, stop_after_delay, wait_random

from hintsight.errors import HintsightError
from hintsight.settings import load_settings

# Each format only added tables, so creating what is missing is the whole migration.
FORMAT = 3
_TABLES = """
CREATE TABLE IF NOT EXISTS answers (request TEXT PRIMARY KEY, answer TEXT NOT NULL);
CREATE TABLE IF NOT EXISTS results (request TEXT PRIMARY KEY, answer TEXT NOT NULL);
CREATE TABLE IF NOT EXISTS examples (
    id INTEGER PRIMARY KEY AUTOINCREMENT, name TEXT NOT NULL, place TEXT NOT NULL,
    text TEXT NOT NULL, target TEXT, start INTEGER, label TEXT NOT NULL, UNIQUE (name, place));
CREATE TABLE IF NOT EXISTS vectors (
    example INTEGER NOT NULL REFERENCES examples ON DELETE CASCADE, encoder TEXT NOT NULL, numbers BLOB NOT NULL,
    PRIMARY KEY (example, encoder));
CREATE TABLE IF NOT EXISTS conversations (id TEXT PRIMARY KEY, title TEXT NOT NULL, changed REAL NOT NULL);
CREATE TABLE IF NOT EXISTS turns (
    id INTEGER PRIMARY KEY, conversation TEXT NOT NULL REFERENCES conversations ON DELETE CASCADE, turn TEXT NOT NULL);
CREATE INDEX IF NOT EXISTS turns_by_conversation ON turns (conversation);
"""


class Database:
    """Safe to share between threads and processes."""

    def __init__(self, path: Path | None = None) -> None:
        self.path = path or load_settings().home / "store.sqlite"
        self._lock = threading.Lock()

    @contextmanager
    def transaction(self) -> Iterator[sqlite3.Connection]:
        try:
            with self._lock, self._db as db:
                yield db
        except sqlite3.Error as error:
            fix = "Check the disk; if the file is damaged, move it away."
            raise HintsightError(f"Cannot use the store {self.path} ({error}). {fix}") from None

    @cached_property
    def _db(self) -> sqlite3.Connection:
        """Opened on first use, so that a run with a local model needs no writable home."""
        self.path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
        db = sqlite3.connect(self.path, timeout=60, check_same_thread=False)
        found = db.execute("PRAGMA user_version").fetchone()[0]
        if found > FORMAT:
            raise HintsightError(f"{self.path} was written by a newer Hintsight. Upgrade Hintsight to use it.")
        _use_write_ahead_log(db)
        for setting in ("synchronous = NORMAL", "foreign_keys = ON", "secure_delete = ON"):
            db.execute(f"PRAGMA {setting}")
        if found < FORMAT:
            db.executescript(f"{_TABLES} PRAGMA user_version = {FORMAT};")
        return db


# SQLite does not wait for this one, so two processes that make the same store would collide.
@retry(
    retry=retry_if_exception_message("database is locked"),
    wait=wait_random(0, 0.05),
    stop=stop_after_delay(60),
    reraise=True,
)
def _use_write_ahead_log(db: sqlite3.Connection) -> None:
    db.execute("PRAGMA journal_mode = WAL")
