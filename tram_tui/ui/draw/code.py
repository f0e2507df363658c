"""Inside a step: the pseudocode, with the current line marked and its variables filled in."""

from tram_tui.ui.draw.canvas import Canvas, window_start
from tram_tui.ui.scene import Scene
from tram_tui.ui.sight import decimals_for
from tram_tui.ui.walk import Walk
from tram_tui.ui.words.phases import commentary, filled_in


def draw_code(canvas: Canvas, scene: Scene, walk: Walk) -> None:
    look, index, snapshot = canvas.look, walk.learner, scene.report.snapshot
    inside = canvas.border(look.frame)
    title = f"Inside the step · {snapshot.setup.names[index]}"
    canvas.label(0, [title], f"bold {look.learners[index]}")
    canvas.label(
        canvas.height - 1, ["i next phase · n finish the step · b back", "i next"], look.faint
    )
    shown = min(inside.height, len(walk.code))
    spacing = 2 if inside.height >= 2 * shown else 1
    top, first = (
        (inside.height - spacing * (shown - 1) - 1) // 2,
        window_start(walk.phase, shown, len(walk.code)),
    )
    names = 13 if inside.width >= 76 else 2
    column = names + max(look.width(line.code) for line in walk.code) + 3
    for at in range(first, first + shown):
        row, line = inside.part(0, top + spacing * (at - first), inside.width, 1), walk.code[at]
        ink = f"{look.row} {look.strong}" if at == walk.phase else look.faint * (at > walk.phase)
        row.fill(ink)
        row.put(0, 0, " ▸"[at == walk.phase] + line.phase * (names > 2), ink)
        row.put(names, 0, line.code, ink)
        if at <= walk.phase:
            forms = filled_in(
                line.phase, walk.before[index], snapshot.frames[index], decimals_for(scene.world)
            )
            row.put(column, 0, row.fit(forms, row.width - column), f"{ink} {look.learners[index]}")


def draw_commentary(canvas: Canvas, scene: Scene, walk: Walk, has_code: bool) -> None:
    frames = walk.before[walk.learner], scene.report.snapshot.frames[walk.learner]
    places = decimals_for(scene.world)
    lines = commentary(walk.name, *frames, places)
    if not has_code:
        code = [f"{walk.name}: {walk.code[walk.phase].code}"]
        lines = [code, filled_in(walk.name, *frames, places), *lines[::-1]]
    for y, forms in enumerate(lines):
        canvas.put(0, y, canvas.fit(forms))
