"""Makes room for a lesson's page among the trainer's panels."""

from functools import partial
from typing import NamedTuple

from tram_tui.ui.draw.canvas import Box
from tram_tui.ui.draw.ledger import draw_ledger
from tram_tui.ui.draw.lesson import draw_lesson_keys, draw_page, draw_plot, page_lines
from tram_tui.ui.draw.look import Look
from tram_tui.ui.draw.narration import draw_narration
from tram_tui.ui.draw.panels import Painter, Panel, in_a_row
from tram_tui.ui.draw.progress import progress_painter
from tram_tui.ui.guide import Card
from tram_tui.ui.scene import Scene

_SIDE_WIDTH, _LEAST_PAGE_WIDTH, _WIDEST_PAGE = 36, 44, 72
_LEAST_SIDE_ROWS, _ROOMY_ROWS = 6, 18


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

    sides = _sides(scene, card)
    if roomy and scene.report.notice:
        notice = partial(draw_narration, scene=scene, has_table=True)
        panes, top = [*panes, Panel(Box(0, top, width, 2), notice)], top + 2
    elif not roomy and card.plot and card.page.seeds > 1:
        # One seed's panes would only distract from the many, and the chart needs their room.
        top = bottom - max(len(page_lines(card, width, look)) + 2, 9)
        panes, sides = [Panel(Box(0, 1, width, top - 1), sides[0])], []
        top = top if top > _LEAST_SIDE_ROWS else bottom
    box = Box(0, top, width, bottom - top)
    own = min(_WIDEST_PAGE, max(width // 2, _LEAST_PAGE_WIDTH))
    for own_width in (own, width - _SIDE_WIDTH, width):
        beside = bool(sides) and width - own_width >= _SIDE_WIDTH and box.height >= _LEAST_SIDE_ROWS
        if (own_width != width and not beside) or own_width < min(width, _LEAST_PAGE_WIDTH):
            continue
        lines = page_lines(card, own_width, look)
        if len(lines) + 2 <= box.height:
            page = Panel(box._replace(width=own_width), partial(draw_page, card=card, lines=lines))
            rest = box._replace(x=own_width, width=width - own_width)
            count = beside * max(1, rest.width // (_SIDE_WIDTH + 6) if not card.plot else 1)
            return Placing([status, keys, *panes, page, *in_a_row(rest, sides[:count])])
    box, lines = Box(0, 1, width, bottom - 1), page_lines(card, width, look)
    lines = lines[min(read, len(lines) - 1) :] if len(lines) > box.height - 2 else lines
    page = Panel(box, partial(draw_page, card=card, lines=lines))
    more = len(lines) > box.height - 2
    return Placing([status, keys, page], lines_shown=box.height - 2 if more else None)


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
        return [partial(draw_plot, plot=card.plot)]
    playing = scene.report.playing
    if card.page.chart:
        return [progress_painter(scene)]
    ranked = sorted(scene.shown, key=lambda subject: subject is not scene.focused)
    return [partial(draw_ledger, subject=each, playing=playing) for each in ranked]
