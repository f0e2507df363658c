"""A world with no picture of its own: its states, each with its best action and a bar."""

from tram_tui.ui.draw.canvas import Canvas, window_start
from tram_tui.ui.draw.cells import cell_ink
from tram_tui.ui.sight import Sight
from tram_tui.ui.words.numbers import fixed

_EIGHTHS = " ▏▎▍▌▋▊▉"
_NUMBER_WIDTH = 8


def list_height(states: int, wished: int, most: int) -> int:
    if states > most:
        return min(most, max(wished, 5))
    return states * max(1, min(wished // states, 3))


def draw_states(canvas: Canvas, sight: Sight) -> None:
    world, layer, look = sight.world, sight.layer, canvas.look
    shown = min(len(world.states), canvas.height)
    height = canvas.height // shown
    first = window_start(sight.followed, shown, len(world.states))
    states = range(first, first + shown)
    if shown < len(world.states):
        canvas.scrolled = f"{shown} of {len(world.states):,} states"
    names = min(max(look.width(world.states[s]) for s in states), canvas.width // 4) + 5
    actions = min(max(4, look.width("/".join(world.actions[:9]))), canvas.width // 3 - 2) + 2
    sizes = [abs(layer.by_state.item(state)) for state in states if layer.known[state]]
    largest = max([size for size in sizes if size < float("inf")], default=0) or 1
    for index, state in enumerate(states):
        row, y = canvas.part(0, index * height, canvas.width, height), (height - 1) // 2
        row.stands_for(state)
        ink = cell_ink(look, sight, state) if world.pairs(state) else look.goal
        row.part(0, 0, names + actions, height).fill(ink)
        row.put(4, y, row.fit([world.states[state]], names - 5), ink)
        row.put(names, y, row.fit(_best(sight, state), actions - 1), ink)
        if state == sight.step.next_state:
            row.part(0, 0, 3, height).fill(look.agent)
            row.put(1, y, "@", look.agent)
        elif state in sight.touched:
            row.put(1, y, "•", ink)
        if state == sight.inspected:
            row.put(3, y, "[", f"{ink} bold")
            row.put(names + actions - 1, y, "]", f"{ink} bold")
        if layer.known[state]:
            value = layer.by_state.item(state)
            end = names + actions + _NUMBER_WIDTH
            row.right(end, y, fixed(value, layer.decimals, _NUMBER_WIDTH - 1))
            share = abs(value) / largest if abs(value) <= largest else 0
            whole, rest = divmod(round(8 * share * max(0, row.width - end - 2)), 8)
            ink = look.learners[sight.index] if value >= 0 else look.faint
            row.put(end + 1, y, "█" * whole + _EIGHTHS[rest], ink)


def _best(sight: Sight, state: int) -> list[str]:
    best = [sight.world.action_of(pair) for pair in sight.best_pairs(state)]
    if len(best) > 1:
        return (
            ["/".join(best[:9]), "any" if sight.layer.given else "tie"]
            if sight.layer.known[state]
            else ["."]
        )
    return best or ["◉"]
