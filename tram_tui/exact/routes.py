"""The route that a table gives: the first best action each time, and no luck."""

from typing import NamedTuple

from tram_tui.compilable import Floats, compilable, for_interpreter
from tram_tui.worlds.world import FELL, Model, World

LOOPS = -1


class Route(NamedTuple):
    pairs: tuple[int, ...]  # when it loops, up to the first state that comes again
    loops: bool
    falls: bool  # it ends, but in a hole

    @property
    def steps(self) -> int | None:
        return None if self.loops else len(self.pairs)


@compilable
def first_best(scores: Floats, first: int, last: int) -> int:
    best = first
    for pair in range(first + 1, last):
        if scores[pair] > scores[best]:
            best = pair
    return best


@compilable
def route_pair(model: Model, scores: Floats, state: int) -> int:
    return first_best(scores, model.first_pair[state], model.first_pair[state + 1])


@compilable
def route_length(model: Model, scores: Floats) -> int:
    """The route's steps, or LOOPS. Brent's cycle test needs no memory."""
    state = landmark = model.start_state[0]
    steps = 0
    while True:
        outcome = model.route_outcome[route_pair(model, scores, state)]
        state = model.next_state[outcome]
        steps += 1
        if model.ends[outcome]:
            return steps
        if state == landmark:
            return LOOPS
        if steps & (steps - 1) == 0:
            landmark = state


def greedy_route(world: World, scores: Floats) -> Route:
    model, scores = world.model_view, for_interpreter(scores)
    taken: dict[int, int] = {}
    state = model.start_state[0]
    while state not in taken:
        taken[state] = route_pair(model, scores, state)
        outcome = model.route_outcome[taken[state]]
        if model.ends[outcome]:
            return Route(tuple(taken.values()), False, bool(model.event[outcome] & FELL))
        state = model.next_state[outcome]
    return Route(tuple(taken.values()), True, False)
