"""Pickers that load what is on their list, whatever is typed."""

from collections.abc import Mapping
from typing import TypeVar

from tram_tui.errors import InputError, quoted
from tram_tui.ui.draw.look import Look
from tram_tui.ui.screens.pickers import Picker

Picked = TypeVar("Picked")


class Menu(Picker[Picked]):
    PROMPT = "or type its name"

    def __init__(
        self, heading: str, items: Mapping[str, tuple[Picked, str]], current: str, look: Look
    ) -> None:
        """Each item has what it answers with, and a description."""
        self.HEADING, self.NAMES, self._items = heading, tuple(items), items
        super().__init__(current, look)

    def describe(self, name: str) -> str:
        return self._items[name][1]

    def load(self, name: str) -> Picked:
        if name not in self._items:
            raise InputError(f"there is no {quoted(name)} in this classroom: pick from the list")
        return self._items[name][0]
