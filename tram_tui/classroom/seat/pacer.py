"""Does a thing at once, but no more often than it should."""

import asyncio
import math
import time
from collections.abc import Callable


class Pacer:
    def __init__(self, act: Callable[[], object]) -> None:
        self._act, self._acted_at = act, -math.inf
        self._later: asyncio.TimerHandle | None = None

    def ask(self, gap: float) -> None:
        """Now, or as soon as this many seconds have passed since the last time."""
        if self._later:
            self._later.cancel()
        if (wait := self._acted_at + gap - time.monotonic()) > 0:
            self._later = asyncio.get_running_loop().call_later(wait, self.ask, 0)
        else:
            self._acted_at = time.monotonic()
            self._act()
