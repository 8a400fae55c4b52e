"""The chat's conversations. What a turn holds is the chat's own business: here it is JSON."""

import time
from collections.abc import Sequence

from hintsight.store.database import Database


class ConversationStore(Database):
    def add(self, conversation: str, title: str, turns: Sequence[str]) -> None:
        """A conversation keeps the title that it first had."""
        with self.transaction() as db:
            db.execute(
                "INSERT INTO conversations VALUES (?, ?, ?) ON CONFLICT (id) DO UPDATE SET changed = excluded.changed",
                (conversation, title, time.time()),
            )
            db.executemany("INSERT INTO turns VALUES (NULL, ?, ?)", [(conversation, turn) for turn in turns])

    def titles(self) -> dict[str, str]:
        """The latest first."""
        with self.transaction() as db:
            return dict(db.execute("SELECT id, title FROM conversations ORDER BY changed DESC"))

    def turns(self, conversation: str) -> list[str]:
        with self.transaction() as db:
            found = db.execute("SELECT turn FROM turns WHERE conversation = ? ORDER BY id", (conversation,))
            return [turn for (turn,) in found]

    def remove(self, conversation: str) -> None:
        with self.transaction() as db:
            db.execute("DELETE FROM conversations WHERE id = ?", (conversation,))
            db.commit()
            db.execute("PRAGMA wal_checkpoint(TRUNCATE)")  # or the text would linger in the journal
