"""What keeps requests from being sent: a server that seems down, and a spending cap."""

import math
import threading
import time

from hintsight.errors import InputError

# The pause is at least this many times what the failed requests took, so that a hanging server costs little.
_PAUSE_PER_SECOND_LOST = 5


class Breaker:
    """Failures add up until they reach 1. Then nothing is sent for a while, and after that one request tries."""

    def __init__(self, pause: float) -> None:
        self._pause = pause
        self._lock = threading.Lock()
        self._doom, self._until, self._error = 0.0, 0.0, ""

    def refusal(self) -> str | None:
        with self._lock:
            return self._error if self._doom >= 1 else None

    def may_try_again(self) -> bool:
        """True for one caller each time that a pause has ended."""
        with self._lock:
            if self._doom < 1 or time.monotonic() < self._until:
                return False
            self._until = time.monotonic() + self._pause
            return True

    def record(self, doom: float, error: str | None, seconds: float = 0) -> None:
        with self._lock:
            self._doom = self._doom + doom if doom else 0
            self._error = error or ""
            self._until = max(self._until, time.monotonic() + max(self._pause, seconds * _PAUSE_PER_SECOND_LOST))


class CapReachedError(Exception):
    pass


class Budget:
    """A request first sets aside the most that it could cost, so the cap holds with many in flight."""

    def __init__(self, cap: float) -> None:
        if not (math.isfinite(cap) and cap >= 0):
            raise InputError("The spending cap must be an amount in US dollars, such as 0.50.")
        self.cap, self._spent, self._lock = cap, 0.0, threading.Lock()

    def reserve(self, most: float) -> None:
        with self._lock:
            if self._spent + most > self.cap:
                raise CapReachedError(f"The spending cap of US${self.cap:g} is reached. Raise --max-cost.")
            self._spent += most

    def settle(self, reserved: float, cost: float | None) -> None:
        with self._lock:
            self._spent -= 0 if cost is None else reserved - cost
