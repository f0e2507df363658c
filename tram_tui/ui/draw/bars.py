"""The lines across the screen: the status, the story and the keys."""

from collections.abc import Callable

from tram_tui.learning.learner import Frame
from tram_tui.ui.draw.canvas import Canvas, Span
from tram_tui.ui.keys import KEYS
from tram_tui.ui.scene import Scene, Subject
from tram_tui.ui.words.numbers import chance, fixed, short
from tram_tui.ui.words.story import story
from tram_tui.worlds.world import FELL, TramLayout


def draw_status(canvas: Canvas, scene: Scene) -> None:
    look, report = canvas.look, scene.report
    episode, step = report.snapshot.position
    if scene.view.single:
        step = scene.focused.frame.step.number
    state = "playing" if report.playing else "paused"
    speed = f" {report.speed}" if report.playing or report.speed != "auto" else ""
    title = (canvas.fit([scene.world.title], max(12, canvas.width // 5)), look.strong)
    where = [(f"episode {episode}", ""), (f"step {step}", "")]
    doing = (state + speed, look.strong)
    settings = [
        _setting(canvas, scene, "ε", lambda frame: chance(frame.step.epsilon)),
        _setting(canvas, scene, "α", _alpha),
        _setting(canvas, scene, "γ", lambda frame: short(frame.settings.gamma)),
        [(f"seed {scene.focused.frame.settings.seed}", "")],
    ]
    forms = [([title, *where, doing], settings[:count]) for count in (4, 3, 2, 1)]
    forms += [([*where, doing], settings[:1]), ([*where, (state, look.strong)], settings[:1])]
    for (left, right), gap in [*((form, " · ") for form in forms), (forms[-1], " ")]:
        lefts, rights = _joined([[span] for span in left], gap, canvas), _joined(right, gap, canvas)
        widths = [sum(look.width(text) for text, _ in side) for side in (lefts, rights)]
        if sum(widths) + 3 <= canvas.width:
            break
    canvas.spans(1, 0, lefts)
    canvas.spans(max(canvas.width - 1 - widths[1], widths[0] + 2), 0, rights)


def _alpha(frame: Frame) -> str:
    alpha = frame.settings.alpha
    return alpha if isinstance(alpha, str) else chance(alpha)


def _setting(canvas: Canvas, scene: Scene, name: str, read: Callable[[Frame], str]) -> list[Span]:
    """One value, or each learner's in its own colour."""
    shown = [scene.focused] if scene.view.single else scene.subjects
    values = [(read(subject.frame), canvas.look.learners[subject.index]) for subject in shown]
    if len({text for text, _ in values}) == 1:
        return [(f"{name} {values[0][0]}", "")]
    return [(f"{name} ", ""), values[0], (" vs ", canvas.look.faint), values[1]]


def _joined(items: list[list[Span]], gap: str, canvas: Canvas) -> list[Span]:
    return [span for item in items for span in [(gap, canvas.look.faint), *item]][1:]


def draw_story(canvas: Canvas, scene: Scene, has_table: bool) -> None:
    look, notice = canvas.look, scene.report.notice
    text = canvas.part(1, 0, canvas.width - 2, canvas.height)
    if scene.view.inspected is not None and not has_table:
        text.paragraph(0, _inspection(scene.focused))
    elif notice:
        text.paragraph(0, notice.text, look.alarm if notice.is_error else look.strong)
    elif scene.view.welcome:
        legend = text.part(0, 0, text.width, text.height - 1)
        row = min(legend.paragraph(0, _legend(scene)), legend.height)
        forms = ["Press space to watch them learn, or n for one step.", "Press space."]
        text.put(0, row, text.fit(forms), look.strong)
    else:
        text.paragraph(0, _aside(scene) or story(scene.report.snapshot))


def _inspection(subject: Subject) -> str:
    """The table's row for the inspected state, where there is no room for the table."""
    world, agent, state = subject.world, subject.frame.agent, subject.attention
    entries = [
        f"{world.action_of(pair)} {fixed(agent.q[pair], subject.decimals)} "
        f"(P {chance(round(likely, 3))}, n {agent.visits[pair]})"
        for pair, likely in zip(world.pairs(state), subject.frame.chances(state), strict=True)
    ]
    return f"{world.states[state]}: {', '.join(entries) or 'an end state, worth 0'}"


def _legend(scene: Scene) -> str:
    if isinstance(scene.world.layout, TramLayout):
        return (
            "@ is the agent, on its way to ◉. It can walk (w) along the line, or take the tram "
            "(T) over an arc, which may break down."
        )
    return (
        "@ is the agent, on its way from S to G. ░ is a cliff: a fall costs 100. Arrows will "
        "show each cell's best move so far, and lighter cells are worth more."
    )


def _aside(scene: Scene) -> str | None:
    """A word on the step just taken, where people often misread it."""
    if scene.report.playing:
        return None
    for subject in [scene.focused] if scene.view.single else scene.subjects:
        step = subject.frame.step
        if step.truncated:
            return (
                f"{subject.name}'s episode was cut at {step.number:,} steps. A time limit is not "
                "an end state, so the last target still counts on what would have followed."
            )
        if step.event & FELL and not step.terminated:
            return (
                f"{subject.name} fell, for a reward of {short(step.reward)}. A fall is not the "
                "end of the episode: the agent is put back at the start, and carries on."
            )
    return None


def draw_keys(canvas: Canvas, scene: Scene) -> None:
    keys = [key for key in KEYS if key.hint]
    while sum(len(key.shown) + len(key.hint) + 3 for key in keys) > canvas.width:
        last_to_come = max(key.rank for key in keys)
        keys = [key for key in keys if key.rank < last_to_come]
    x = 1
    for key in keys:
        hint = "pause" if key.action == "play" and scene.report.playing else key.hint
        x = canvas.spans(x, 0, [(key.shown, canvas.look.key), (f" {hint}  ", canvas.look.faint)])


def draw_too_small(canvas: Canvas, least: tuple[int, int]) -> None:
    text = f"Terminal too small: {canvas.width}x{canvas.height}. It needs {least[0]}x{least[1]}."
    canvas.paragraph(0, f"{text} q quits.", canvas.look.strong)
