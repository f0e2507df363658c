"""Shares the terminal out among the panels."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from tram_tui.ui.draw.bars import draw_keys, draw_status, draw_story, draw_too_small
from tram_tui.ui.draw.canvas import Box, Canvas
from tram_tui.ui.draw.pane import CHROME_ROWS, draw_pane, picture_height
from tram_tui.ui.draw.progress import draw_progress
from tram_tui.ui.draw.table import draw_table
from tram_tui.ui.scene import Scene, View

FULL_SIZE = (80, 24)
LEAST_SIZE = (40, 13)
MOST_PANELS = 8
_LEAST_LOWER_ROWS = 6
_PANEL_WIDTH = 38


class Panel(NamedTuple):
    box: Box
    draw: Callable[[Canvas], None]


def fitted(view: View, width: int, height: int) -> View:
    """A small terminal shows one learner."""
    return replace(view, single=True) if width < FULL_SIZE[0] or height < FULL_SIZE[1] else view


def arrange(scene: Scene, width: int, height: int) -> list[Panel]:
    if width < LEAST_SIZE[0] or height < LEAST_SIZE[1]:
        return [Panel(Box(0, 0, width, height), partial(draw_too_small, least=LEAST_SIZE))]
    shown = [scene.focused] if scene.view.single else scene.subjects
    story_rows = 2 if width >= 120 or height < 15 else 3 if width >= 80 or height < 24 else 4
    free = height - 2 - story_rows - CHROME_ROWS
    has_lower = free >= _LEAST_LOWER_ROWS + 4
    most = free - _LEAST_LOWER_ROWS if has_lower else free
    wished = min(most, free * (52 if height >= 30 else 45) // 100) if has_lower else free
    pane_rows = CHROME_ROWS + picture_height(scene.world, width // len(shown) - 2, wished, most)
    if not has_lower:
        story_rows = height - 2 - pane_rows
    lower_top = 1 + pane_rows + story_rows

    panels = [
        Panel(Box(0, 0, width, 1), partial(draw_status, scene=scene)),
        Panel(
            Box(0, 1 + pane_rows, width, story_rows),
            partial(draw_story, scene=scene, has_table=has_lower),
        ),
        Panel(Box(0, height - 1, width, 1), partial(draw_keys, scene=scene)),
    ]
    panes = [partial(draw_pane, subject=subject) for subject in shown]
    panels += _in_a_row(Box(0, 1, width, pane_rows), [(1, pane) for pane in panes])
    if has_lower:
        lower = Box(0, lower_top, width, height - 1 - lower_top)
        panels += _in_a_row(lower, _lower_panels(scene, width))
    return panels


def _lower_panels(scene: Scene, width: int) -> list[tuple[int, Callable[[Canvas], None]]]:
    chart, table = partial(draw_progress, scene=scene), partial(draw_table, subject=scene.focused)
    if width < 2 * _PANEL_WIDTH:
        return [(1, table)]
    side = max(_PANEL_WIDTH + 2, width // 4)
    if scene.view.single or width < 3 * _PANEL_WIDTH:
        return [(side, table), (width - side, chart)]
    side = min(side, width // 3)
    left, right = (partial(draw_table, subject=subject) for subject in scene.subjects)
    return [(side, left), (width - 2 * side, chart), (side, right)]


def _in_a_row(box: Box, shares: list[tuple[int, Callable[[Canvas], None]]]) -> list[Panel]:
    panels, total, used = [], sum(share for share, _ in shares), 0
    for share, draw in shares:
        start, end = used * box.width // total, (used + share) * box.width // total
        panels.append(Panel(Box(box.x + start, box.y, end - start, box.height), draw))
        used += share
    return panels
