"""Small worlds of each kind that users write, and ways to look at a model."""

import pytest

from tests.support import pair
from tram_tui.errors import InputError
from tram_tui.worlds.catalog import build_world, load_world
from tram_tui.worlds.world import event_names

MAP = "S . . H\n. # . .\nS C . G\n"
GRID = '''\
name = "Ledge"
gamma = 0.9
step_reward = -0.04
slip = 0.2
map = """
. . . +
. # . H
S . . .
"""

[tiles."+"]
exit = 1
'''
LIST = """\
start = "in"
end = ["out"]
transitions = [  # state, action, next state, probability, reward
  ["in", "quit", "out", 1, 10],
  ["in", "stay", "out", 0.25, 4],
  ["in", "stay", "in", 0.75, 4, 2],
]
"""
CLASS = """\
from __future__ import annotations
from dataclasses import dataclass

@dataclass(frozen=True)
class Step:
    action: object
    prob: float
    reward: float
    state: object

class Tram:
    def __init__(self, stops=10, failure_prob=0.4):
        self.stops, self.failure = stops, failure_prob
    def start_state(self):
        return 1
    def is_end(self, state):
        return state == self.stops
    def discount(self):
        return 0.5
    def successors(self, state):
        steps = [Step("walk", 1, -1, state + 1)]
        if 2 * state <= self.stops:
            steps.append(Step("tram", 1 - self.failure, -2, 2 * state))
            steps.append(Step("tram", self.failure, -2, state))
        return steps
"""


def toml(text, **parameters):
    return build_world("w.toml", "toml", text, parameters)


def txt(text):
    return build_world("w.txt", "txt", text)


def refusal(make, *arguments):
    with pytest.raises(InputError) as raised:
        make(*arguments)
    return str(raised.value)


def saved(folder, name, content, suffix="", **parameters):
    (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return load_world(f"{folder / name}{suffix}", parameters)


def essence(world):
    return world.states, world.actions, [column.tolist() for column in world.model]


def outcomes(world, state, action):
    model, at = world.model, pair(world, state, action)
    return [
        (
            world.states[model.next_state[o]],
            pytest.approx(model.probability[o]),
            model.reward[o],
            bool(model.ends[o]),
            *event_names(model.event[o]),
        )
        for o in range(model.first_outcome[at], model.first_outcome[at + 1])
    ]
