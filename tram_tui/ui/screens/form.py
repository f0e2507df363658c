"""A dialog of labelled fields, one to a row."""

from collections.abc import Mapping
from typing import ClassVar, TypeVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal, VerticalScroll
from textual.widgets import Input, Static

from tram_tui.errors import InputError
from tram_tui.options import Kind, Option, Value
from tram_tui.ui.draw.look import Look
from tram_tui.ui.screens.choice import Choice
from tram_tui.ui.screens.dialog import Dialog

Answer = TypeVar("Answer")


class Form(Dialog[Answer]):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("up", "app.focus_previous", priority=True),
        Binding("down", "app.focus_next", priority=True),
    ]
    ABOUT = ""

    def __init__(self, fields: Mapping[str, Input | Choice], look: Look) -> None:
        super().__init__(look)
        self.fields = fields

    def compose_body(self) -> ComposeResult:
        with VerticalScroll(can_focus=False):
            for label, field in self.fields.items():
                with Horizontal(classes="row"):
                    yield Static(self.plain(label), classes="label")
                    yield field

    def on_mount(self) -> None:
        self.remark(self.ABOUT)
        self.set_focus(next(iter(self.fields.values())))

    def typed(self, label: str) -> str:
        return self.fields[label].value.strip()

    def read(self, label: str, kind: Kind) -> Value | None:
        """None for an empty field."""
        try:
            return (
                Option(label, label, "", kind).read(text) if (text := self.typed(label)) else None
            )
        except InputError:
            self.set_focus(self.fields[label])
            raise
