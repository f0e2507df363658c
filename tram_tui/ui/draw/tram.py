"""The tram: a line of stops, an arc for each hop, and under each stop its chosen action."""

from typing import NamedTuple

from tram_tui.ui.draw.canvas import Canvas, window_start
from tram_tui.ui.draw.cells import Numbers, cell_ink, number_lines, value_text
from tram_tui.ui.sight import Sight
from tram_tui.worlds.tram import TRAM
from tram_tui.worlds.world import BROKE_DOWN

_LEAST_HEIGHT = 6  # three lanes of arcs, the line, the stops' numbers and their actions


class Hop(NamedTuple):
    rank: int  # lower ones get a lane first, and are drawn on top
    state: int
    start: int
    left: int  # the columns that it takes up in its lane
    end: int
    label: str  # where it goes, when that is out of sight


def tram_height(wished: int, most: int) -> int:
    return min(most, max(_LEAST_HEIGHT, min(wished, 15)))


def draw_tram(canvas: Canvas, sight: Sight) -> None:
    stops = len(sight.world.states)
    narrowest = max(len(str(stops)) + 1, min(canvas.width // 10, 6), 3)
    shown = min(stops, canvas.width // narrowest)
    first = window_start(sight.followed, shown, stops)
    edges = [index * canvas.width // shown for index in range(shown + 1)]
    centres = {first + i: (edges[i] + edges[i + 1] - 1) // 2 for i in range(shown)}
    if shown < stops:
        _draw_overview(canvas, sight, first, shown)
        canvas = canvas.part(0, 1, canvas.width, canvas.height - 1)
    numbers = Numbers.fitting(
        canvas.width // shown, canvas.height - _LEAST_HEIGHT - 1, 2, sight.layer
    )
    padding = int(canvas.height >= 11)
    line = canvas.height - 3 - numbers.rows - 2 * padding
    _draw_line(canvas, sight, centres, line)
    _draw_hops(canvas, sight, centres, line)
    for index, state in enumerate(centres):
        column = canvas.part(edges[index], 0, edges[index + 1] - edges[index], canvas.height)
        column.stands_for(state)
        cell = column.part(0, line + 1, column.width, canvas.height)
        _draw_stop(cell, sight, state, numbers, padding)


def _draw_overview(canvas: Canvas, sight: Sight, first: int, shown: int) -> None:
    """The whole line, small: the part in sight, the route's rides and the agent."""
    look, stops = canvas.look, len(sight.world.states)
    left = canvas.put(1, 0, "1 ", look.faint)
    width = canvas.right(canvas.width - 1, 0, f" {stops}", look.faint) - left
    canvas.put(left, 0, "╌" * width, look.frame)
    for state in range(first, first + shown):
        canvas.put(left + state * width // stops, 0, "━", look.faint)
    for state, pair in sight.on_route.items():
        if sight.world.pair_action[pair] == TRAM:
            canvas.put(left + state * width // stops, 0, "T", look.learners[sight.index])
    if sight.step.next_state >= 0:
        canvas.put(left + sight.step.next_state * width // stops, 0, "@", look.strong)


def _draw_line(canvas: Canvas, sight: Sight, centres: dict[int, int], y: int) -> None:
    look, world, step = canvas.look, sight.world, sight.step
    colour, last = f"bold {look.learners[sight.index]}", len(world.states) - 1
    if 0 not in centres:
        canvas.put(0, y, "╌" * min(centres.values()), look.frame)
    for state, x in centres.items():
        if state < last:
            walk, length = world.pairs(state)[0], centres.get(state + 1, canvas.width) - x - 1
            routed = sight.on_route.get(state) == walk
            ink = look.strong if step.pair == walk else colour if routed else look.frame
            canvas.put(x + 1, y, ("━" if routed else "─") * length, ink)
            if step.pair == walk:
                canvas.put(x + length, y, "▶", ink)
        if state == step.next_state:
            canvas.put(x, y, "@", look.mishap if step.event & BROKE_DOWN else look.agent)
        else:
            ink = colour if state in sight.on_route else look.faint
            canvas.put(x, y, "◉" if state == last else "●", ink)


def _hops(sight: Sight, centres: dict[int, int], width: int) -> list[Hop]:
    hops = []
    for state, x in centres.items():
        for pair in sight.world.pairs(state)[1:]:
            claims = (
                pair == sight.step.pair,
                sight.on_route.get(state) == pair,
                state == sight.inspected,
                True,
            )
            arrival = 2 * state + 1
            label, start = "" if arrival in centres else f"▸{arrival + 1}", min(x + 1, width - 1)
            left, end = start, centres.get(arrival, start + len(label))
            if end >= width:  # no room on the right: the label goes on the left
                left, end = start - len(label), start
            hops.append(Hop(claims.index(True), state, start, left, end, label))
    return hops


def _draw_hops(canvas: Canvas, sight: Sight, centres: dict[int, int], line: int) -> None:
    # Lanes go by position, so that arcs stay put; by rank only when they cannot all be drawn.
    hops = _hops(sight, centres, canvas.width)
    lanes = _share_lanes(hops, line)
    if len(lanes) < len(hops):
        lanes = _share_lanes(sorted(hops), line)
    spacing = max(1, min(3, line // (max(lanes.values(), default=0) + 1)))
    # A stem from a higher lane would cut a label in two, so labels go on last.
    for hop in sorted(
        lanes, key=lambda hop: (not hop.label, lanes[hop] * bool(hop.label), hop), reverse=True
    ):
        _draw_hop(canvas, sight, hop, line - (lanes[hop] + 1) * spacing, line)


def _share_lanes(hops: list[Hop], count: int) -> dict[Hop, int]:
    lanes: dict[Hop, int] = {}
    for hop in hops:
        taken = {n for other, n in lanes.items() if other.left <= hop.end and hop.left <= other.end}
        if free := set(range(count)) - taken:
            lanes[hop] = min(free)
    return lanes


def _draw_hop(canvas: Canvas, sight: Sight, hop: Hop, top: int, line: int) -> None:
    look, step = canvas.look, sight.step
    broke = hop.rank == 0 and step.event & BROKE_DOWN
    heavy = sight.on_route.get(hop.state) == sight.world.pairs(hop.state)[TRAM]
    colour = f"bold {look.learners[sight.index]}"
    ink = look.alarm if broke else (look.strong, colour, "", look.frame)[hop.rank]
    rise, across, fall, side = "┏━┓┃" if heavy else "╭─╮│"
    span = hop.end - hop.start - 1
    if hop.label:
        text = rise + hop.label if hop.left == hop.start else hop.label + fall
        canvas.put(hop.left, top, text, look.faint if hop.rank == 3 else ink)
    else:
        canvas.put(hop.start, top, rise + across * span + fall, ink)
        if hop.rank < 3 and span > 0:
            canvas.put(hop.start + (span + 1) // 2, top, "▶", ink)
    for y in range(top + 1, line):
        for x in (hop.start,) if hop.label else (hop.start, hop.end):
            canvas.put(x, y, side, ink)
    if broke:
        said = " ✗ broke down " if span >= 16 and not hop.label else "✗"
        canvas.put(hop.start + (len(said) > 1), top, said, look.mishap)


def _draw_stop(cell: Canvas, sight: Sight, state: int, numbers: Numbers, padding: int) -> None:
    look, world = cell.look, sight.world
    best = [world.action_of(pair) for pair in sight.best_pairs(state)]
    ink = cell_ink(look, sight, state) if best else look.goal
    if not numbers.rows and sight.layer.foremost != "arrow" and sight.layer.known[state]:
        forms = [value_text(sight, state, numbers.digits)]
    elif not best:
        forms = ["end", "G"]
    elif len(best) == 1:
        forms = [best[0], "T" if best == ["tram"] else "w"]
    else:
        forms = ["any" if sight.layer.given else "tie", "="] if sight.layer.known[state] else ["."]
    body = cell.part(0, 1, cell.width, cell.height - 1)
    looked_at = state == sight.inspected
    name = world.states[state]
    name = cell.fit([f"[{name}]", name]) if looked_at else name
    cell.centre(0, name, f"{look.row} {look.strong}" if looked_at else "")
    body.fill(ink)
    body.centre(padding, forms[0] if numbers.digits >= 4 else forms[-1], ink)
    if state in sight.touched:
        body.put(body.width - 1, 0, "•", ink)
    lines = number_lines(sight, state, numbers, ink, lambda pair: "wT"[world.pair_action[pair]])
    for y, (text, own) in enumerate(lines, padding + 1):
        body.centre(y, text, own)
