"""What the pictures share: how a state's cell is inked, and the numbers inside it."""

from collections.abc import Callable
from typing import NamedTuple

from tram_tui.ui.draw.canvas import Canvas
from tram_tui.ui.draw.look import Look
from tram_tui.ui.scene import Subject
from tram_tui.ui.words.numbers import fixed


def cell_ink(look: Look, subject: Subject, state: int) -> str:
    if state in subject.on_route:
        return look.bands[subject.index]
    return look.shade(subject.heat(state)) if subject.visited[state] else look.unvisited


class Numbers(NamedTuple):
    """What every cell of a picture has room for, so that they all read alike."""

    rows: int  # one for each action, one for the state's value, or none
    digits: int

    @classmethod
    def fitting(cls, width: float, height: int, actions: int) -> "Numbers":
        if height >= actions > 1 and width >= 7:
            return cls(actions, min(max(int(width) - 3, 5), 7))
        return cls(int(height >= 1 and width >= 4), min(round(width) - 1, 7))


def draw_numbers(
    cell: Canvas,
    subject: Subject,
    state: int,
    numbers: Numbers,
    ink: str,
    label: Callable[[int], str],
) -> None:
    """The state's value, or all of its Q-values with the best in bold."""
    if not numbers.rows or not subject.visited[state]:
        return
    light, digits = f"{ink} not bold", min(numbers.digits, cell.width - 1)
    if numbers.rows == 1:
        cell.centre(0, fixed(subject.values.item(state), subject.decimals, digits), light)
        return
    best = subject.best_pairs(state)
    for y, pair in enumerate(subject.world.pairs(state)):
        value = fixed(subject.frame.agent.q.item(pair), subject.decimals, digits)
        cell.centre(y, f"{label(pair)}{value:>{digits}}", f"{ink} bold" if pair in best else light)


def draw_brackets(cell: Canvas, y: int, ink: str) -> None:
    """Marks the inspected state."""
    cell.put(0, y, "[", f"{ink} bold")
    cell.put(cell.width - 1, y, "]", f"{ink} bold")
