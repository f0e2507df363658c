"""One learner in one world: it owns the arrays, and drives the loop over them."""

from copy import copy
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from tram_tui.compilable import Floats, for_interpreter, map_arrays
from tram_tui.exact.routes import Route, greedy_route
from tram_tui.learning.agent import Agent, Knobs, Step
from tram_tui.learning.algorithm import Algorithm
from tram_tui.learning.exploration import fill_chances, set_exploration
from tram_tui.learning.loop import (
    ENDLESS,
    History,
    Position,
    begin_episode,
    has_reached,
    is_over,
    make_loop,
)
from tram_tui.learning.luck import LUCK_SIZE, seed_luck
from tram_tui.learning.recipe import Recipe, algorithm_for
from tram_tui.learning.settings import DECAYS, EXPLORATIONS, Settings
from tram_tui.learning.updates import Update
from tram_tui.worlds.world import World

_LOG_WIDTH = len(Update._fields)


@dataclass(frozen=True, eq=False)
class Frame:
    """A learner at one moment. Screens draw it, and a learner can be put back to it."""

    world: World
    recipe: Recipe
    settings: Settings
    agent: Agent
    memory: Any
    step: Step
    # The update on show was made with these, whatever has been changed since.
    stepped_with: Settings

    @property
    def algorithm(self) -> Algorithm:
        return algorithm_for(self.settings)

    @property
    def finished(self) -> int:
        """How many episodes are complete."""
        return self.step.episode - (not is_over(self.step))

    @cached_property
    def updates(self) -> list[Update]:
        return logged_updates(self.agent, self.step)

    @cached_property
    def route(self) -> Route:
        return greedy_route(self.world, self.agent.q)

    def chances(self, state: int) -> list[float]:
        """The probability that each of the state's actions would be chosen now."""
        chances = np.zeros(len(self.world.pairs(state)))
        if len(chances):
            fill_chances(self.agent._replace(chances=chances), self.step, state)
        return list(chances.tolist())


class Learner:
    def __init__(self, world: World, recipe: Recipe) -> None:
        self.step = Step()
        self.history = History(np.zeros(0), np.zeros(0, np.int32), np.zeros(0, np.int32))
        self._equip(world, recipe)
        self.stepped_with = self.settings
        seed_luck(self._view.luck, self.settings.seed)
        begin_episode(world.model_view, self._view, self.step)

    @property
    def position(self) -> Position:
        return Position(self.step.episode, self.step.number)

    def run(self, goal: Position, most_steps: int = ENDLESS) -> None:
        """Learns until the goal, or for that many steps."""
        if has_reached(self.step, goal):
            return
        self._make_room(min(goal.episode, self.step.episode + most_steps))
        self.stepped_with = self.settings
        model, history = self.world.model_view, self._history_view
        self._loop(model, self._view, self._memory_view, self.step, history, goal, most_steps)

    def change(self, world: World, recipe: Recipe) -> None:
        """Carries on with the same table under other settings, or in a world of the same shape."""
        self._equip(world, recipe, self.frame().agent)
        set_exploration(self.agent.knobs, self.step)

    def frame(self) -> Frame:
        agent = self.agent._replace(log=self.agent.log[: self.step.updates * _LOG_WIDTH])
        own = {name: getattr(agent, name).copy() for name in _CHANGING}
        return Frame(
            self.world,
            self.recipe,
            self.settings,
            agent._replace(**own),
            map_arrays(np.copy, self.memory),
            copy(self.step),
            self.stepped_with,
        )

    def restore(self, frame: Frame) -> None:
        """Goes back, or forward, to a frame of this same run."""
        if frame.world is not self.world or frame.recipe != self.recipe:
            self._equip(frame.world, frame.recipe, frame.agent)
        else:
            _load(self.agent, frame.agent)
        for array, saved in zip(self.memory, frame.memory, strict=True):
            array[: len(saved)] = saved
        self.step, self.stepped_with = copy(frame.step), frame.stepped_with

    def _equip(self, world: World, recipe: Recipe, learned: Agent | None = None) -> None:
        self.world, self.recipe = world, recipe
        self.settings = recipe.settings(world)
        self.algorithm = algorithm_for(self.settings)
        rows = self.algorithm.most_updates(world, self.settings)
        room = max(rows * _LOG_WIDTH, len(learned.log) if learned else 0)
        self.agent = new_agent(world, self.settings, recipe.burst_until, np.zeros(room))
        if learned:
            _load(self.agent, learned)
        self.memory = self.algorithm.memory(world, self.settings, self.agent)
        self._view, self._memory_view = for_interpreter(self.agent), for_interpreter(self.memory)
        self._loop = make_loop(self.algorithm)

    def _make_room(self, episodes: int) -> None:
        have = len(self.history.returns)
        if episodes > have:
            more = max(episodes - have, have // 2)
            self.history = map_arrays(lambda array: np.pad(array, (0, more)), self.history)
            self._history_view = for_interpreter(self.history)


_CHANGING = ("q", "v", "visits", "writes", "luck", "log")


def _load(agent: Agent, saved: Agent) -> None:
    for name in _CHANGING:
        values = getattr(saved, name)
        getattr(agent, name)[: len(values)] = values


def logged_updates(agent: Agent, step: Step) -> list[Update]:
    rows = agent.log[: step.updates * _LOG_WIDTH].reshape(-1, _LOG_WIDTH)
    return [Update.from_row(row) for row in rows.tolist()]


def new_agent(world: World, settings: Settings, burst_until: int, log: Floats) -> Agent:
    knobs = Knobs(
        alpha=1.0 if isinstance(settings.alpha, str) else settings.alpha,
        alpha_power=settings.alpha_power,
        gamma=settings.gamma,
        explore=EXPLORATIONS.index(settings.explore),
        epsilon=settings.epsilon,
        epsilon_decay=DECAYS.index(settings.epsilon_decay),
        epsilon_min=settings.epsilon_min,
        decay_episodes=settings.decay_episodes,
        decay_rate=settings.decay_rate,
        temperature=settings.temperature,
        ucb_c=settings.ucb_c,
        trace_decay=settings.lambda_,
        planning_steps=settings.planning_steps,
        max_steps=settings.max_steps,
        policy_until=0,
        burst_until=burst_until,
    )
    return Agent(
        knobs=knobs,
        first_pair=world.model.first_pair,
        policy=np.zeros(0),
        q=np.full(world.pair_count, settings.initial_value),
        v=np.zeros(0),
        visits=np.zeros(world.pair_count, np.int64),
        writes=np.zeros(world.pair_count, np.int64),
        luck=np.zeros(LUCK_SIZE, np.uint64),
        chances=np.zeros(world.most_actions),
        log=log,
    )
