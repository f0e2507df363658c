from dataclasses import replace

import numpy as np
import pytest

from tests.support import tiny_world
from tram_tui.errors import InputError
from tram_tui.exact.policies import best_pairs, epsilon_greedy, policy_named
from tram_tui.exact.solver import solve, start_value
from tram_tui.exact.sweeps import backup, sweep
from tram_tui.worlds.catalog import load_world

FORK = tiny_world(
    ("a", "on", "b", 1, 0.1),
    ("a", "out", "end", 1, 0.3),
    ("a", "poor", "end", 1, 0.3 - 1e-9),
    ("b", "on", "end", 1, 0.2),
)


def test_rounding_does_not_split_a_tie_but_a_small_real_gap_does():
    assert best_pairs(FORK, solve(FORK, 1).q).tolist() == [True, True, False, True]
    assert policy_named(FORK, "optimal", 1).tolist() == [0.5, 0.5, 0, 1]


def test_a_learner_shares_only_exact_ties():
    assert epsilon_greedy(FORK, np.array([1, 1, 0, 0.0]), 0.3) == pytest.approx(
        [0.45, 0.45, 0.1, 1]
    )
    assert epsilon_greedy(FORK, np.array([0.1 + 0.2, 0.3, 0, 0]), 0).tolist() == [1, 0, 0, 1]


def test_an_unknown_policy_is_refused_with_the_known_ones():
    with pytest.raises(InputError, match="random, optimal, tram-if-possible or always-walk"):
        policy_named(load_world("tram"), "fly", 1)


def test_a_sweep_reads_only_the_old_values():
    old = np.array([0, 10.0, 0])
    assert sweep(FORK, old, 0.5).v.tolist() == [5.1, 0.2, 0]
    assert sweep(FORK, old, 0.5, np.array([0.5, 0.5, 0, 1])).v == pytest.approx([2.7, 0.2, 0])
    assert old.tolist() == [0, 10, 0]


def test_nothing_follows_an_outcome_that_ends_in_a_state_with_actions():
    world = replace(FORK, model=FORK.model._replace(ends=np.ones(4, bool)))
    assert backup(world, np.array([0, np.inf, 0]), 1)[0] == 0.1
    assert solve(world, 1).q[0] == 0.1


def test_the_start_value_is_the_mean_over_starts():
    starts = {"start_state": np.arange(3), "start_probability": np.array([0.25, 0.75, 0])}
    world = replace(FORK, model=FORK.model._replace(**starts))
    assert start_value(world, np.array([4, 8, -np.inf])) == 7
