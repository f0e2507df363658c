"""The lines under the panes: a notice, the welcome, or the story so far."""

from tram_tui.ui.draw.canvas import Canvas
from tram_tui.ui.draw.code import draw_commentary
from tram_tui.ui.scene import Scene
from tram_tui.ui.subject import Subject
from tram_tui.ui.words.asides import aside, unrewarded
from tram_tui.ui.words.legend import legend
from tram_tui.ui.words.numbers import chance, fixed
from tram_tui.ui.words.story import story

_DRIVING = (
    "You choose the moves, and both learners learn from the same outcome. A rule that needs a′, "
    "such as SARSA, writes when you make the next move."
)


def draw_narration(canvas: Canvas, scene: Scene, has_table: bool) -> None:
    look, notice = canvas.look, scene.report.notice
    text = canvas.part(1, 0, canvas.width - 2, canvas.height)
    if scene.report.walk and not notice:
        draw_commentary(text, scene, scene.report.walk, has_table)
    elif scene.view.inspected is not None and not has_table:
        text.paragraph(0, _inspection(scene.focused))
    elif notice:
        text.paragraph(0, notice.text, look.alarm if notice.is_error else look.strong)
    elif scene.view.welcome:
        above = text.part(0, 0, text.width, text.height - 1)
        opening = legend(scene.world)
        if len(above.wrap(opening)) > above.height:
            opening = opening.partition(". ")[0] + "."
        row = min(above.paragraph(0, opening), above.height)
        forms = [
            "Press space to watch them learn, n for one step, or l for a lesson.",
            "Press space, or l for a lesson.",
        ]
        text.put(0, row, text.fit(forms), look.strong)
    elif scene.view.driving:
        remarks = filter(None, map(aside, scene.shown))
        text.paragraph(0, next(remarks, _DRIVING))
    else:
        tellers = [unrewarded] if scene.report.playing else [aside, unrewarded]
        remarks = filter(None, (tell(subject) for tell in tellers for subject in scene.shown))
        text.paragraph(
            0, next(remarks, None) or story(scene.subjects, scene.report.snapshot.changed_at)
        )


def _inspection(subject: Subject) -> str:
    """The table's row for the inspected state, where there is no room for the table."""
    world, frame, state = subject.world, subject.frame, subject.sight.attention
    layer = subject.sight.layer
    entries = [
        world.action_of(pair)
        + ("" if layer.by_pair is None else f" {fixed(layer.by_pair[pair], layer.decimals)}")
        + (" (" if frame.algorithm.opaque else f" (P {chance(round(likely, 3))}, ")
        + f"n {frame.agent.visits[pair]})"
        for pair, likely in zip(world.pairs(state), frame.chances(state), strict=True)
    ]
    value = f" V {fixed(layer.by_state[state], layer.decimals)}," if layer.by_pair is None else ""
    return f"{world.states[state]}:{value} {', '.join(entries) or 'an end state, worth 0'}"
