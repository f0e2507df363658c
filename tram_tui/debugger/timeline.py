"""Keeps a run's learners in step: they start each episode together, and the first home waits."""

from dataclasses import dataclass
from typing import NamedTuple

from tram_tui.compilable import Floats, map_arrays
from tram_tui.debugger.setup import Setup
from tram_tui.learning.agent import ENDLESS
from tram_tui.learning.frame import Frame, state_values
from tram_tui.learning.learner import Learner
from tram_tui.learning.loop import History, Position, has_reached, is_over
from tram_tui.learning.settings import MOST_EPISODES

THE_END = Position(MOST_EPISODES)


class Change(NamedTuple):
    at: Position
    setup: Setup


@dataclass(frozen=True, eq=False)
class Snapshot:
    """Everything that a screen shows of a run, at one moment."""

    setup: Setup
    position: Position
    frames: tuple[Frame, ...]
    histories: tuple[History, ...]  # finished episodes only
    changed_at: tuple[int, ...]  # the episodes in which the setup was changed
    samples: dict[int, tuple[Floats, ...]]  # each learner's state values after some episodes


class Timeline:
    def __init__(self, setup: Setup) -> None:
        self.setup = setup
        self.learners = [Learner(setup.world, recipe) for recipe in setup.recipes]
        self.changes: list[Change] = []
        self.samples: dict[int, tuple[Floats, ...]] = {}

    @property
    def position(self) -> Position:
        return max(learner.position for learner in self.learners)

    @property
    def finished(self) -> int:
        """How many episodes every learner has completed."""
        return self.position.episode - (not all(is_over(each.step) for each in self.learners))

    def reached(self, goal: Position) -> bool:
        return all(has_reached(learner.step, goal) for learner in self.learners)

    def run_to(self, goal: Position) -> None:
        while not self.reached(goal):
            self.advance(goal)

    def advance(self, goal: Position = THE_END, most_steps: int = ENDLESS) -> int:
        """Moves towards the goal by about that many steps at most, and says by how many."""
        before = [learner.step.total for learner in self.learners]
        sampled = self._next_sample()
        self._advance_together(min(goal, Position(sampled)), most_steps)
        if self.finished == sampled:
            self.samples[sampled] = tuple(
                state_values(each.world, each.algorithm, each.agent) for each in self.learners
            )
        return max(each.step.total - was for each, was in zip(self.learners, before, strict=True))

    def _next_sample(self) -> int:
        """Samples thin out as episodes mount up, and are fewer in a large world."""
        states, episode = len(self.setup.world.states), self.finished + 1
        bits = 6 if states <= 2_000 else 4 if states <= 20_000 else 2
        spacing = 1 << max(0, episode.bit_length() - bits)
        return -(-episode // spacing) * spacing

    def _advance_together(self, goal: Position, most_steps: int) -> None:
        # One that is still under way sets the pace; the rest get slack to keep up with it.
        leader, *rest = sorted(self.learners, key=lambda learner: is_over(learner.step))
        started = [(learner, learner.frame()) for learner in (leader, *rest)[:-1]]
        for learner in (leader, *rest):
            allowed = most_steps if learner is leader else min(4 * most_steps, ENDLESS)
            if learner.run(goal, allowed) == allowed:
                goal = min(goal, learner.position)
        for learner, frame in started:
            if learner.position > goal:
                learner.restore(frame)
                learner.run(goal)

    def change(self, setup: Setup) -> None:
        """From here on, runs this setup with the same tables."""
        setup.check()
        for learner, recipe in zip(self.learners, setup.recipes, strict=True):
            if learner.recipe != recipe or learner.world is not setup.world:
                learner.change(setup.world, recipe)
        self.setup = setup
        self.changes.append(Change(self.position, setup))

    def snapshot(self) -> Snapshot:
        frames = tuple(learner.frame() for learner in self.learners)
        histories = tuple(
            _first(frame.finished, learner.history)
            for learner, frame in zip(self.learners, frames, strict=True)
        )
        changed_at = tuple(change.at.episode for change in self.changes)
        finished = self.finished
        samples = {episode: each for episode, each in self.samples.items() if episode <= finished}
        return Snapshot(self.setup, self.position, frames, histories, changed_at, samples)


def _first(episodes: int, history: History) -> History:
    return map_arrays(lambda array: array[:episodes], history)
