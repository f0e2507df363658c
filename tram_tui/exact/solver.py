"""Exact values: of a given policy, and of the best one."""

import numpy as np

from tram_tui.compilable import Floats
from tram_tui.exact.policies import epsilon_greedy, uniform
from tram_tui.exact.sweeps import Solution, backup, weighted
from tram_tui.worlds.world import World

__all__ = ["Solution", "evaluate", "solve", "start_value"]


def solve(world: World, gamma: float, epsilon: float = 0.0) -> Solution:
    found = evaluate(world, uniform(world), gamma)
    for _ in range(50):
        found = evaluate(world, epsilon_greedy(world, found.q, epsilon), gamma)
    return found


def evaluate(world: World, policy: Floats, gamma: float) -> Solution:
    from scipy.sparse import csc_array, eye_array
    from scipy.sparse.linalg import spsolve

    model, size = world.model, len(world.states)
    pair = np.repeat(np.arange(world.pair_count), np.diff(model.first_outcome))
    chance, here = policy[pair] * model.probability, world.pair_state[pair]
    weights = chance * ~model.ends * min(gamma, 1 - 1e-13)
    moves = csc_array((weights, (here, model.next_state)), (size, size))
    v = spsolve(
        eye_array(size, format="csc") - moves, np.bincount(here, chance * model.reward, size)
    )
    return Solution(v, backup(world, v, gamma))


def start_value(world: World, v: Floats) -> float:
    return float(weighted(world.model.start_probability, v[world.model.start_state]).sum())
