"""The chat's conversations. What a turn holds is the chat's own business: here it is JSON."""

import time

from hintsight.store.database import Database


class ConversationStore(Database):
    def start(self, conversation: str, title: str) -> None:
        with self.transaction() as db:
            db.execute("INSERT OR IGNORE INTO conversations VALUES (?, ?, ?)", (conversation, title, time.time()))

    def add(self, conversation: str, turn: str) -> None:
        """An answer that ends after its conversation was deleted is dropped."""
        with self.transaction() as db:
            if db.execute("UPDATE conversations SET changed = ? WHERE id = ?", (time.time(), conversation)).rowcount:
                db.execute("INSERT INTO turns VALUES (NULL, ?, ?)", (conversation, turn))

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
