"""Keeps a run's learners in step: they start each episode together, and the first home waits."""

from dataclasses import dataclass
from typing import NamedTuple

from tram_tui.compilable import map_arrays
from tram_tui.debugger.setup import Setup
from tram_tui.learning.learner import Frame, Learner
from tram_tui.learning.loop import ENDLESS, History, Position, has_reached, is_over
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


class Timeline:
    def __init__(self, setup: Setup) -> None:
        self.setup = setup
        self.learners = [Learner(setup.world, recipe) for recipe in setup.recipes]
        self.changes: list[Change] = []

    @property
    def position(self) -> Position:
        return max(learner.position for learner in self.learners)

    @property
    def finished(self) -> int:
        """How many episodes every learner has completed."""
        return self.position.episode - (not all(is_over(each.step) for each in self.learners))

    def reached(self, goal: Position) -> bool:
        return all(has_reached(learner.step, goal) for learner in self.learners)

    def advance(self, goal: Position = THE_END, most_steps: int = ENDLESS) -> None:
        """Moves towards the goal, by about that many steps at most."""
        # One that is still under way sets the pace; the rest get slack to keep up with it.
        leader, *rest = sorted(self.learners, key=lambda learner: is_over(learner.step))
        started = [(learner, learner.frame()) for learner in (leader, *rest)[:-1]]
        for learner in (leader, *rest):
            learner.run(goal, most_steps if learner is leader else min(4 * most_steps, ENDLESS))
            if not has_reached(learner.step, goal):
                goal = learner.position
        for learner, frame in started:
            if learner.position > goal:
                learner.restore(frame)
                learner.run(goal)

    def change(self, setup: Setup) -> None:
        """From here on, runs this setup with the same tables."""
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
        return Snapshot(self.setup, self.position, frames, histories, changed_at)


def _first(episodes: int, history: History) -> History:
    return map_arrays(lambda array: array[:episodes], history)
