"""What the symbols of a world's picture mean, for the opening screen."""

from tram_tui.options import listed
from tram_tui.worlds.world import GridLayout, TramLayout, World


def legend(world: World) -> str:
    if isinstance(world.layout, TramLayout):
        return (
            "@ is the agent, on its way to ◉. It can walk (w) along the line, or take the tram "
            "(T) over an arc, which may break down."
        )
    if not isinstance(world.layout, GridLayout):
        return (
            "@ marks the agent's state. Each state will show its best action so far, and its "
            "value as a bar. W shows this world's rules."
        )
    layout = world.layout
    tiles = {symbol: layout.tiles[symbol] for symbol in set("".join(layout.rows))}
    symbols = {
        "@ is the agent": True,
        "S the start": "S" in tiles,
        "G the goal": "G" in tiles,
        "H a hole": "H" in tiles,
        "░ a cliff": any(tile.restart for tile in tiles.values()),
        "▓ a wall": any(tile.wall for tile in tiles.values()),
        "↑1 the wind": any(layout.wind),
    }
    named = listed([meaning for meaning, present in symbols.items() if present], "and")
    return f"{named}. Arrows will show the best moves, and lighter cells are worth more."
