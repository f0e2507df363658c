"""Policies, as a probability for each pair."""

import numpy as np

from tram_tui.compilable import Flags, Floats
from tram_tui.errors import InputError, quoted
from tram_tui.exact.sweeps import sum_by_state
from tram_tui.options import listed
from tram_tui.worlds.world import World


def policy_names(world: World) -> tuple[str, ...]:
    return ("random", "optimal", *world.policies)


def policy_named(world: World, name: str, gamma: float) -> Floats:
    if name == "random":
        return uniform(world)
    if name == "optimal":
        from tram_tui.exact.solver import solve

        return shared(world, best_pairs(world, solve(world, gamma).q))
    if name not in world.policies:
        raise InputError(
            f"{world.name} has no policy {quoted(name)}: use {listed(policy_names(world))}"
        )
    return world.policies[name]


def best_pairs(world: World, q: Floats) -> Flags:
    return np.isclose(q, world.best_by_state(q)[world.pair_state], rtol=1e-10, atol=0)


def epsilon_greedy(world: World, q: Floats, epsilon: float) -> Floats:
    """How a learner acts on its table: only exact ties share the greedy choice."""
    greedy = q == world.best_by_state(q)[world.pair_state]
    return exploring(world, shared(world, greedy), epsilon)


def exploring(world: World, policy: Floats, epsilon: float) -> Floats:
    """The policy, but with a random action ε of the time."""
    return (1 - epsilon) * policy + epsilon * uniform(world)


def uniform(world: World) -> Floats:
    return shared(world, np.ones(world.pair_count, bool))


def shared(world: World, chosen: Flags) -> Floats:
    """Each state's chosen pairs, equally likely."""
    weights = chosen.astype(float)
    return weights / sum_by_state(world, weights)[world.pair_state]
