"""Choosing a world from a list."""

from textual.app import ComposeResult
from textual.widgets import OptionList

from tram_tui.ui.draw.look import Look
from tram_tui.ui.screens.dialog import Dialog
from tram_tui.worlds.catalog import BUILT_IN, load_world
from tram_tui.worlds.world import World


class WorldPicker(Dialog[World]):
    HEADING = "World"
    HINTS = "enter opens · esc cancels"

    def __init__(self, current: str, look: Look) -> None:
        super().__init__(look)
        self._current = current

    def compose_body(self) -> ComposeResult:
        options = OptionList(*BUILT_IN, compact=True)
        options.highlighted = BUILT_IN.index(self._current)
        yield options

    def on_option_list_option_highlighted(self, event: OptionList.OptionHighlighted) -> None:
        self.remark(load_world(BUILT_IN[event.option_index]).rules)

    def on_option_list_option_selected(self, event: OptionList.OptionSelected) -> None:
        self.dismiss(load_world(BUILT_IN[event.option_index]))
