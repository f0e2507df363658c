"""One learner's pane: its picture, its latest move and update, and how it is doing."""

from tram_tui.learning.agent import NONE
from tram_tui.ui.draw.canvas import Canvas
from tram_tui.ui.draw.grid import draw_grid, grid_height
from tram_tui.ui.draw.tram import draw_tram, tram_height
from tram_tui.ui.scene import Subject
from tram_tui.ui.words.moves import move_forms, target_forms, write_forms
from tram_tui.ui.words.numbers import fixed, short
from tram_tui.ui.words.routes import route_caption
from tram_tui.ui.words.story import RECENT, recent_return
from tram_tui.worlds.world import MISHAP, GridLayout, World

TEXT_ROWS = 3
CHROME_ROWS = TEXT_ROWS + 2


def picture_height(world: World, width: int, wished: int, most: int) -> int:
    if isinstance(world.layout, GridLayout):
        return grid_height(world.layout, width, wished, most)
    return tram_height(wished, most)


def draw_pane(canvas: Canvas, subject: Subject) -> None:
    look, step = canvas.look, subject.frame.step
    colour, canvas.owner = look.learners[subject.index], subject.index
    inside = canvas.border(colour, heavy=subject.focused)
    ending = "cut · " if step.truncated else "done · " if step.terminated else ""
    score = f" {ending}return {short(step.episode_return)} "
    canvas.right(canvas.width - 2, 0, score, look.alarm if step.truncated else "")
    canvas.label(0, [subject.name], f"bold {colour}", look.width(score))
    _draw_caption(canvas, subject)

    picture = inside.part(0, 0, inside.width, inside.height - TEXT_ROWS)
    if isinstance(subject.world.layout, GridLayout):
        draw_grid(picture, subject, subject.world.layout)
    else:
        draw_tram(picture, subject)
    _draw_latest(inside.part(1, picture.height, inside.width - 2, TEXT_ROWS), subject)


def _draw_caption(canvas: Canvas, subject: Subject) -> None:
    caption, y = route_caption(subject.frame), canvas.height - 1
    end = canvas.label(y, [caption], canvas.look.strong if subject.frame.step.settled else "")
    if count := min(len(subject.history.returns), RECENT):
        mean = fixed(recent_return(subject.history), subject.decimals - 1)
        rough = fixed(recent_return(subject.history), 1, 3)
        forms = [f"mean return, last {count}: {mean}", f"last {count}: {mean}"]
        forms += [f"last {count}: {rough}", ""]
        if text := canvas.fit(forms, canvas.width - end - 3):
            canvas.right(canvas.width - 1 - (canvas.width > 44), y, f" {text} ")


def _draw_latest(canvas: Canvas, subject: Subject) -> None:
    look, frame, step = canvas.look, subject.frame, subject.frame.step
    if step.pair == NONE:
        canvas.paragraph(0, f"{frame.algorithm.title} {frame.algorithm.summary}.", look.faint)
        return
    ink = look.alarm if step.event & MISHAP else look.strong if step.explored else ""
    canvas.put(0, 0, canvas.fit(move_forms(frame)), ink)
    for update in frame.updates[:1]:
        canvas.put(0, 1, canvas.fit(target_forms(frame, update, subject.decimals)))
        written = canvas.fit(write_forms(frame, update, subject.decimals))
        canvas.put(0, 2, written, look.learners[subject.index])
