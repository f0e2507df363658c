"""Double Q-learning (Sutton & Barto, section 6.7). It acts on the mean of its two tables."""

from typing import NamedTuple

from tram_tui.compilable import Floats, Ints, compilable
from tram_tui.learning.agent import Agent, Step
from tram_tui.learning.algorithm import Algorithm, Outfit
from tram_tui.learning.exploration import greedy_pair, pairs_of
from tram_tui.learning.luck import RULE, uniform
from tram_tui.learning.pseudocode import td_lines
from tram_tui.learning.updates import TABLE_A, TABLE_B, nudge


class Twins(NamedTuple):
    a: Floats
    b: Floats
    a_writes: Ints
    b_writes: Ints


def _twins(outfit: Outfit) -> Twins:
    q, writes = outfit.agent.q, outfit.agent.writes
    fresh = (q, q, writes // 2, writes // 2)
    if outfit.earlier and outfit.carry:
        return Twins._make(map(outfit.carry.by_pair, outfit.earlier, fresh))
    return Twins._make(array.copy() for array in outfit.earlier or fresh)


@compilable
def _update(agent: Agent, step: Step, own: Floats, writes: Ints, other: Floats, kind: int) -> None:
    """One table picks the next action, and the other says what it is worth."""
    ahead = 0.0
    if not step.terminated:
        first, last = pairs_of(agent, step.next_state)
        ahead = other[greedy_pair(own, first, last, uniform(agent.luck, RULE))]
    nudge(agent, step, own, writes, step.pair, step.reward, ahead, kind)


@compilable
def learn(agent: Agent, twins: Twins, step: Step) -> None:
    if uniform(agent.luck, RULE) < 0.5:
        _update(agent, step, twins.a, twins.a_writes, twins.b, TABLE_A)
    else:
        _update(agent, step, twins.b, twins.b_writes, twins.a, TABLE_B)
    agent.q[step.pair] = (twins.a[step.pair] + twins.b[step.pair]) / 2
    agent.writes[step.pair] += 1


DOUBLE_Q = Algorithm(
    name="double-q",
    title="Double Q",
    summary="picks the best next action with one table, and values it with another",
    learn=learn,
    pseudocode=td_lines("X ← QA or QB; a* ← X's best", "other(s′,a*)", "X(s,a)"),
    ahead="{other}({state}, {own}'s best)",
    off_policy=True,
    memory=_twins,
    inside="two tables",
)
