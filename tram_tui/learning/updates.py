"""Writing to a table: the step size, the write itself and its record."""

import math
from typing import NamedTuple

from tram_tui.compilable import Floats, compilable
from tram_tui.learning.agent import Agent, Knobs, Step

# Why an entry was written.
DIRECT, TRACED, PLANNED, RETURNED, TABLE_A, TABLE_B = range(6)


class Update(NamedTuple):
    """A row of the log. Always new = old + alpha · (target − old)."""

    entry: int  # a pair, or a state where V is learned
    old: float
    target: float
    new: float
    alpha: float
    reward: float
    ahead: float  # target = reward + γ · ahead
    kind: int

    @classmethod
    def from_row(cls, row: list[float]) -> "Update":
        entry, old, target, new, alpha, reward, ahead, kind = row
        return cls(int(entry), old, target, new, alpha, reward, ahead, int(kind))


@compilable
def step_size(knobs: Knobs, writes: int) -> float:
    if knobs.alpha_power == 0.0:
        return knobs.alpha
    if knobs.alpha_power == 1.0:
        return 1.0 / writes
    return 1.0 / math.pow(float(writes), knobs.alpha_power)


@compilable
def nudge(
    agent: Agent, step: Step, table: Floats, entry: int, reward: float, ahead: float, kind: int
) -> None:
    """Moves an entry a step of α towards reward + γ · ahead."""
    target = reward + agent.knobs.gamma * ahead
    agent.writes[entry] += 1
    alpha = step_size(agent.knobs, agent.writes[entry])
    old = table[entry]
    table[entry] = new = old + alpha * (target - old)
    record(agent, step, entry, old, target, new, alpha, reward, ahead, kind)


@compilable
def record(
    agent: Agent,
    step: Step,
    entry: int,
    old: float,
    target: float,
    new: float,
    alpha: float,
    reward: float,
    ahead: float,
    kind: int,
) -> None:
    log, at = agent.log, step.updates * 8
    step.updates += 1
    if len(log):
        log[at], log[at + 1], log[at + 2], log[at + 3] = entry, old, target, new
        log[at + 4], log[at + 5], log[at + 6], log[at + 7] = alpha, reward, ahead, kind
