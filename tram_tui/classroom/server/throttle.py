"""Slows guessing down. It only ever delays, so no one can be locked out by a neighbour."""

import time
from collections import Counter, deque
from collections.abc import Callable

_MEMORY_SECONDS = 60.0
_FREE_FOR_A_NAME, _FREE_FOR_AN_ADDRESS, _FREE_FOR_ALL = 3, 30, 120
_CROWD_WAIT, _LONGEST_WAIT = 1.0, 4.0


class Throttle:
    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self._clock = clock
        self._failures: deque[tuple[float, str, str]] = deque()
        self._counts: Counter[tuple[str, ...]] = Counter()

    def wait(self, address: str, name: str) -> float:
        """Seconds before a code is looked at. Right ones wait too, or silence would mean wrong."""
        self._forget()
        crowded = (
            self._counts[address,] >= _FREE_FOR_AN_ADDRESS or len(self._failures) >= _FREE_FOR_ALL
        )
        own = self._counts[address, name] - _FREE_FOR_A_NAME + 1
        return max(min(own / 2, _LONGEST_WAIT), _CROWD_WAIT * crowded)

    def fail(self, address: str, name: str) -> None:
        self._failures.append((self._clock(), address, name))
        self._counts.update([(address,), (address, name)])

    def _forget(self) -> None:
        while self._failures and self._failures[0][0] < self._clock() - _MEMORY_SECONDS:
            _, address, name = self._failures.popleft()
            for key in (address,), (address, name):
                self._counts[key] -= 1
                if not self._counts[key]:
                    del self._counts[key]
