"""A student's agent as an Algorithm: what can be said of it without running it."""

from functools import lru_cache
from typing import NoReturn

from tram_tui.errors import printable
from tram_tui.learning.algorithm import Algorithm
from tram_tui.learning.pseudocode import ACT, Line
from tram_tui.learning.recipe import RECORDED

_LONGEST_TITLE = 24


def _unplugged(*_: object) -> NoReturn:
    raise TypeError("a student's agent runs only through its learner's Deck")


@lru_cache(64)
def outline(algo: str) -> Algorithm:
    spec = algo.removesuffix(RECORDED)
    title = printable(spec.rpartition(":")[2])
    return Algorithm(
        name=algo,
        title=title if len(title) <= _LONGEST_TITLE else f"{title[: _LONGEST_TITLE - 1]}…",
        summary="is your own code: the screen shows its moves, and what changes in its table"
        if spec == algo
        else "is a recording of a student's agent: its history plays, but its code never runs",
        learn=_unplugged,
        choose=_unplugged,
        pseudocode=(
            Line("choose", "a ← get_action(s)"),
            ACT,
            Line("write", "incorporate_feedback(s, a, r, s′, is_end)"),
        ),
        settings=("alpha", "gamma", "epsilon"),
        most_updates=lambda world, settings: world.pair_count,
        opaque=True,
    )
