"""Keeps learners in step: they start each episode together, and the first home waits."""

from collections.abc import Sequence
from typing import NamedTuple

from tram_tui.errors import InputError
from tram_tui.learning.agent import ENDLESS
from tram_tui.learning.learner import Learner
from tram_tui.learning.loop import Position, is_over
from tram_tui.learning.watch import Watch


class Hit(NamedTuple):
    """A breakpoint that stopped the run."""

    learner: int
    reason: int


def advance_together(
    learners: Sequence[Learner], goal: Position, most_steps: int, watches: Sequence[Watch]
) -> list[Hit]:
    """Each runs alone to the earliest point at which any stopped; one that went further returns."""
    # One that is still under way sets the pace; the rest get slack to keep up with it.
    order = sorted(range(len(learners)), key=lambda index: is_over(learners[index].step))
    started = {index: learners[index].frame() for index in order[:-1]}
    hits: list[tuple[Position, Hit]] = []
    faults: list[tuple[Position, InputError]] = []
    for index in order:
        learner, before = learners[index], learners[index].step.total
        allowed = most_steps if index == order[0] else min(4 * most_steps, ENDLESS)
        try:
            reason = learner.run(goal, allowed, watches[index])
        except InputError as fault:  # a student's agent can go no further, so nor do the others
            goal = min(goal, learner.position)
            faults.append((learner.position, fault))
            continue
        if reason or learner.step.total - before == allowed:
            goal = min(goal, learner.position)
        if reason:
            hits.append((learner.position, Hit(index, reason)))
    for index, frame in started.items():
        if learners[index].position > goal:
            learners[index].restore(frame)
            learners[index].run(goal)
    found = sorted(hit for position, hit in hits if position <= goal)
    try:
        # A fault that lies beyond a breakpoint is met again when the run gets there.
        if faults and not found and faults[-1][0] <= goal:
            raise faults[-1][1]
    finally:
        faults.clear()  # a cycle through its traceback would keep the agent's process alive
    return found
