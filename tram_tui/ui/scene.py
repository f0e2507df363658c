"""Everything that a frame of the screen is drawn from."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from tram_tui.compilable import Flags, Floats
from tram_tui.learning.agent import NONE
from tram_tui.learning.learner import Frame
from tram_tui.learning.loop import History
from tram_tui.ui.player import Report
from tram_tui.worlds.world import World


@dataclass(frozen=True)
class View:
    """How the user is looking at the run. None of it changes the run."""

    focus: int = 0
    single: bool = False
    inspected: int | None = None  # a state; None follows the agent
    welcome: bool = True


@dataclass(frozen=True, eq=False)
class Subject:
    """One learner, as its pane and its table see it."""

    index: int
    name: str
    frame: Frame
    history: History
    view: View

    @property
    def world(self) -> World:
        return self.frame.world

    @property
    def focused(self) -> bool:
        return self.view.focus == self.index

    @property
    def attention(self) -> int:
        """The state that the table is about: the inspected one, or the one just acted in."""
        step = self.frame.step
        if self.view.inspected is not None:
            return self.view.inspected
        return step.next_state if step.state == NONE else step.state

    @property
    def followed(self) -> int:
        """The state that a scrolling picture keeps in sight."""
        return self.frame.step.next_state if self.view.inspected is None else self.view.inspected

    @cached_property
    def values(self) -> Floats:
        return self.world.best_by_state(self.frame.agent.q)

    @cached_property
    def visited(self) -> Flags:
        return self.world.best_by_state(self.frame.agent.visits) > 0

    @cached_property
    def decimals(self) -> int:
        """Tables of small numbers need more places."""
        rewards = self.world.reward_range
        return 3 if max(map(abs, rewards)) <= 1 and rewards[1] > 0 else 2

    @cached_property
    def on_route(self) -> dict[int, int]:
        """The pair that the drawn route takes in each of its states."""
        pairs = self.frame.route.pairs if self.frame.step.settled else ()
        return dict(zip(self.world.pair_state[list(pairs)].tolist(), pairs, strict=True))

    @cached_property
    def _value_range(self) -> tuple[float, float]:
        seen = self.values[self.visited & np.isfinite(self.values)]
        return (float(seen.min()), float(seen.max())) if len(seen) else (0.0, 0.0)

    def heat(self, state: int) -> float:
        """A state's value, from 0 for the lowest to 1 for the highest."""
        low, high = self._value_range
        return min(1.0, max(0.0, (self.values.item(state) - low) / (high - low or 1.0)))

    def best_pairs(self, state: int) -> list[int]:
        pairs = self.world.pairs(state)
        scores = self.frame.agent.q[pairs.start : pairs.stop].tolist()
        best = max(scores, default=0.0)
        return [pair for pair, score in zip(pairs, scores, strict=True) if score == best]


@dataclass(frozen=True, eq=False)
class Scene:
    report: Report
    view: View

    @property
    def world(self) -> World:
        return self.report.snapshot.setup.world

    @cached_property
    def subjects(self) -> tuple[Subject, ...]:
        snapshot = self.report.snapshot
        learners = zip(snapshot.setup.names, snapshot.frames, snapshot.histories, strict=True)
        return tuple(Subject(index, *learner, self.view) for index, learner in enumerate(learners))

    @property
    def focused(self) -> Subject:
        return self.subjects[self.view.focus]
