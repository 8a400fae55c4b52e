"""A list that lives in a temporary file, so that a long file's rows need no memory."""

import json
import tempfile
import threading
import weakref
from collections.abc import Callable, Iterable, Iterator
from datetime import date, datetime, time, timedelta
from itertools import islice
from typing import Any

# No file's own keys can clash with this one, since JSON and spreadsheets do not keep half a character.
_KIND = "\udc00"
_TIMES: dict[str, Any] = {"datetime": datetime, "date": date, "time": time}
_BYTES_AT_ONCE = 1 << 16


class Spool[Item]:
    """Items are tuples of JSON values, dates and times. `rebuild` makes one again from its parts."""

    def __init__(self, items: Iterable[Any], rebuild: Callable[..., Item]) -> None:
        self._file = tempfile.TemporaryFile()  # noqa: SIM115
        weakref.finalize(self, self._file.close)
        self._rebuild, self._count, self._lock = rebuild, 0, threading.Lock()
        encode = json.JSONEncoder(default=_encoded).encode
        for item in items:
            self._file.write(encode(item).encode() + b"\n")
            self._count += 1

    def __len__(self) -> int:
        return self._count

    def spread(self, most: int) -> list[Item]:
        """At most this many items, at even steps through all of them."""
        return list(islice(self, 0, None, max(-(-self._count // most), 1)))

    def __iter__(self) -> Iterator[Item]:
        position, decode = 0, json.JSONDecoder(object_hook=_decoded).decode
        while True:
            with self._lock:
                self._file.seek(position)
                lines, position = self._file.readlines(_BYTES_AT_ONCE), self._file.tell()
            if not lines:
                return
            yield from (self._rebuild(*decode(line.decode())) for line in lines)


def _encoded(value: Any) -> Any:
    if isinstance(value, timedelta):
        return {_KIND: "duration", "value": value.total_seconds()}
    kind = next((name for name, own in _TIMES.items() if isinstance(value, own)), None)
    return {_KIND: kind, "value": value.isoformat()} if kind else str(value)


def _decoded(fields: dict[str, Any]) -> Any:
    if _KIND not in fields:
        return fields
    kind, value = fields[_KIND], fields["value"]
    return timedelta(seconds=value) if kind == "duration" else _TIMES[kind].fromisoformat(value)
