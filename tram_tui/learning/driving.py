"""A step whose action a person chooses, made of the same parts as the loop's."""

from typing import Any

from tram_tui.learning.agent import NONE, Agent, Step
from tram_tui.learning.algorithm import Algorithm
from tram_tui.learning.loop import History, act, end_episode, is_over
from tram_tui.worlds.world import Model


def driven_step(
    algorithm: Algorithm,
    model: Model,
    agent: Agent,
    memory: Any,
    step: Step,
    history: History,
    pair: int,
) -> None:
    """A rule that needs a′ owes its write until the next move. NONE gives the learner the wheel."""
    driven, explored = pair != NONE, False
    if not driven:
        pair, explored = algorithm.choose(agent, memory, step, step.next_state)
    step.updates = 0
    if step.owes:
        step.next_pair = pair
        algorithm.learn(agent, memory, step)
    late = step.updates
    act(model, agent, step, pair, explored)
    step.updates = step.late = late
    step.driven = driven
    step.owes = driven and algorithm.looks_ahead and not is_over(step)
    if not step.owes:
        if algorithm.looks_ahead and not step.terminated:
            step.next_pair, step.next_explored = algorithm.choose(
                agent, memory, step, step.next_state
            )
        algorithm.learn(agent, memory, step)
    if is_over(step):
        end_episode(model, agent, step, history)
