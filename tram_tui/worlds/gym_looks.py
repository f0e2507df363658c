"""What a table does not say about Gymnasium's own worlds: action names, maps and slips."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from tram_tui.options import Values
from tram_tui.worlds.grid import MOVES, TILES
from tram_tui.worlds.world import BLOCKED, FELL, SLIPPED, GridLayout, Tile


@dataclass(frozen=True)
class Look:
    actions: tuple[str, ...] = ()  # by Gymnasium's index
    intended: int | None = None  # which of a slippery move's three outcomes is the one aimed at
    rows: tuple[str, ...] = ()  # the map, where a state is row * width + column
    defaults: Values = field(default_factory=dict)

    @property
    def never_entered(self) -> set[int]:
        return {cell for cell, symbol in enumerate("".join(self.rows)) if symbol == "C"}

    def tell(self, state: int, action: int, nth: int, count: int) -> tuple[int, bool, int]:
        """An outcome's event, whether it was intended, and the cell that it landed on."""
        if self.intended is None:
            return 0, False, -1
        turn = nth - self.intended if count == 3 else 0
        event = SLIPPED if turn else 0
        if not self.rows:
            return event, not turn, -1
        height, width = len(self.rows), len(self.rows[0])
        down, right = MOVES[self.actions[(action + turn) % 4]]
        row = min(max(state // width + down, 0), height - 1)
        column = min(max(state % width + right, 0), width - 1)
        spot = row * width + column
        event |= FELL * (self.rows[row][column] in "HC") | BLOCKED * (spot == state)
        return event, not turn, spot

    def layout(self, states: Sequence[int]) -> GridLayout | None:
        if not self.rows:
            return None
        state_at = np.full((len(self.rows), len(self.rows[0])), -1)
        state_at.flat[np.array(states)] = np.arange(len(states))
        tiles = {**TILES, "H": Tile(end=True)}  # what a hole pays is in the table
        return GridLayout(self.rows, tiles, (), state_at, np.array(states))


def look_of(env: Any) -> Look:
    # A subclass may have other rules, so only the classes themselves count.
    if not type(env).__module__.startswith("gymnasium.envs.toy_text."):
        return Look()
    match type(env).__name__:
        case "TaxiEnv":
            actions = ("down", "up", "right", "left", "pick-up", "drop-off")
            return Look(actions, 0, defaults={"alpha": 0.5, "episodes": 3000})
        case "CliffWalkingEnv":
            return Look(("up", "right", "down", "left"), 1, (*["." * 12] * 3, f"S{'C' * 10}G"))
        case "FrozenLakeEnv":
            # To Gymnasium, any other letter is ice.
            rows = tuple(
                "".join(cell.decode() if cell in (b"S", b"H", b"G") else "F" for cell in row)
                for row in env.desc
            )
            return Look(("left", "down", "right", "up"), 1, rows, {"episodes": 3000})
    return Look()
