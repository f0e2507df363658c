"""Where an arrow key takes the inspector."""

from tram_tui.learning.agent import NONE
from tram_tui.worlds.grid import MOVES
from tram_tui.worlds.world import GridLayout, World

ARROW_KEYS = ("up", "right", "down", "left")


def neighbour(world: World, state: int, way: str) -> int:
    """The next state that way, over any walls; the same one at the edge."""
    down, right = MOVES[way]
    if not isinstance(world.layout, GridLayout):
        return min(max(state + down + right, 0), len(world.states) - 1)
    state_at = world.layout.state_at
    rows, columns = state_at.shape
    row, column = divmod(int(world.layout.cell_of[state]), columns)
    while 0 <= (row := row + down) < rows and 0 <= (column := column + right) < columns:
        if state_at[row, column] != NONE:
            return int(state_at[row, column])
    return state
