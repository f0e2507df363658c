"""A run as plain data: the documents of `train --json` and `--trace`."""

from typing import Any

from tram_tui.learning.agent import NONE
from tram_tui.learning.learner import Learner, logged_updates
from tram_tui.learning.recipe import settings_in_use
from tram_tui.learning.settings import Settings
from tram_tui.options import Value
from tram_tui.worlds.world import World, event_names


def settings_report(world: World, settings: Settings) -> dict[str, Value]:
    return {**world.parameters, **settings_in_use(settings)}


def run_report(learner: Learner) -> dict[str, Any]:
    frame, world = learner.frame(), learner.world
    route = frame.route
    return {
        "world": world.name,
        "algo": learner.settings.algo,
        "settings": settings_report(world, learner.settings),
        "steps": frame.step.total,
        "returns": learner.history.returns[: frame.finished].tolist(),
        "lengths": learner.history.lengths[: frame.finished].tolist(),
        "q": world.by_name(frame.agent.q),
        "route": {
            "steps": route.steps,
            "loops": route.loops,
            "states": [world.state_of(pair) for pair in route.pairs],
            "actions": [world.action_of(pair) for pair in route.pairs],
        },
    }


def step_report(learner: Learner) -> dict[str, Any]:
    world, step = learner.world, learner.step
    return {
        "episode": step.episode,
        "step": step.number,
        "state": world.states[step.state],
        "action": world.action_of(step.pair),
        "explored": step.explored,
        "reward": step.reward,
        "next_state": world.states[step.next_state],
        "next_action": None if step.next_pair == NONE else world.action_of(step.next_pair),
        "terminated": step.terminated,
        "truncated": step.truncated,
        "events": event_names(step.event),
        "epsilon": step.epsilon,
        "updates": [
            {
                "state": world.state_of(update.entry),
                "action": world.action_of(update.entry),
                "old": update.old,
                "target": update.target,
                "new": update.new,
                "alpha": update.alpha,
            }
            for update in logged_updates(learner.agent, step)
        ],
    }
