"""What the pictures share: how a state's cell is inked, and the numbers inside it."""

from collections.abc import Callable

from tram_tui.ui.draw.canvas import Canvas
from tram_tui.ui.draw.look import Look
from tram_tui.ui.scene import Subject
from tram_tui.ui.words.numbers import fixed


def cell_ink(look: Look, subject: Subject, state: int) -> str:
    if state in subject.on_route:
        return look.bands[subject.index]
    return look.shade(subject.heat(state)) if subject.visited[state] else look.unvisited


def rows_for_numbers(width: int, height: int, actions: int, label_width: int) -> int:
    """How many rows of numbers a cell has room for: one for each action, one, or none."""
    if height >= actions and width >= label_width + 6:
        return actions
    return 1 if height >= 1 and width >= 4 else 0


def draw_numbers(
    cell: Canvas, subject: Subject, state: int, rows: int, ink: str, label: Callable[[int], str]
) -> None:
    """The state's value, or all of its Q-values with the best in bold."""
    if not rows or not subject.visited[state]:
        return
    light = f"{ink} not bold"
    if rows == 1:
        worth = subject.values.item(state)
        cell.centre(0, fixed(worth, subject.decimals, max(3, cell.width - 1)), light)
        return
    best, pairs = subject.best_pairs(state), subject.world.pairs(state)
    name_width = max(cell.look.width(label(pair)) for pair in pairs)
    room = min(cell.width - name_width - 1, 7)
    for y, pair in enumerate(pairs):
        value = fixed(subject.frame.agent.q.item(pair), subject.decimals, room - (room > 5))
        cell.centre(y, f"{label(pair)}{value:>{room}}", f"{ink} bold" if pair in best else light)


def draw_brackets(cell: Canvas, y: int, ink: str) -> None:
    """Marks the inspected state."""
    cell.put(0, y, "[", f"{ink} bold")
    cell.put(cell.width - 1, y, "]", f"{ink} bold")
