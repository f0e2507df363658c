"""γ = 1, where a policy can fail to end."""

from math import inf, nan

import pytest

from tests.support import tiny_world
from tram_tui.exact.policies import policy_named
from tram_tui.exact.solver import ending, evaluate, solve, start_value


def world_of(rules):
    """From "state action next probability reward", separated by semicolons."""
    rows = (rule.split() for rule in rules.split(";"))
    return tiny_world(*((*row[:3], float(row[3]), float(row[4])) for row in rows))


SWING = "a go b 1 1; b go a 1 -1"
CASES = {
    "a loop that gains": ("a go a 1 1; a out end 1 5", [inf]),
    "a loop that loses, and no way out": ("a go a 1 -1", [-inf]),
    "a free loop that beats ending": ("a go b 1 0; b go a 1 0; a out end 1 -1", [0, 0]),
    "a free loop that is worse than ending": ("a go b 1 0; b go a 1 0; b out end 1 2", [2, 2]),
    "a fee to reach a free loop": ("a go b 1 -3; b go b 1 0; a out end 1 -4", [-3, 0]),
    "mixed signs that gain": ("a go b 1 -1; b go a 1 1.5; a out end 1 9", [inf, inf]),
    "mixed signs that lose": ("a go b 1 1; b go a 1 -2; b out end 1 0", [1, 0]),
    "a rare reward that wins": ("a go a .9 -1; a go b .1 -1; b go a 1 11", [inf, inf]),
    "a rare reward that loses": ("a go a .9 -1; a go b .1 -1; b go a 1 9", [-inf, -inf]),
    "a swing": (SWING, [nan, nan]),
    "a swing that rounding would tilt": ("a go b 1 .1; b go c 1 .2; c go a 1 -.3", [nan] * 3),
    "a swing that beats ending": (f"{SWING}; a out end 1 -5", [nan, nan]),
    "a swing that cannot beat ending": (f"{SWING}; b out end 1 0", [1, 0]),
    "a swing not worth reaching": (f"s go a 1 -9; s out end 1 0; {SWING}", [0, nan, nan]),
    "rewards that cancel at each step": ("a go a .1 3; a go a .3 -1; a go a .6 0", [0]),
    "a tiny risk of a trap": ("a go end 1 9; a go b 1e-200 0; b go b 1 -1", [-inf, -inf]),
    "a trap that can be avoided": ("a go b 1 9; a out end 1 -2; b go b 1 -1", [-2, -inf]),
    "traps out of reach": ("a out end 1 3; b go b 1 -1; c go c 1 1", [3, -inf, inf]),
    "both infinities": ("a go b .5 0; a go c .5 0; b go b 1 -1; c go c 1 1", [nan, -inf, inf]),
    "a chance of endless gain": ("a go b .5 0; a go end .5 -9; b go b 1 1", [inf, inf]),
}


@pytest.mark.parametrize(("rules", "expected"), CASES.values(), ids=CASES)
def test_best_values(rules, expected):
    world = world_of(rules)
    v = solve(world, 1).v
    assert v[world.acting_states] == pytest.approx(expected, nan_ok=True)
    assert start_value(world, v) == pytest.approx(expected[0], nan_ok=True)


def test_an_action_never_taken_does_not_poison_the_value():
    world = world_of("a go b 1 9; a out end 1 -2; b go b 1 -1")
    v, q = evaluate(world, policy_named(world, "optimal", 1), 1)
    assert (v.tolist(), q.tolist()) == ([-2, -inf, 0], [-inf, -2, -inf])


def test_exploring_makes_a_trap_unavoidable_and_a_gain_finite():
    assert solve(world_of("a go b 1 9; a out end 1 -2; b go b 1 -1"), 1, 0.01).v[0] == -inf
    assert solve(world_of("a go a 1 1; a out end 1 0"), 1, 0.5).v[0] == pytest.approx(3)


@pytest.mark.parametrize(
    ("rules", "expected"),
    [
        ("a wait a 1 0; a out end 1 1", "always"),
        ("a wait a 1 0; a out end 1 0", "always"),
        ("a wait a 1 0; a out end 1 -1", "never"),
        ("a wait a 1 1; a out end 1 9", "never"),
        ("a go b .5 0; a go end .5 0; b go b 1 0", "sometimes"),
    ],
)
def test_the_optimal_policy_ends_unless_that_costs_something(rules, expected):
    world = world_of(rules)
    assert ending(world, policy_named(world, "optimal", 1)) == expected


def test_a_long_loop_that_barely_gains_or_loses():
    def ring(prize):
        steps = [(f"s{n}", "go", f"s{n + 1}", 1, -1) for n in range(999)]
        return tiny_world(*steps, ("s999", "go", "s0", 1, prize), ("s0", "out", "end", 1, 0))

    assert solve(ring(999.001), 1).v[0] == inf
    assert solve(ring(998.999), 1).v[:2] == pytest.approx([0, 0.999])
