"""Asks our own algorithms for the parts of a target, so that no rule is written twice."""

from functools import lru_cache
from typing import Any

from tram_tui.debugger.check.arena import WORLD
from tram_tui.learning.agent import Agent, Step
from tram_tui.learning.algorithms import ALGORITHMS
from tram_tui.learning.algorithms.monte_carlo import Trail
from tram_tui.learning.equipment import new_agent
from tram_tui.learning.settings import Settings

# With α = 1, an entry that held 0 becomes its target.
_BLANK = new_agent(WORLD, Settings("sarsa", alpha=1.0, gamma=1.0))


@lru_cache(50_000)
def ahead(algo: str, row: tuple[float, ...], epsilon: float = 0.0, taken: int = 0) -> float:
    """What the algorithm takes a next state with these values to be worth."""
    agent = _agent(first_pair=[0, 1, 1 + len(row)], q=[0.0, *row], writes=[0], chances=list(row))
    step = Step(pair=0, next_state=1, next_pair=1 + taken, epsilon=epsilon)
    ALGORITHMS[algo].learn(agent, (), step)
    return float(agent.q[0])


@lru_cache(5_000)
def returns(rewards: tuple[float, ...], gamma: float) -> tuple[float, ...]:
    """Monte Carlo's target for each step of an episode."""
    size = len(rewards)
    agent = _agent(knobs=_BLANK.knobs._replace(gamma=gamma), q=[0.0] * size, writes=[0] * size)
    trail = Trail._make([0] * room for room in (1, size, size))
    for at, reward in enumerate(rewards):
        step = Step(number=at + 1, pair=at, reward=reward, terminated=at == size - 1)
        ALGORITHMS["monte-carlo"].learn(agent, trail, step)
    return tuple(agent.q)


def _agent(**parts: Any) -> Agent:
    return _BLANK._replace(**parts)
