"""The published values of the built-in worlds, to the digits that their sources give."""

import numpy as np
import pytest

from tram_tui.exact.policies import best_pairs, epsilon_greedy, policy_named
from tram_tui.exact.routes import greedy_route
from tram_tui.exact.solver import evaluate, solve, start_value
from tram_tui.worlds.catalog import load_world


def rounded(value, like):
    return f"{value:.{len(like.partition('.')[2])}f}"


@pytest.mark.parametrize(
    ("name", "parameters", "gamma", "expected"),
    [
        ("tram", {"stops": 20}, 1, "-10.6667"),
        ("dice", {}, 1, "12.000000000000"),
        ("cliff", {}, 1, "-13.000000000000"),
        ("cliff", {}, 0.9, "-7.4581"),
        ("cliff", {"slip": 0.6666666667}, 1, "-64.7092"),
        ("windy", {}, 1, "-15.000000000000"),
        ("windy-king", {}, 1, "-7.000000000000"),
        ("maze", {}, 0.95, f"{0.95**13:.12f}"),
        ("max-bias", {}, 1, "0.000000000000"),
        ("frozen-lake", {}, 0.99, "0.542026"),
        ("frozen-lake", {}, 0.9, "0.068891"),
        ("frozen-lake", {}, 1, f"{14 / 17:.12f}"),
    ],
)
def test_best_start_value_and_a_policy_that_earns_it(name, parameters, gamma, expected):
    world = load_world(name, parameters)
    v = solve(world, gamma).v
    assert rounded(start_value(world, v), expected) == expected
    assert evaluate(world, policy_named(world, "optimal", gamma), gamma).v == pytest.approx(v)


@pytest.mark.parametrize(
    ("name", "policy", "expected"),
    [
        ("tram", "tram-if-possible", "-12.000000000000"),
        ("tram", "always-walk", "-9.000000000000"),
        ("tram", "random", "-9.9626"),
        ("cliff", "random", "-65375.13"),
    ],
)
def test_start_value_of_a_given_policy(name, policy, expected):
    world = load_world(name)
    v = evaluate(world, policy_named(world, policy, 1), 1).v
    assert rounded(start_value(world, v), expected) == expected


def test_tram_values():
    assert solve(load_world("tram"), 1).v.round(4).tolist() == [
        *(-7.3333, -6.3333, -5.3333, -4.3333, -3.3333),
        *(-4, -3, -2, -1, 0),
    ]


@pytest.mark.parametrize(("stops", "rides"), [(10, ["5"]), (20, ["5", "10"])])
def test_where_the_best_route_takes_the_tram(stops, rides):
    world = load_world("tram", {"stops": stops})
    route = greedy_route(world, solve(world, 1).q)
    assert [world.state_of(p) for p in route.pairs if world.action_of(p) == "tram"] == rides


@pytest.mark.parametrize(
    ("epsilon", "expected", "steps"),
    [(0.01, -15.4408, 15), (0.1, -20.7077, 15), (0.2, -28.6338, 17), (0.4, -55.0134, 17)],
)
def test_best_epsilon_greedy_policy_on_the_cliff(epsilon, expected, steps):
    world = load_world("cliff")
    v, q = solve(world, 1, epsilon)
    assert round(start_value(world, v), 4) == expected
    assert greedy_route(world, q).steps == steps


def test_exploring_around_q_star_on_the_cliff():
    world = load_world("cliff")
    policy = epsilon_greedy(world, solve(world, 1).q, 0.1)
    assert round(start_value(world, evaluate(world, policy, 1).v), 2) == -50.80


def test_random_walk():
    world = load_world("random-walk")
    v = evaluate(world, policy_named(world, "random", 1), 1).v
    assert v[world.acting_states] == pytest.approx(np.arange(1, 6) / 6, rel=1e-14)


def test_four_by_three():
    assert solve(load_world("four-by-three"), 1).v.round(3).tolist() == [
        *(0.812, 0.868, 0.918, 1),
        *(0.762, 0.660, -1),
        *(0.705, 0.655, 0.611, 0.388),
    ]


def test_the_maze_has_one_best_length_at_any_discount():
    world = load_world("maze")
    assert greedy_route(world, 1.0 * best_pairs(world, solve(world, 0.95).q)).steps == 14
    assert greedy_route(world, policy_named(world, "optimal", 1)).steps == 14
