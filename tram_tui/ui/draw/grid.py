"""A grid world: values as shades, the policy as arrows, the route as a band of colour."""

from tram_tui.learning.agent import NONE
from tram_tui.ui.draw.canvas import Canvas, window_start
from tram_tui.ui.draw.cells import Numbers, cell_ink, draw_brackets, draw_numbers
from tram_tui.ui.scene import Subject
from tram_tui.ui.words.numbers import fixed, short
from tram_tui.worlds.grid import MOVES, is_hazard
from tram_tui.worlds.world import FELL, GridLayout, World

ARROWS = dict(zip(MOVES, "↑→↓←↗↘↙↖", strict=True))
_NARROWEST = 3


def grid_height(layout: GridLayout, width: int, wished: int, most: int) -> int:
    """The rows that it should get: all of the map if it can, then cells as tall as look right."""
    rows, columns = layout.state_at.shape
    extra = bool(layout.wind)
    cell_width = max(_NARROWEST, width // columns)
    tallest = 5 if cell_width >= 7 else (cell_width + 2) // 2
    return min(most, extra + rows * max(1, min((wished - extra) // rows, tallest)))


def draw_grid(canvas: Canvas, subject: Subject, layout: GridLayout) -> None:
    rows, columns = layout.state_at.shape
    height = canvas.height - bool(layout.wind)
    shown_rows, shown_columns = min(rows, height), min(columns, canvas.width // _NARROWEST)
    cell_height = height // shown_rows
    # Cells share out the spare columns, unless too narrow to hide the difference.
    width = min(canvas.width, shown_columns * max(8, 5 * cell_height))
    width -= width % shown_columns if width < 4 * shown_columns else 0
    edges = [(canvas.width - width) // 2 + i * width // shown_columns for i in range(columns + 1)]
    row, column = divmod(layout.cell_of.item(subject.followed), columns)
    top, left = window_start(row, shown_rows, rows), window_start(column, shown_columns, columns)
    actions = subject.world.most_actions
    numbers = Numbers.fitting(width / shown_columns, cell_height - 1, actions)
    for down in range(shown_rows):
        for across in range(shown_columns):
            x, end = edges[across], edges[across + 1]
            cell = canvas.part(x, down * cell_height, end - x, cell_height)
            _draw_cell(cell, subject, layout, top + down, left + across, numbers)
    for across, wind in enumerate(layout.wind[left : left + shown_columns]):
        gauge = canvas.part(edges[across], canvas.height - 1, edges[across + 1] - edges[across], 1)
        if wind:
            gauge.centre(0, f"{'↑' if wind > 0 else '↓'}{abs(wind)}", canvas.look.faint)


def _draw_cell(
    cell: Canvas, subject: Subject, layout: GridLayout, row: int, column: int, numbers: Numbers
) -> None:
    look, world, step = cell.look, subject.world, subject.frame.step
    symbol, state = layout.rows[row][column], layout.state_at.item(row, column)
    tile = layout.tiles[symbol]
    middle = (cell.height - 1 - numbers.rows + (numbers.rows == 1)) // 2
    fell_here = step.event & FELL and step.spot == row * len(layout.rows[0]) + column
    if state == NONE:
        ink = look.wall if tile.wall else look.hazard
        cell.fill(ink, "▓" if tile.wall else "░")
        if fell_here:
            cell.fill(look.mishap)
            cell.centre((cell.height - 1) // 2, "✗", look.mishap)
        return

    cell.stands_for(state)
    if tile.end or tile.exit is not None:
        bad = is_hazard(symbol, tile) or (tile.exit or 0) < 0
        ink = look.mishap if fell_here else f"{look.hazard} bold" if bad else look.goal
        mark = symbol if tile.exit is None else "+" * (tile.exit > 0) + short(tile.exit)
        mark, middle = cell.fit([mark, symbol]), (cell.height - 1) // 2
        numbers = numbers._replace(rows=0)
    else:
        ink, mark = cell_ink(look, subject, state), _policy_mark(subject, state)
        if cell.height == 1 and numbers.digits >= 5 and subject.visited[state]:
            digits = numbers.digits - 2
            mark += fixed(subject.values.item(state), subject.decimals, digits).rjust(digits)
    if state == step.next_state:
        ink, mark = look.mishap if fell_here else look.agent, _agent_mark(world, step.pair)
    cell.fill(ink)
    cell.centre(middle, mark, ink)
    has_room = middle > 0 or look.width(mark) < cell.width - 1
    if has_room and symbol not in ".F" and not tile.end and tile.exit is None:
        cell.put(0, 0, symbol, f"{ink} bold")
    below = cell.part(0, middle + 1, cell.width, numbers.rows)
    draw_numbers(below, subject, state, numbers, ink, lambda pair: _arrow(world, pair))
    if state == subject.view.inspected:
        draw_brackets(cell, middle, ink)


def _arrow(world: World, pair: int) -> str:
    return ARROWS.get(world.action_of(pair), "×")


def _agent_mark(world: World, pair: int) -> str:
    """The agent, with its last move behind it."""
    if pair == NONE:
        return "@"
    arrow = _arrow(world, pair)
    return f" @{arrow}" if "left" in world.action_of(pair) else f"{arrow}@ "


def _policy_mark(subject: Subject, state: int) -> str:
    """The best move. A tie shows every best move, or + when they are too many."""
    best = subject.best_pairs(state)
    if len(best) == len(subject.world.pairs(state)) and not subject.visited[state]:
        return "."
    return "+" if len(best) > 2 else "".join(_arrow(subject.world, pair) for pair in best)
