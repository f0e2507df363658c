"""Sampled figures for the cliff (Sutton & Barto, example 6.6) and the tram (CS221)."""

from dataclasses import replace

import numpy as np
import pytest

from tests.support import assert_mean, assert_share, trained
from tram_tui.learning.loop import Position
from tram_tui.worlds.catalog import load_world

CLIFF, TRAM = load_world("cliff"), load_world("tram")


def takes_the_tram_only_at_5(learner):
    route = learner.frame().route
    return [TRAM.action_of(pair) for pair in route.pairs] == ["walk"] * 4 + ["tram"]


@pytest.mark.parametrize(
    ("algo", "alpha", "first", "last", "spread", "route", "share"),
    [
        ("sarsa", 0.1, -139.5, -22.7, 2.5, 15, 0.87),
        ("sarsa", 0.5, -71.6, -26.9, 6.5, 17, 0.76),
        ("q-learning", 0.1, -150.1, -48.9, 6.7, 13, 1),
        ("q-learning", 0.5, -80.6, -50.0, 7.2, 13, 1),
    ],
)
def test_the_cliff(algo, alpha, first, last, spread, route, share):
    runs = [trained(CLIFF, algo, 500, alpha=alpha, seed=seed) for seed in range(16)]
    early = [run.history.returns[:100].mean() for run in runs]
    assert_mean(early, first, np.std(early))
    assert_mean([run.history.returns[400:500].mean() for run in runs], last, spread)
    assert_share([run.frame().route.steps == route for run in runs], share)


@pytest.mark.parametrize(
    ("algo", "mean", "spread"), [("sarsa", -9.56, 0.45), ("q-learning", -9.53, 0.44)]
)
def test_the_trams_first_20_episodes(algo, mean, spread):
    runs = [trained(TRAM, algo, 20, seed=seed) for seed in range(400)]
    assert_mean([run.history.returns[:20].mean() for run in runs], mean, spread, rounding=0.005)


def test_q_learning_learns_the_tram_in_200_episodes():
    runs = [trained(TRAM, "q-learning", 200, seed=seed) for seed in range(60)]
    assert_share([takes_the_tram_only_at_5(run) for run in runs], 0.92)


@pytest.mark.parametrize(
    ("settings", "route"),
    [
        ({"epsilon": 1, "epsilon_decay": "exponential", "decay_rate": 0.99}, 17),
        ({"epsilon": 0.1, "epsilon_decay": "exponential", "decay_rate": 0.95}, 13),
        ({"epsilon": 0}, 13),
    ],
)
def test_what_decay_does_to_sarsas_route(settings, route):
    assert trained(CLIFF, "sarsa", 500, **settings).frame().route.steps == route


def test_sarsas_route_outlives_a_switch_to_q_learning():
    learner = trained(CLIFF, "sarsa", 500)
    learner.change(CLIFF, replace(learner.recipe, algo="q-learning"))
    learner.run(Position(3500))
    assert learner.frame().route.steps == 15


def test_q_learnings_route_breaks_after_a_switch_to_sarsa():
    loops = []
    for seed in range(16):
        learner = trained(CLIFF, "q-learning", 500, seed=seed)
        learner.change(CLIFF, replace(learner.recipe, algo="sarsa"))
        learner.run(Position(550))
        loops.append(learner.frame().route.loops)
    assert_share(loops, 0.72)
