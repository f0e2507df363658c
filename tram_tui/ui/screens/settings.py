"""The settings dialog: a column for each learner, then what they share, then the world's."""

from collections.abc import Callable
from typing import ClassVar, NamedTuple

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal, VerticalScroll
from textual.widgets import Input, Static

from tram_tui.debugger.setup import Setup
from tram_tui.errors import InputError
from tram_tui.exact.policies import policy_names
from tram_tui.learning.recipe import settings_in_use
from tram_tui.learning.settings import OPTIONS, SHARED
from tram_tui.options import Option, Value, written
from tram_tui.ui.background import in_background
from tram_tui.ui.draw.look import Look
from tram_tui.ui.screens.choice import Choice
from tram_tui.ui.screens.dialog import Dialog, text_field

BOTH, THE_WORLD = (0, 1), ()


class Field(NamedTuple):
    option: Option
    owners: tuple[int, ...]  # the learners that it sets
    before: str
    widget: Input | Choice

    @property
    def edited(self) -> bool:
        return self.widget.value != self.before and not self.widget.disabled


class SettingsDialog(Dialog[Callable[[Setup], Setup]]):
    """Answers with an edit, because the run may have moved on while the dialog was open."""

    HEADING = "Settings"
    HINTS = "↑↓ tab move · enter applies · esc cancels"
    AUTO_FOCUS = ""
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("up", "move(-1)", priority=True),
        Binding("down", "move(1)", priority=True),
    ]

    def __init__(self, setup: Setup, focus: int, look: Look) -> None:
        super().__init__(look)
        self._setup, self._column = setup, focus
        world, settings = setup.world, setup.settings
        self._rows = [
            [self._field(option, BOTH, settings[0][option.name])]
            if option.name in SHARED
            else [self._field(option, (index,), settings[index][option.name]) for index in BOTH]
            for option in OPTIONS
        ]
        self._rows += [
            [self._field(option, THE_WORLD, world.parameters[option.name])]
            for option in world.options
        ]
        self._fields = [field for row in self._rows for field in row]
        self._lines: dict[int, Horizontal] = {}  # by row; mounting is slow, so each waits for a use
        self._scroll = VerticalScroll(can_focus=False)

    def compose_body(self) -> ComposeResult:
        with Horizontal(classes="row"):
            yield Static(classes="label")
            for index, name in enumerate(self._setup.names):
                yield Static(self.plain(name), classes=f"learner-{index}")
        yield self._scroll

    async def on_mount(self) -> None:
        await self.on_choice_changed()
        self._focus_row(self._shown_rows()[0])

    async def on_choice_changed(self) -> None:
        """Shows only the settings that make a difference."""
        for index, recipe in enumerate(self._setup.recipes):
            own = [field for field in self._fields if field.owners == (index,)]
            chosen = {f.option.name: f.widget.value for f in own if isinstance(f.widget, Choice)}
            in_use = settings_in_use(recipe.choosing(chosen).settings(self._setup.world))
            for field in own:
                field.widget.disabled = field.option.name not in in_use
        mounting = []
        for at, row in enumerate(self._rows):
            wanted = not all(field.widget.disabled for field in row)
            if at in self._lines:
                self._lines[at].display = wanted
            elif wanted:
                label = Static(self.plain(row[0].option.label), classes="label")
                kind = "row section" if row[0].option.name == SHARED[0] else "row"
                line = self._lines[at] = Horizontal(label, *(f.widget for f in row), classes=kind)
                later = [each for each in self._lines if each > at]
                mounting.append(
                    self._scroll.mount(line, before=self._lines[min(later)] if later else None)
                )
        for each in mounting:
            await each

    def on_descendant_focus(self) -> None:
        for option, owners, _, widget in self._fields:
            if widget is self.focused and not self._remark.has_class("error"):
                self._column = owners[0] if len(owners) == 1 else self._column
                self.remark(f"{option.help[0].upper()}{option.help[1:]}: {option.kind.allowed}.")

    def on_input_changed(self) -> None:
        self._remark.remove_class("error")
        self.on_descendant_focus()

    def action_move(self, by: int) -> None:
        rows = self._shown_rows()
        at = next((i for i, row in enumerate(rows) for f in row if f.widget is self.focused), 0)
        self._focus_row(rows[(at + by) % len(rows)])

    async def answer(self) -> Callable[[Setup], Setup]:
        edits: list[tuple[Field, Value]] = []
        for field in self._fields:
            try:
                edits += [(field, field.option.read(field.widget.value))] if field.edited else []
            except InputError:
                self.set_focus(field.widget)
                raise
        world = self._setup.world
        parameters = {field.option.name: value for field, value in edits if not field.owners}

        def edit(setup: Setup) -> Setup:
            recipes = tuple(
                recipe.choosing({f.option.name: value for f, value in edits if index in f.owners})
                for index, recipe in enumerate(setup.recipes)
            )
            return Setup(world if parameters else setup.world, recipes)

        if parameters:
            world = await in_background(lambda: world.remake(parameters))
        return edit

    def _field(self, option: Option, owners: tuple[int, ...], value: Value) -> Field:
        text, choices = written(value), option.kind.choices
        if option.name == "policy":
            choices = tuple(dict.fromkeys([*policy_names(self._setup.world), text]))
        return Field(option, owners, text, Choice(choices, text) if choices else text_field(text))

    def _shown_rows(self) -> list[list[Field]]:
        rows = [[field for field in row if not field.widget.disabled] for row in self._rows]
        return [row for row in rows if row and row[0].widget.is_attached]

    def _focus_row(self, row: list[Field]) -> None:
        self.set_focus(row[min(self._column, len(row) - 1)].widget)
