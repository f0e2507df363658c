"""Picks the picture that suits a world."""

from tram_tui.ui.draw.canvas import Canvas
from tram_tui.ui.draw.grid import draw_grid, grid_height
from tram_tui.ui.draw.states import draw_states, list_height
from tram_tui.ui.draw.tram import draw_tram, tram_height
from tram_tui.ui.sight import Sight
from tram_tui.worlds.world import GridLayout, TramLayout, World


def picture_height(world: World, width: int, wished: int, most: int) -> int:
    if isinstance(world.layout, GridLayout):
        return grid_height(world.layout, width, wished, most)
    if isinstance(world.layout, TramLayout):
        return tram_height(wished, most)
    return list_height(len(world.states), wished, most)


def draw_picture(canvas: Canvas, sight: Sight) -> None:
    if isinstance(sight.world.layout, GridLayout):
        draw_grid(canvas, sight, sight.world.layout)
    elif isinstance(sight.world.layout, TramLayout):
        draw_tram(canvas, sight)
    else:
        draw_states(canvas, sight)
