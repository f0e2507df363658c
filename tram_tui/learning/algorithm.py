"""What an algorithm consists of."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from tram_tui.learning.agent import Agent, Step
from tram_tui.learning.settings import Settings
from tram_tui.options import Values
from tram_tui.worlds.world import World

# The settings of any learner that explores for itself.
CONTROL = ("alpha", "gamma", "explore", "initial-value")


@dataclass(frozen=True, eq=False)
class Algorithm:
    name: str
    title: str
    summary: str
    learn: Callable[[Agent, Any, Step], None]  # compilable; called after every step
    ahead: str  # how a target's second term is written, with {state} and {action} for s′ and a′
    settings: tuple[str, ...] = CONTROL
    defaults: Values = field(default_factory=dict)
    looks_ahead: bool = False  # it chooses a′ before its update
    off_policy: bool = False  # it learns the greedy policy's values, however it acts
    # What else it remembers: a named tuple of arrays, made for a table that may not be fresh.
    memory: Callable[[World, Settings, Agent], Any] = lambda world, settings, agent: ()
    most_updates: Callable[[World, Settings], int] = lambda world, settings: 1
