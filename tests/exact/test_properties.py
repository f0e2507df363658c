"""On random small worlds, against the Bellman equations and against brute force."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.exact.oracle import every_policy, exact_values
from tests.random_worlds import random_worlds
from tram_tui.exact.policies import epsilon_greedy, policy_named
from tram_tui.exact.solver import evaluate, solve
from tram_tui.exact.sweeps import average, sweep

GAMMAS = st.sampled_from([1, 0.9, 0.5, 0])
EPSILONS = st.sampled_from([0, 0.25, 1])


def close(expected):
    return pytest.approx(expected, rel=1e-11, abs=1e-11, nan_ok=True)


@given(random_worlds(most_states=8), GAMMAS, EPSILONS)
def test_the_bellman_equations_hold(world, gamma, epsilon):
    v, q = solve(world, gamma, epsilon)
    known = ~np.isnan(v)
    assert average(world, epsilon_greedy(world, q, epsilon), q)[known] == close(v[known])


@given(random_worlds(most_states=6), GAMMAS)
def test_evaluation_agrees_with_exact_fractions(world, gamma):
    policy = policy_named(world, "random", gamma)
    assert evaluate(world, policy, gamma).v == close(exact_values(world, policy, gamma))


@pytest.mark.parametrize(("gamma", "epsilon"), [(1, 0), (1, 0.25), (0.9, 0)])
@given(world=random_worlds(most_actions=2))
def test_the_best_is_the_best_of_all_policies(world, gamma, epsilon):
    values = np.array([exact_values(world, each, gamma) for each in every_policy(world, epsilon)])
    v = solve(world, gamma, epsilon).v
    known = ~np.isnan(v)
    assert v[known] == close(np.fmax.reduce(values)[known])
    assert (known | np.isnan(values).any(axis=0)).all()


@given(random_worlds(most_states=6), GAMMAS)
def test_the_optimal_policy_earns_the_best_values(world, gamma):
    v = solve(world, gamma).v
    known = ~np.isnan(v)
    assert exact_values(world, policy_named(world, "optimal", gamma), gamma)[known] == close(
        v[known]
    )


@given(random_worlds(always_end=True), st.booleans())
def test_sweeps_approach_the_exact_values(world, given_policy):
    policy = policy_named(world, "random", 0.5) if given_policy else None
    v = np.zeros(len(world.states))
    for _ in range(45):
        v, q = sweep(world, v, 0.5, policy)
    assert q == close((evaluate(world, policy, 0.5) if given_policy else solve(world, 0.5)).q)
