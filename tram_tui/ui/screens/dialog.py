"""What every dialog shares: a frame, a line for help or an error, and escape to leave."""

from typing import ClassVar, TypeVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Vertical
from textual.content import Content
from textual.screen import ModalScreen
from textual.widgets import Input, Static

from tram_tui.errors import InputError
from tram_tui.ui.draw.look import Look

Answer = TypeVar("Answer")


class Dialog(ModalScreen[Answer]):
    BINDINGS: ClassVar[list[BindingType]] = [Binding("escape", "dismiss", priority=True)]
    HEADING = ""
    HINTS = "enter applies · esc cancels"

    def __init__(self, look: Look) -> None:
        super().__init__()
        self.look = look
        self._remark = Static(classes="remark")

    def compose(self) -> ComposeResult:
        with Vertical(classes="dialog") as frame:
            frame.border_title = self.plain(self.HEADING)
            frame.border_subtitle = self.plain(self.HINTS)
            yield from self.compose_body()
            yield self._remark

    def compose_body(self) -> ComposeResult:
        raise NotImplementedError

    def plain(self, text: str) -> Content:
        """Text that is never taken as markup."""
        return Content(self.look.spell(text))

    def remark(self, said: str | InputError) -> None:
        self._remark.update(self.plain(str(said)))
        self._remark.set_class(isinstance(said, InputError), "error")


def text_field(value: str = "", placeholder: str = "") -> Input:
    field = Input(value, placeholder, compact=True, max_length=1000)
    field.cursor_blink = False  # a paused app writes nothing
    return field
