"""The lines across the screen: the status, the story and the keys."""

from collections.abc import Callable

from tram_tui.learning.agent import EPSILON_GREEDY, SOFTMAX, UCB
from tram_tui.learning.frame import Frame
from tram_tui.learning.loop import is_over
from tram_tui.ui.draw.canvas import Canvas, Span
from tram_tui.ui.draw.grid import ARROWS
from tram_tui.ui.draw.panels import draw_hints
from tram_tui.ui.keys import KEYS
from tram_tui.ui.scene import Scene
from tram_tui.ui.words.numbers import chance, short
from tram_tui.worlds.world import GridLayout


def draw_status(canvas: Canvas, scene: Scene) -> None:
    look, report = canvas.look, scene.report
    episode, step = report.snapshot.position
    if scene.view.single:
        step = scene.focused.frame.step.number
    state = "playing" if report.playing else "paused"
    speed = f" {report.speed}" if report.playing or report.speed != "auto" else ""
    speed = ", driving" if scene.view.driving else speed
    title = (canvas.fit([scene.world.title], max(12, canvas.width // 4)), look.strong)
    where = [(f"episode {episode}", ""), (f"step {step}", "")]
    doing = (state + speed, look.strong)
    settings = [
        _setting(canvas, scene, "ε", _epsilon),
        _setting(
            canvas, scene, "τ", lambda f: short(f.settings.temperature) * (f.step.rule == SOFTMAX)
        ),
        _setting(canvas, scene, "c", lambda f: short(f.settings.ucb_c) * (f.step.rule == UCB)),
        _setting(canvas, scene, "α", _alpha),
        _setting(canvas, scene, "γ", lambda frame: short(frame.settings.gamma)),
        [(f"seed {scene.focused.frame.settings.seed}", "")],
    ]
    if report.breakpoints.count:
        settings.insert(1, [(f"● {report.breakpoints.count}", look.alarm)])
    settings = [spans for spans in settings if spans]
    forms = [([title, *where, doing], settings[:count]) for count in range(len(settings), 0, -1)]
    forms += [([*where, doing], settings[:1]), ([*where, (state, look.strong)], settings[:1])]
    for (left, right), gap in [*((form, " · ") for form in forms), (forms[-1], " ")]:
        lefts, rights = _joined([[span] for span in left], gap, canvas), _joined(right, gap, canvas)
        widths = [sum(look.width(text) for text, _ in side) for side in (lefts, rights)]
        if sum(widths) + 3 <= canvas.width:
            break
    canvas.spans(1, 0, lefts)
    canvas.spans(max(canvas.width - 1 - widths[1], widths[0] + 2), 0, rights)


def _epsilon(frame: Frame) -> str:
    return chance(frame.step.epsilon) if frame.step.rule == EPSILON_GREEDY else "n/a"


def _alpha(frame: Frame) -> str:
    alpha = frame.settings.alpha
    if "alpha" not in frame.algorithm.settings:
        return ""
    return alpha if isinstance(alpha, str) else chance(alpha)


def _setting(canvas: Canvas, scene: Scene, name: str, read: Callable[[Frame], str]) -> list[Span]:
    """One value, or each learner's in its own colour."""
    values = [(read(each.frame), canvas.look.learners[each.index]) for each in scene.shown]
    if len({text for text, _ in values}) == 1:
        return [(f"{name} {values[0][0]}", "")] if values[0][0] else []
    return [(f"{name} ", ""), *_joined([[each] for each in values if each[0]], " vs ", canvas)]


def _joined(items: list[list[Span]], gap: str, canvas: Canvas) -> list[Span]:
    return [span for item in items for span in [(gap, canvas.look.faint), *item]][1:]


def draw_keys(canvas: Canvas, scene: Scene) -> None:
    if scene.view.driving:
        draw_hints(canvas, _driving_hints(scene, canvas.width))
        return
    keys = [key for key in KEYS if key.hint]
    while sum(len(key.shown) + len(key.hint) + 3 for key in keys) > canvas.width:
        last_to_come = max(key.rank for key in keys)
        keys = [key for key in keys if key.rank < last_to_come]
    playing = scene.report.playing
    draw_hints(
        canvas, [(k.shown, "pause" if k.hint == "play" and playing else k.hint) for k in keys]
    )


def _driving_hints(scene: Scene, width: int) -> list[tuple[str, str]]:
    world, step = scene.world, scene.focused.frame.step
    state = int(world.model.start_state[0]) if is_over(step) else step.next_state
    names = [world.action_of(pair) for pair in world.pairs(state)]
    moves = [(str((at + 1) % 10), name) for at, name in enumerate(names[:10])]
    if isinstance(world.layout, GridLayout) and len(names) > 1:
        moves = [("arrows", "move"), *((key, ARROWS.get(name, name)) for key, name in moves[4:])]
    hints = [*moves, ("m", "stop driving"), ("b", "back"), ("y", "why"), ("q", "quit")]
    fits = sum(len(key) + len(does) + 3 for key, does in hints) <= width
    return hints if fits else [*moves, ("m", "stop")]
