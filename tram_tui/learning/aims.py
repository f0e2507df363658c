"""What a learner's table is heading for. Only onlookers may ask: a learner never reads this."""

from typing import NamedTuple

from tram_tui.compilable import Floats
from tram_tui.exact import worth
from tram_tui.learning.recipe import algorithm_for
from tram_tui.learning.settings import Settings
from tram_tui.worlds.world import World


class Aim(NamedTuple):
    name: str
    q: Floats
    values: Floats  # by state, comparable with Frame.values


def aim_of(world: World, settings: Settings, epsilon: float) -> Aim:
    algorithm = algorithm_for(settings)
    if algorithm.passive:
        v, q = worth.of_named_policy(world, settings.policy, settings.gamma)
        return Aim(f"policy {settings.policy}", q, v)
    # Softmax has no single fixed point to solve for, so it is measured against Q* too,
    # as is a student's agent, whose rule is unknown.
    epsilon = 0.0 if algorithm.off_policy or algorithm.opaque else epsilon
    q = worth.best(world, settings.gamma, epsilon).q
    return Aim("best ε-greedy" if epsilon else "Q*", q, world.best_by_state(q))
