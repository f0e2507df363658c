"""Shares the trainer's screen out among its panels."""

from dataclasses import replace
from functools import partial

from tram_tui.ui.draw.bars import draw_keys, draw_status
from tram_tui.ui.draw.canvas import Box
from tram_tui.ui.draw.code import draw_code
from tram_tui.ui.draw.ledger import draw_ledger
from tram_tui.ui.draw.narration import draw_narration
from tram_tui.ui.draw.pane import draw_pane, text_rows
from tram_tui.ui.draw.panels import FULL_SIZE, Panel, in_a_row
from tram_tui.ui.draw.picture import picture_height
from tram_tui.ui.draw.progress import progress_painter
from tram_tui.ui.scene import Scene
from tram_tui.ui.view import View
from tram_tui.worlds.world import GridLayout

_LEAST_LOWER_ROWS = 6
_PANEL_WIDTH = 38


def fitted(view: View, width: int, height: int) -> View:
    """A small terminal shows one learner."""
    return replace(view, single=True) if width < FULL_SIZE[0] or height < FULL_SIZE[1] else view


def arrange(scene: Scene, width: int, height: int) -> list[Panel]:
    story_rows = 2 if width >= 120 or height < 15 else 3 if width >= 80 or height < 24 else 4
    rows = min(max(text_rows(subject) for subject in scene.shown), 3 + (height >= 16))
    free = height - 4 - story_rows - rows
    zoomed = scene.view.overlay == "Q" and isinstance(scene.world.layout, GridLayout)
    has_lower = free >= _LEAST_LOWER_ROWS + 4 and not (zoomed and height < 40)
    most = free - _LEAST_LOWER_ROWS if has_lower else free
    pane_width = width // len(scene.shown) - 2
    if story_rows == 3 and picture_height(scene.world, pane_width, 0, most + 1) > most:
        story_rows, free, most = 2, free + 1, most + 1  # so that the whole map shows
    wished = min(most, free * (52 if height >= 30 else 45) // 100) if has_lower else free
    picture_rows = picture_height(scene.world, pane_width, wished, most)
    if zoomed:
        cell = scene.world.most_actions + 1
        picture_rows = max(picture_rows, min(most, (most - 1) // cell * cell + 1, 4 * cell))
    pane_rows = picture_rows + rows + 2
    if not has_lower:
        story_rows = height - 2 - pane_rows
    lower_top = 1 + pane_rows + story_rows

    narration = partial(draw_narration, scene=scene, has_table=has_lower)
    panes = [
        partial(draw_pane, subject=subject, rows=rows, lines=scene.staged[subject.index][1])
        for subject in scene.shown
    ]
    panels = [
        Panel(Box(0, 0, width, 1), partial(draw_status, scene=scene)),
        Panel(Box(0, 1 + pane_rows, width, story_rows), narration),
        Panel(Box(0, height - 1, width, 1), partial(draw_keys, scene=scene)),
        *in_a_row(Box(0, 1, width, pane_rows), panes),
    ]
    if has_lower:
        panels += _lower_panels(scene, Box(0, lower_top, width, height - 1 - lower_top))
    return panels


def _lower_panels(scene: Scene, box: Box) -> list[Panel]:
    playing = scene.report.playing
    ledgers = [partial(draw_ledger, subject=each, playing=playing) for each in scene.subjects]
    chart, own = progress_painter(scene), ledgers[scene.view.focus]
    if walk := scene.report.walk:
        code = partial(draw_code, scene=scene, walk=walk)
        side = max(_PANEL_WIDTH + 2, box.width // 3)
        if box.width - side < FULL_SIZE[0]:
            return in_a_row(box, [code])
        return in_a_row(box, [ledgers[walk.learner], code], [side, box.width - side])
    if box.width < 2 * _PANEL_WIDTH:
        return in_a_row(box, [own])
    side = max(_PANEL_WIDTH + 2, box.width // 4)
    if scene.view.single or box.width < 3 * _PANEL_WIDTH:
        side = max(side, box.width * 2 // 5)
        return in_a_row(box, [own, chart], [side, box.width - side])
    side = min(side, box.width // 3)
    return in_a_row(box, [ledgers[0], chart, ledgers[1]], [side, box.width - 2 * side, side])
