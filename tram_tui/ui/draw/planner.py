"""The planning screen: value iteration beside policy evaluation."""

from dataclasses import replace
from functools import partial
from typing import NamedTuple

from tram_tui.exact.planning import Planning
from tram_tui.ui.draw.canvas import Box, Canvas
from tram_tui.ui.draw.panels import FULL_SIZE, Panel, draw_hints, in_a_row
from tram_tui.ui.draw.picture import draw_picture, picture_height
from tram_tui.ui.draw.sheet import draw_sheet
from tram_tui.ui.draw.tables import layer_sheet
from tram_tui.ui.sight import Sight
from tram_tui.ui.subject import solved_layer
from tram_tui.ui.words.backups import backup_forms
from tram_tui.ui.words.numbers import fixed, short
from tram_tui.worlds.world import GridLayout

_HINTS = [("n", "sweep"), ("b", "back"), ("esc", "leave"), ("space", "play"), ("e", "to the end")]
_HINTS += [("p", "policy"), ("r", "restart")]
_TEXT_ROWS = 3


class Plans(NamedTuple):
    plannings: tuple[Planning, Planning]  # value iteration, then evaluation
    policy: str
    inspected: int
    focus: int
    playing: bool


def arrange_planner(plans: Plans, width: int, height: int) -> list[Panel]:
    world = plans.plannings[0].world
    # A map that would scroll in half the width gets all of it, if that is enough.
    needed = 4 * len(world.layout.rows[0]) + 2 if isinstance(world.layout, GridLayout) else 0
    both = width >= FULL_SIZE[0] and not width // 2 < needed <= width
    shown = (0, 1) if both else (plans.focus,)
    hints = _HINTS if both else [*_HINTS[:3], ("tab", "the other"), *_HINTS[3:]]
    free = height - 6 - _TEXT_ROWS
    most = free - 5 if free >= 9 else free
    rows = picture_height(world, width // len(shown) - 2, min(most, free * 3 // 5), most)
    rows += _TEXT_ROWS + 2
    sights = {index: _sight(plans, index) for index in shown}
    panes = [partial(_draw_plan, plans=plans, sight=sight) for sight in sights.values()]
    panels = [
        Panel(Box(0, 0, width, 1), partial(_draw_status, plans=plans)),
        Panel(Box(0, height - 1, width, 1), partial(draw_hints, hints=hints)),
        Panel(Box(0, rows + 1, width, 2), _draw_explanation),
        *in_a_row(Box(0, 1, width, rows), panes),
    ]
    if height - rows - 4 >= 5:
        tables = [partial(_draw_table, sight=sight) for sight in sights.values()]
        panels += in_a_row(Box(0, rows + 3, width, height - rows - 4), tables)
    return panels


def _sight(plans: Plans, index: int) -> Sight:
    planning = plans.plannings[index]
    layer = replace(solved_layer(planning.world, "Q", planning.now), foremost="value")
    if planning.policy is not None:
        layer = replace(layer, scores=planning.policy, route=(), given=True)
    return Sight(planning.world, layer, index, plans.inspected)


def _draw_status(canvas: Canvas, plans: Plans) -> None:
    first, doing = plans.plannings[0], "playing" if plans.playing else "paused"
    sweeps = max(planning.count for planning in plans.plannings)
    status = f"sweep {sweeps} · {doing} · γ {short(first.gamma)}"
    forms = [f"{first.world.title} · planning with the model known · {status}", status]
    canvas.put(1, 0, canvas.fit(forms, canvas.width - 2), canvas.look.strong)


def _draw_explanation(canvas: Canvas) -> None:
    canvas.part(1, 0, canvas.width - 2, canvas.height).paragraph(
        0,
        "No agent moves here. A sweep works out every Q from the rules and the last sweep's V. "
        "Then V is the best Q, or the policy's average Q.",
    )


def _draw_plan(canvas: Canvas, plans: Plans, sight: Sight) -> None:
    look, planning, world = canvas.look, plans.plannings[sight.index], sight.world
    colour, state, places = look.learners[sight.index], plans.inspected, sight.layer.decimals
    inside, canvas.owner = canvas.border(colour), sight.index
    title = f"Policy evaluation · {plans.policy}" if sight.index else "Value iteration"
    canvas.label(0, [title, plans.policy], f"bold {colour}")
    draw_picture(inside.part(0, 0, inside.width, inside.height - _TEXT_ROWS), sight)
    text = inside.part(1, inside.height - _TEXT_ROWS, inside.width - 2, _TEXT_ROWS)
    if not planning.count:
        text.put(0, 0, "Every V starts at 0. Press n.", look.faint)
        return
    caption = f"largest change {planning.change:.3g}"
    caption = f"converged in {planning.count:,} sweeps" if planning.converged else caption
    canvas.label(canvas.height - 1, [caption], look.strong)
    name = world.states[state]
    if not world.pairs(state):
        text.put(0, 0, text.fit([f"{name} is an end state, worth 0"]))
        return
    pair = sight.best_pairs(state)[0]
    worked = f"Q({name} {world.action_of(pair)}) = {fixed(planning.now.q[pair], places)}"
    text.put(0, 0, text.fit([worked]))
    text.put(0, 1, text.fit(backup_forms(world, pair, planning.earlier, planning.gamma, places)))
    old, new = (fixed(values[state], places) for values in (planning.earlier, planning.now.v))
    how = "mean Q" if sight.index else "max Q"
    text.put(0, 2, text.fit([f"V({name}) = {how}: {old} → {new}", f"V {old} → {new}"]), colour)


def _draw_table(canvas: Canvas, sight: Sight) -> None:
    name = "evaluation" if sight.index else "value iteration"
    draw_sheet(canvas, layer_sheet(sight, canvas.width, {}), sight.index, name)
