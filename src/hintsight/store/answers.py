"""What has already been answered, so that nothing is asked or paid for twice. A request is kept only as a hash."""

import hashlib
import json
from collections.abc import Iterable
from typing import Any

from hintsight.store.database import Database


class AnswerStore(Database):
    """An API model's replies."""

    table = "answers"

    def get(self, request: Any) -> Any:
        with self.transaction() as db:
            found = db.execute(f"SELECT answer FROM {self.table} WHERE request = ?", (_key(request),)).fetchone()
        return json.loads(found[0]) if found else None

    def put(self, request: Any, answer: Any) -> None:
        self.put_many([(request, answer)])

    def put_many(self, pairs: Iterable[tuple[Any, Any]]) -> None:
        rows = [(_key(request), json.dumps(answer)) for request, answer in pairs]
        with self.transaction() as db:
            db.executemany(f"INSERT OR REPLACE INTO {self.table} VALUES (?, ?)", rows)

    def count(self) -> int:
        with self.transaction() as db:
            return int(db.execute(f"SELECT count(*) FROM {self.table}").fetchone()[0])

    def clear(self) -> None:
        with self.transaction() as db:
            db.execute(f"DELETE FROM {self.table}")
            db.commit()
            db.execute("VACUUM")
            db.execute("PRAGMA wal_checkpoint(TRUNCATE)")


class ResultStore(AnswerStore):
    """The findings for a file's rows."""

    table = "results"


def _key(request: Any) -> str:
    return hashlib.sha256(json.dumps(request, sort_keys=True).encode()).hexdigest()
