"""Why an entry has its value: the updates that made it, found again by replaying."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

from tram_tui.debugger.breakpoints import flags
from tram_tui.debugger.checkpoints import Checkpoint
from tram_tui.debugger.setup import Setup
from tram_tui.debugger.timeline import Change, Timeline
from tram_tui.learning.agent import Agent, Step
from tram_tui.learning.loop import Position
from tram_tui.learning.updates import Update, Updates
from tram_tui.learning.watch import Watch

_LONGEST_STRETCH = 5_000  # steps searched at a time


class Write(NamedTuple):
    at: Position
    update: Update
    step: Step  # the step during which it was made
    values: tuple[float, ...]  # of the entries asked about, once that step was over


class Past:
    """One learner's past. It shares nothing that moves with the timeline, so any thread may ask."""

    def __init__(self, timeline: Timeline, index: int) -> None:
        def alone(setup: Setup) -> Setup:
            recipe = setup.recipes[index]
            return replace(setup, recipes=(recipe.recorded(deck.tape) if deck else recipe,))

        deck = timeline.learners[index].deck
        now = timeline.checkpoint()
        self._origin, self.frame = alone(timeline.origin), now.frames[index]
        self._commands = [
            Change(each.at, alone(each.setup)) if isinstance(each, Change) else each
            for each in timeline.commands[: timeline.applied]
        ]
        self._checkpoints = [
            each._replace(frames=(each.frames[index],))
            for each in [*timeline.checkpoints.kept, now]
            if each[:2] <= now[:2]
        ]

    def writes(self, entries: tuple[int, ...]) -> Iterator[list[Write]]:
        """Newest first, a stretch of the run at a time. A stretch may have none."""
        replay = Timeline(self._origin)
        replay.commands, replay.checkpoints.interval = self._commands, float("inf")
        watch = Watch(armed=True, entries=flags(len(self.frame.agent.writes), entries))
        stretches = list(pairwise(self._checkpoints))
        while stretches:
            start, end = stretches.pop()
            before, after = start.frames[0], end.frames[0]
            if _standing(before.agent, entries) == _standing(after.agent, entries):
                continue
            replay.restore(start)
            steps = after.step.total - before.step.total
            if steps > _LONGEST_STRETCH:
                middle = _run_for(replay, end.position, steps // 2)
                stretches += [(start, middle), (middle, end)]
                yield []
            else:
                yield _search(replay, end.position, watch, entries)[::-1]


def _table(agent: Agent, entries: tuple[int, ...]) -> tuple[float, ...]:
    return tuple((agent.v if len(agent.v) else agent.q).item(entry) for entry in entries)


def _standing(agent: Agent, entries: tuple[int, ...]) -> object:
    return _table(agent, entries), [agent.writes.item(entry) for entry in entries]


def _run_for(replay: Timeline, goal: Position, steps: int) -> Checkpoint:
    while steps > 0 and not replay.reached(goal):
        steps -= replay.advance(goal, steps)
    return replay.checkpoint()


def _search(
    replay: Timeline, goal: Position, watch: Watch, entries: tuple[int, ...]
) -> list[Write]:
    [learner], found = replay.learners, []
    while not replay.reached(goal):
        replay.advance(goal, watches=[watch])
        if replay.hits:
            updates, values = Updates(learner.agent, learner.step), _table(learner.agent, entries)
            step = replace(learner.step)
            found += [Write(learner.position, each, step, values) for each in updates.to(entries)]
    return found
