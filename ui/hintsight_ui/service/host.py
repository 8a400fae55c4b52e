"""One running server: its visitors, its queue and its jobs."""

import threading
from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any
from weakref import WeakValueDictionary

from cachetools import TTLCache

from hintsight import HintsightError, InputError
from hintsight.settings import load_settings
from hintsight_ui.service.batcher import Batcher
from hintsight_ui.service.jobs import Job
from hintsight_ui.service.offer import Offer
from hintsight_ui.service.priority import Priority
from hintsight_ui.service.uploads import SECONDS_KEPT, remove_older
from hintsight_ui.service.visitor import Visitor

# Whoever runs the server: its one user on loopback. The command line sees the same examples and runs.
OWNER = "owner"
_VISITORS_IN_MEMORY = 128
_JOBS_OF_A_KIND = 2
_SECONDS_UNCLAIMED = 600


class Host:
    def __init__(self, offer: Offer) -> None:
        self.offer, self.home, self.priority = offer, load_settings().home, Priority()
        self.batcher = Batcher(self.priority)
        self.owner = Visitor(offer, self.home)
        # REST callers are not the page's user, whose typed key is not theirs to spend.
        self.caller = Visitor(offer, self.home)
        # A visitor stays in memory while recent, and for as long as a job of theirs runs.
        self._visitors: WeakValueDictionary[str, Visitor] = WeakValueDictionary()
        self._recent: TTLCache[str, Visitor] = TTLCache(_VISITORS_IN_MEMORY, SECONDS_KEPT)
        self._slots: dict[str, threading.Semaphore] = defaultdict(lambda: threading.Semaphore(_JOBS_OF_A_KIND))
        self._lock = threading.Lock()

    @property
    def incoming(self) -> Path:
        """Where an upload lies until it is claimed for its visitor."""
        return self.home.absolute() / "incoming"

    def warm_up(self) -> None:
        """A download or a conversion would otherwise hold up the first answer, unseen."""
        analyzer = self.offer.analyzer(self.offer.default)
        analyzer.load()
        if not analyzer.remote:
            analyzer.analyze("The tea was fine.")
        elif analyzer.discover:
            analyzer.team.encoder()

        def load_the_rest() -> None:
            analyzer.load_helpers()
            with suppress(HintsightError):  # whoever needs it is told
                analyzer.team.embedder()

        threading.Thread(target=load_the_rest, daemon=True).start()

    def visitor(self, name: str | None) -> Visitor:
        if not name:
            raise InputError("This belongs to a visitor of the page. Open the page, with cookies allowed.")
        if name == OWNER:
            return self.owner
        with self._lock:
            visitor = self._visitors[name] = self._recent[name] = self._visitors.get(name) or self._welcome(name)
            return visitor

    def start(self, visitor: Visitor, kind: str, work: Callable[[], Any], remote: Sequence[str]) -> None:
        with self._lock:
            if kind in visitor.jobs and visitor.jobs[kind].running:
                raise InputError("One of these is still running. Wait for it, or cancel it.")
            visitor.jobs[kind] = Job(work, remote, self.priority, self._slots[kind])

    def expire(self) -> None:
        with self._lock:
            self._recent.expire()
            visitors = [self.owner, *self._visitors.values()]
        for home in {self.home, *self.home.glob("visitors/*")} - {own.home for own in visitors if own.busy}:
            remove_older(home / "uploads", SECONDS_KEPT)
            if home != self.home:  # the owner's may be the command line's, which resumes from them
                remove_older(home / "runs" / "unfinished", SECONDS_KEPT)
        remove_older(self.incoming, _SECONDS_UNCLAIMED)
        for visitor in visitors:
            visitor.forget_expired_file()

    def _welcome(self, name: str) -> Visitor:
        """A new visitor starts with a copy of the operator's example set."""
        visitor, taught = Visitor(self.offer, self.home / "visitors" / name), self.offer.default.examples
        if taught and not visitor.home.exists() and taught in self.owner.examples.sets():
            visitor.examples.add(taught, self.owner.examples.examples(taught))
        return visitor
