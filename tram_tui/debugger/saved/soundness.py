"""Whether a frame from a file is safe to run from. Compiled code checks no index, so this must."""

from collections.abc import Callable
from copy import copy
from typing import Any

import numpy as np

from tram_tui.compilable import Ints
from tram_tui.debugger.saved.format import LARGEST_WHOLE
from tram_tui.debugger.saved.values import all_differ, require, within
from tram_tui.learning.agent import NONE
from tram_tui.learning.algorithms.double_q import Twins
from tram_tui.learning.algorithms.monte_carlo import Trail
from tram_tui.learning.algorithms.sarsa_lambda import Traces
from tram_tui.learning.counts import RESULTS, STATES, Counts
from tram_tui.learning.exploration import set_exploration
from tram_tui.learning.frame import Frame
from tram_tui.learning.loop import is_over
from tram_tui.learning.settings import MOST_EPISODES
from tram_tui.learning.updates import KIND_NAMES
from tram_tui.worlds.world import EVENT_NAMES, GridLayout


def check_frame(frame: Frame) -> None:
    _check_step(frame)
    agent, updates = frame.agent, frame.updates
    require(_are_counts(agent.visits) and _are_counts(agent.writes), "a count is negative")
    require(
        within(updates.column("entry"), 0, len(agent.writes) - 1)
        and within(updates.column("kind"), 0, len(KIND_NAMES) - 1),
        "an update is of an unknown entry or kind",
    )
    if tape := frame.recipe.recording:
        require(frame.step.total <= tape.steps and not frame.step.owes, "a step is off its tape")
    fits = MEMORY_CHECKS[type(frame.memory)]
    require(fits(frame.memory, frame), f"{frame.algorithm.title}'s memory does not fit")


def _check_step(frame: Frame) -> None:
    step, world = frame.step, frame.world
    states, layout, due = range(len(world.states)), world.layout, copy(step)
    require(
        1 <= step.episode <= MOST_EPISODES
        and 0 <= step.number <= step.total
        and min(step.late, step.mishaps, step.route_held) >= 0
        and 0 <= step.event <= sum(EVENT_NAMES)
        and NONE <= step.spot < (layout.state_at.size if isinstance(layout, GridLayout) else 0),
        "the step has a number that is out of range",
    )
    if step.number:
        moved = step.state in states and step.pair in world.pairs(step.state)
    else:
        moved = step.state == step.pair == NONE and not (is_over(step) or step.owes)
    require(moved and step.next_state in states, "the step is not a move in this world")
    ahead = world.pairs(step.next_state)
    require(ahead or step.terminated, "the step goes on from an end")
    require(step.next_pair == NONE or step.next_pair in ahead, "the next action is not legal")
    require(not (step.owes and is_over(step)), "the step owes an update after its episode's end")
    set_exploration(frame.agent.knobs, due)
    require(step.rule == due.rule and 0 <= step.epsilon <= 1, "the step explores by another rule")


def _are_counts(values: Ints) -> bool:
    return within(values, 0, LARGEST_WHOLE)


def _twins_fit(twins: Twins, frame: Frame) -> bool:
    sized = all(len(array) == frame.world.pair_count for array in twins)
    return sized and _are_counts(twins.a_writes) and _are_counts(twins.b_writes)


def _trail_fits(trail: Trail, frame: Frame) -> bool:
    used = len(trail.entries)
    return (
        trail.used.tolist() == [used] == [len(trail.rewards)]
        and used <= min(frame.step.number, frame.settings.max_steps - 1)
        and within(trail.entries, 0, len(frame.agent.writes) - 1)
    )


def _traces_fit(traces: Traces, frame: Frame) -> bool:
    return (
        traces.used.tolist() == [len(traces.pairs)] == [len(traces.weights)]
        and within(traces.pairs, 0, frame.world.pair_count - 1)
        and all_differ(traces.pairs)
        and bool(frame.agent.writes[traces.pairs].all())
    )


def _counts_fit(counts: Counts, frame: Frame) -> bool:
    world, size = frame.world, len(counts.next_result)
    pairs, states = world.pair_count, len(world.states)
    if [len(array) for array in counts] != [4, pairs, pairs, states, states, *[size] * 5]:
        return False
    links = np.concatenate([counts.first_result, counts.next_result[1:]])
    if not (
        counts.tally[RESULTS] == size - 1 >= 0
        and within(counts.next_state, 0, states - 1)
        and within(counts.seen[1:], 1, LARGEST_WHOLE)
        and counts.next_result[0] == 0
        # Each result is linked to once, and from a later one, so that every chain ends.
        and np.array_equal(np.sort(links[links != 0]), np.arange(1, size))
        and (counts.next_result[1:] < np.arange(1, size)).all()
    ):
        return False
    owner, holder = np.zeros(size, np.int64), np.flatnonzero(counts.first_result)
    result = counts.first_result[holder]
    while len(result):
        owner[result], result = holder, counts.next_result[result]
        holder, result = holder[result > 0], result[result > 0]
    results = ((owner * states + counts.next_state) * 2 + counts.ends)[1:]
    acted_in = np.unique(world.pair_state[counts.tried > 0])
    return (
        np.array_equal(np.bincount(owner[1:], counts.seen[1:], pairs), counts.tried)
        and counts.tally[STATES] == len(acted_in)
        and np.array_equal(np.sort(counts.states[: len(acted_in)]), acted_in)
        and all_differ(results)
    )


MEMORY_CHECKS: dict[type, Callable[[Any, Frame], bool]] = {
    tuple: lambda memory, frame: True,
    Twins: _twins_fit,
    Trail: _trail_fits,
    Traces: _traces_fit,
    Counts: _counts_fit,
}
