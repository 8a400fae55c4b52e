"""Named sets of taught examples. They keep their text, so that any encoder can embed them again."""

import hashlib
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

from hintsight import limits
from hintsight.errors import InputError
from hintsight.store.database import Database


class Example(NamedTuple):
    """`place` is the same for examples that are about one thing in one review."""

    id: int
    place: str
    text: str
    target: str | None
    start: int | None
    label: str


@lru_cache(maxsize=16)  # a long review is hashed once, not once for each of its targets
def review_key(text: str) -> str:
    """Letter case and spacing aside. Punctuation and emoji count, since they can turn a view."""
    return hashlib.sha256(" ".join(text.casefold().split()).encode(errors="replace")).hexdigest()[:20]


class ExampleStore(Database):
    def add(self, name: str, examples: Sequence[Example]) -> None:
        """All or none. An example replaces an earlier one for the same place. Its `id` is given here."""
        if not name.strip():
            raise InputError("An example set needs a name. Give one, such as my-shop.")
        with self.transaction() as db:
            db.executemany(
                "INSERT OR REPLACE INTO examples (name, place, text, target, start, label) VALUES (?, ?, ?, ?, ?, ?)",
                [(name, *example[1:]) for example in examples],
            )
            (size,) = db.execute("SELECT count(*) FROM examples WHERE name = ?", (name,)).fetchone()
            limits.check_limit(size, limits.EXAMPLES, "examples in a set", "Teach fewer, or start another set.")

    def sets(self) -> dict[str, int]:
        with self.transaction() as db:
            return dict(db.execute("SELECT name, count(*) FROM examples GROUP BY name ORDER BY name"))

    def revision(self, name: str) -> tuple[int, int]:
        """Changes whenever the set does, since ids are never used twice."""
        with self.transaction() as db:
            size, newest = db.execute("SELECT count(*), max(id) FROM examples WHERE name = ?", (name,)).fetchone()
        if not size:
            known = ", ".join(map(repr, self.sets())) or "none yet"
            raise InputError(f"There is no example set {name!r}. Make it with hintsight teach. The sets: {known}.")
        return size, newest

    def examples(self, name: str) -> list[Example]:
        self.revision(name)
        with self.transaction() as db:
            found = db.execute("SELECT id, place, text, target, start, label FROM examples WHERE name = ?", (name,))
            return sorted(Example(*row) for row in found)

    def remove(self, name: str, ids: Sequence[int] | None = None) -> int:
        """These examples, or the whole set. Returns how many went."""
        known = {example.id for example in self.examples(name)}
        if strays := set(ids or ()) - known:
            raise InputError(f"{name!r} has no example {min(strays)}. List the set to see its numbers.")
        with self.transaction() as db:
            return db.executemany("DELETE FROM examples WHERE id = ?", [(own,) for own in ids or known]).rowcount

    def vectors(self, name: str, encoder: str, after: int = 0) -> dict[int, bytes]:
        query = (
            "SELECT id, numbers FROM examples JOIN vectors ON example = id WHERE name = ? AND encoder = ? AND id > ?"
        )
        with self.transaction() as db:
            return dict(db.execute(query, (name, encoder, after)))

    def put_vectors(self, encoder: str, vectors: Mapping[int, bytes]) -> None:
        rows = [(encoder, numbers, example) for example, numbers in vectors.items()]
        with self.transaction() as db:  # an example may have been removed meanwhile
            db.executemany("INSERT OR REPLACE INTO vectors SELECT id, ?, ? FROM examples WHERE id = ?", rows)
