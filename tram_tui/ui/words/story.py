"""The sentence under the panes: how the two runs differ, worked out from the runs."""

import math
from typing import NamedTuple

import numpy as np

from tram_tui.compilable import Floats
from tram_tui.debugger.timeline import Snapshot
from tram_tui.learning.learner import Frame
from tram_tui.learning.loop import History
from tram_tui.options import listed
from tram_tui.ui.words.numbers import counted, fixed
from tram_tui.worlds.tram import TRAM
from tram_tui.worlds.world import FELL, TramLayout, World

RECENT = 100


class Runner(NamedTuple):
    name: str
    frame: Frame
    falls: int
    returns: Floats

    @property
    def score(self) -> float:
        return float(self.returns.mean())

    @property
    def error(self) -> float:
        return float(self.returns.std()) / math.sqrt(len(self.returns))


def recent_return(history: History) -> float:
    return float(history.returns[-RECENT:].mean())


def story(snapshot: Snapshot) -> str:
    world, finished = snapshot.setup.world, min(frame.finished for frame in snapshot.frames)
    if not finished:
        return world.rules
    recent = slice(max(0, finished - RECENT), finished)
    one, other = (
        Runner(name, frame, int(past.mishaps[recent].sum()), past.returns[recent])
        for name, frame, past in zip(
            snapshot.setup.names, snapshot.frames, snapshot.histories, strict=True
        )
    )
    span = f"In the last {counted(min(finished, RECENT), 'episode')}"
    return f"{_routes(world, one, other)} {span}{_results(world, one, other)}"


def _routes(world: World, one: Runner, other: Runner) -> str:
    unsettled = [runner.name for runner in (one, other) if not runner.frame.step.settled]
    if len(unsettled) == 2:
        return "Both are still learning: no greedy route has held yet."
    if unsettled:
        return f"{unsettled[0]} is still learning: no greedy route of its has held yet."
    looping = [runner.name for runner in (one, other) if runner.frame.route.loops]
    if looping:
        whose = "Both greedy routes loop" if looping[1:] else f"{looping[0]}'s greedy route loops"
        return f"{whose} just now. That is no bug: values are noisy, and the next updates undo it."
    short, long = sorted((one, other), key=lambda runner: len(runner.frame.route.pairs))
    fewer, more = len(short.frame.route.pairs), len(long.frame.route.pairs)
    if one.frame.route == other.frame.route:
        rides = f": each {_rides(one.frame)}" if isinstance(world.layout, TramLayout) else ""
        return f"Both take the same route of {counted(fewer, 'step')}{rides}."
    if isinstance(world.layout, TramLayout):
        return f"{one.name} {_rides(one.frame)}; {other.name} {_rides(other.frame)}."
    if fewer == more:
        return f"The two routes differ, but each takes {counted(fewer, 'step')}."
    riskier = _exposure(short.frame) > _exposure(long.frame)
    return f"{short.name}'s route is shorter, {counted(fewer, 'step')} to {long.name}'s {more}" + (
        ", but it runs along the edge." if riskier else "."
    )


def _results(world: World, one: Runner, other: Runner) -> str:
    worse, better = sorted((one, other), key=lambda runner: runner.score)

    def mean(runner: Runner) -> str:
        return fixed(runner.score, 2 if abs(runner.score) < 2 else 1)

    scores = f"{better.name} scored better, {mean(better)} to {mean(worse)}."
    # A gap within two standard errors names no winner.
    if better.score - worse.score <= 2 * math.hypot(one.error, other.error):
        scores = f"they scored about the same, {mean(one)} and {mean(other)}."
    safer, riskier = sorted((one, other), key=lambda runner: runner.falls)
    if isinstance(world.layout, TramLayout) or not riskier.falls:
        return f" {scores}"
    if safer.falls == riskier.falls:
        return f" each fell {counted(safer.falls, 'time')}, and {scores}"
    times = f"{counted(riskier.falls, 'time')} to {safer.name}'s {safer.falls:,}"
    return f" {riskier.name} fell more, {times}, {'and' if riskier is worse else 'yet'} {scores}"


def _rides(frame: Frame) -> str:
    world = frame.world
    stops = [world.state_of(pair) for pair in frame.route.pairs if world.pair_action[pair] == TRAM]
    return f"takes the tram at {listed(stops, 'and')}" if stops else "walks all the way"


def _exposure(frame: Frame) -> int:
    """How many of the route's states are one wrong move from a fall."""
    model, states = frame.world.model, frame.world.pair_state[list(frame.route.pairs)]
    bounds = model.first_outcome[model.first_pair[np.stack([states, states + 1], axis=1)]]
    return sum(bool((model.event[first:last] & FELL).any()) for first, last in bounds)
