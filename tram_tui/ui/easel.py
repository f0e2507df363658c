"""Shows a canvas, and repaints only what changed. Textual does not compare frames itself."""

from functools import lru_cache

from rich.segment import Segment
from rich.style import Style
from textual import events
from textual.geometry import Region
from textual.message import Message
from textual.strip import Strip
from textual.widget import Widget

from tram_tui.ui.draw.canvas import Box, Canvas


@lru_cache(1024)
def _style(paper: str, ink: str) -> Style:
    return Style.parse(f"{paper} {ink}")


def segments_of(canvas: Canvas, y: int, width: int) -> list[Segment]:
    paper = canvas.look.paper
    return [Segment(text, _style(paper, ink)) for text, ink in canvas.runs(y, width)]


class Easel(Widget):
    ALLOW_SELECT = False

    class Picked(Message):
        """A state was clicked, or dragged over."""

        def __init__(self, state: int, owner: int | None) -> None:
            super().__init__()
            self.state, self.owner = state, owner

    def __init__(self) -> None:
        super().__init__()
        self.canvas: Canvas | None = None
        self.key: object = None  # of the lasting painter that drew the canvas
        self._box: Box | None = None
        self.display = False

    def place(self, box: Box | None) -> None:
        if box != self._box:
            self._box = box
            self.display = box is not None
            if box:
                self.styles.offset = (box.x, box.y)
                self.styles.width, self.styles.height = box.width, box.height

    def show(self, canvas: Canvas) -> None:
        old, self.canvas = self.canvas, canvas
        shape = canvas.width, canvas.height, canvas.look
        if old is None or (old.width, old.height, old.look) != shape:
            self.refresh()
            return
        dirty = []
        for y, (chars, inks) in enumerate(zip(canvas.chars, canvas.inks, strict=True)):
            old_chars, old_inks = old.chars[y], old.inks[y]
            if chars != old_chars or inks != old_inks:
                # A row is always resent from its left edge, so only the right end can be saved.
                end = canvas.width
                while chars[end - 1] == old_chars[end - 1] and inks[end - 1] == old_inks[end - 1]:
                    end -= 1
                end += end < canvas.width and chars[end] == ""
                dirty.append(Region(0, y, end, 1))
        if dirty:
            self.refresh(*dirty)

    def render_line(self, y: int) -> Strip:
        canvas = self.canvas
        if canvas is None or y >= canvas.height:
            return Strip.blank(self.size.width, self.rich_style)
        return Strip(segments_of(canvas, y, canvas.width), canvas.width)

    def on_mouse_move(self, event: events.MouseMove) -> None:
        if event.button:
            self.on_mouse_down(event)

    def on_mouse_down(self, event: events.MouseEvent) -> None:
        if self.canvas and (state := self.canvas.state_at(event.x, event.y)) is not None:
            self.post_message(self.Picked(state, self.canvas.owner))
