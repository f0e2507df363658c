"""Makes room for a lesson's page among the trainer's panels."""

from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

from tram_tui.ui.draw.canvas import Box
from tram_tui.ui.draw.ledger import draw_ledger
from tram_tui.ui.draw.lesson import draw_lesson_keys, draw_page, draw_plot, page_lines
from tram_tui.ui.draw.look import Look
from tram_tui.ui.draw.narration import draw_narration
from tram_tui.ui.draw.pane import text_rows
from tram_tui.ui.draw.panels import Lasting, Painter, Panel, in_a_row
from tram_tui.ui.draw.picture import picture_height
from tram_tui.ui.draw.progress import progress_painter
from tram_tui.ui.guide import Card
from tram_tui.ui.scene import Scene

_SIDE_WIDTH, _LEAST_PAGE_WIDTH, _WIDEST_PAGE = 36, 44, 72
_LEAST_SIDE_ROWS, _ROOMY_ROWS = 6, 18
_PAGE_ROWS_UNDER_A_PLOT, _PAGE_ROWS_ABOVE_A_SPARE = 9, 13


class Placing(NamedTuple):
    panels: list[Panel]
    hidden: bool = False  # the trainer has the page's place
    lines_shown: int | None = None  # how many are in sight, when more follow


def arrange_lesson(
    trainer: list[Panel], scene: Scene, card: Card, look: Look, read: int
) -> Placing:
    """`read` lines of a page that is too long have been seen already."""
    status = min(trainer, key=lambda panel: panel.box.y)
    keys = max(trainer, key=lambda panel: panel.box.y)
    panes = [panel for panel in trainer if panel.box.y == 1]
    width, top, bottom = keys.box.width, 1 + panes[0].box.height, keys.box.y
    roomy = bottom - top >= _ROOMY_ROWS and width >= _WIDEST_PAGE + _SIDE_WIDTH
    hidden = _is_hidden(scene, card, roomy)
    if not scene.view.driving:
        hints = partial(draw_lesson_keys, card=card, hidden=hidden, playing=scene.report.playing)
        keys = Panel(keys.box, hints)
    if hidden:
        return Placing([*(each for each in trainer if each.box.y != bottom), keys], hidden=True)

    stage = Box(0, 1, width, bottom - 1)
    for own, above, beside in _arrangements(stage, panes, scene, card, look, roomy):
        lines = page_lines(card, own.width, look)
        if len(lines) + 2 <= own.height:
            rest = own._replace(x=own.width, width=width - own.width)
            others = [*above, *(in_a_row(rest, beside) if beside else ())]
            spare = own.height - max(len(lines) + 4, _PAGE_ROWS_ABOVE_A_SPARE)
            if roomy and spare > _LEAST_SIDE_ROWS and not scene.report.notice:
                own = own._replace(height=own.height - spare)
                under = own._replace(y=own.y + own.height, height=spare)
                others.append(Panel(under, _spare(scene, card)))
            page = Panel(own, partial(draw_page, card=card, lines=lines))
            return Placing([status, keys, *others, page])
    lines, rows = page_lines(card, width, look), stage.height - 2
    lines = lines[min(read, len(lines) - 1) :] if len(lines) > rows else lines
    page = Panel(stage, partial(draw_page, card=card, lines=lines))
    return Placing([status, keys, page], lines_shown=rows if len(lines) > rows else None)


def _arrangements(
    stage: Box, panes: list[Panel], scene: Scene, card: Card, look: Look, roomy: bool
) -> Iterator[tuple[Box, list[Panel], list[Painter]]]:
    """The page's box, with what goes above it and beside it. The best comes first."""
    width, page, sides = stage.width, card.page, _sides(scene, card)

    def below(rows: int, width: int) -> Box:
        return Box(0, 1 + rows, width, stage.height - rows)

    if card.plot and not roomy:
        # The chart is what the page is about, and it needs the panes' room.
        rows = stage.height - max(len(page_lines(card, width, look)) + 2, _PAGE_ROWS_UNDER_A_PLOT)
        if rows >= _LEAST_SIDE_ROWS:
            yield below(rows, width), [Panel(stage._replace(height=rows), sides[0])], []
    usual = panes[0].box.height
    least = picture_height(scene.world, panes[0].box.width - 2, 0, usual)
    least += max(map(text_rows, scene.shown)) + 2
    widths = [min(_WIDEST_PAGE, max(width // 2, _LEAST_PAGE_WIDTH)), width - _SIDE_WIDTH]
    wants_a_side = roomy or page.inspect is not None or page.chart or page.plot
    widths = [own for own in widths if wants_a_side and _LEAST_PAGE_WIDTH <= own <= widths[1]]
    for own in [*widths, width]:
        for rows in range(usual, min(least, usual) - 1, -1):
            above = [Panel(pane.box._replace(height=rows), pane.draw) for pane in panes]
            if roomy and scene.report.notice:
                notice = partial(draw_narration, scene=scene, has_table=True)
                above, rows = [*above, Panel(Box(0, 1 + rows, width, 2), notice)], rows + 2
            count = max(1, (width - own) // (_SIDE_WIDTH + 6)) * (own < width)
            if not count or stage.height - rows >= _LEAST_SIDE_ROWS:
                yield below(rows, own), above, sides[:count]


def _is_hidden(scene: Scene, card: Card, roomy: bool) -> bool:
    """A page's words are true only of its own moment, and a small screen cannot show everything."""
    view, page, report = scene.view, card.page, scene.report
    if not card.on_script or view.driving or report.walk or view.overlay != page.overlay:
        return True
    looks_elsewhere = (view.inspected, view.chart) != (page.inspect, page.chart or "return")
    return view.by_steps or looks_elsewhere or (not roomy and bool(report.notice))


def _sides(scene: Scene, card: Card) -> list[Painter]:
    """What goes beside the page, the most wanted first."""
    if card.plot:
        return [
            Lasting(
                partial(draw_plot, plot=card.plot), (card.lesson.name, card.turn, card.plot.seeds)
            )
        ]
    playing = scene.report.playing
    if card.page.chart:
        return [progress_painter(scene)]
    ranked = sorted(scene.shown, key=lambda subject: subject is not scene.focused)
    return [partial(draw_ledger, subject=each, playing=playing) for each in ranked]


def _spare(scene: Scene, card: Card) -> Painter:
    """For the room under a page on a large screen: whichever is not beside it."""
    if card.plot or card.page.chart:
        return partial(draw_ledger, subject=scene.focused, playing=scene.report.playing)
    return progress_painter(scene)
