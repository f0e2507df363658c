"""The chart of how the learners have done, episode by episode."""

from tram_tui.ui.draw.canvas import Canvas
from tram_tui.ui.draw.chart import Curve, draw_chart, smoothed
from tram_tui.ui.scene import Scene

_TERMS = (
    ("Q", "the return an action promises"),
    ("return", "an episode's total reward"),
    ("ε", "the chance of a random move"),
    ("α", "how far an update moves Q"),
    ("γ", "the weight of later rewards"),
)


def draw_progress(canvas: Canvas, scene: Scene) -> None:
    look = canvas.look
    inside = canvas.border(look.frame)
    episodes = max(len(subject.history.returns) for subject in scene.subjects)
    window = _window(episodes)
    title = "Return per episode"
    canvas.label(0, [f"{title} · mean of {window}", title] if window > 1 else [title], look.strong)
    if not episodes:
        _draw_terms(inside.part(1, 0, inside.width - 2, inside.height))
        return
    curves = [
        Curve(
            each.name,
            look.learners[each.index],
            each.index,
            *smoothed(past, 2 * inside.width, window),
        )
        for each in sorted(scene.subjects, key=lambda each: each.focused)
        if len(past := each.history.returns)
    ]
    plot = inside.part(0, 0, inside.width - 1, inside.height)
    draw_chart(plot, curves, "episode", scene.report.snapshot.changed_at)


def _window(episodes: int) -> int:
    """A round number near a tenth of the run."""
    sizes = (digit * 10**power for power in range(8) for digit in (1, 2, 5))
    return int(max(size for size in sizes if size <= max(1, episodes // 10)))


def _draw_terms(canvas: Canvas) -> None:
    """Until there is a return to chart, the space explains the words."""
    spacing = 2 if canvas.height >= 2 * len(_TERMS) + 3 else 1
    top = max(0, (canvas.height - spacing * (len(_TERMS) + 1) - 1) // 2)
    left = max(0, (canvas.width - 36) // 2)
    for index, (term, meaning) in enumerate(_TERMS):
        spans = [(term, canvas.look.strong), (f"  {meaning}", "")]
        canvas.spans(left, top + index * spacing, spans)
    note = "The chart starts after episode 1."
    canvas.put(left, top + len(_TERMS) * spacing + 1, note, canvas.look.faint)
