"""Value iteration or policy evaluation, a sweep at a time, and able to step back."""

import numpy as np

from tram_tui.compilable import Floats
from tram_tui.exact.sweeps import Solution, sweep
from tram_tui.worlds.world import World

MOST_SWEEPS = 100_000
_KEPT = 64


class Planning:
    def __init__(self, world: World, gamma: float, policy: Floats | None) -> None:
        self.world, self.gamma, self.policy = world, gamma, policy
        self.count = 0
        self.now = Solution(np.zeros(len(world.states)), np.zeros(world.pair_count))
        self.earlier = self.now.v
        self._kept = {0: self.now.v}
        self._spacing = 1

    @property
    def change(self) -> float:
        """The most that any value moved in the last sweep."""
        return float(np.abs(self.now.v - self.earlier).max())

    @property
    def converged(self) -> bool:
        return self.count > 0 and self.change <= 1e-12 * float(np.abs(self.now.v).max())

    def go_to(self, count: int) -> None:
        if count < self.count:
            self.count = max(kept for kept in self._kept if kept < max(count, 1))
            self.earlier = self._kept[self.count]
            self.now = Solution(self.earlier, np.zeros(self.world.pair_count))
        while self.count < count:
            self.earlier, self.count = self.now.v, self.count + 1
            self.now = sweep(self.world, self.earlier, self.gamma, self.policy)
            if self.count % self._spacing == 0:
                self._kept[self.count] = self.now.v
            if len(self._kept) > _KEPT:
                self._spacing *= 2
                self._kept = {at: v for at, v in self._kept.items() if at % self._spacing == 0}
