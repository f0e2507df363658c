"""Choosing a lesson: from the list, or by typing a path where files may be used."""

from collections.abc import Sequence

from tram_tui.errors import InputError, quoted
from tram_tui.lessons.catalog import BUILT_IN, load_lesson
from tram_tui.lessons.lesson import Lesson
from tram_tui.ui.draw.look import Look
from tram_tui.ui.screens.pickers import Picker


class LessonPicker(Picker[Lesson]):
    HEADING = "Lesson"

    def __init__(self, current: str, look: Look, extra: Sequence[Lesson], paths: bool) -> None:
        self._extra = {f"extra-{at}": each for at, each in enumerate(extra, 1)}
        self._paths = paths
        self.NAMES = (*BUILT_IN, *self._extra)
        self.PROMPT = "or type its name" + ", or the path of a .toml file" * paths
        super().__init__(current, look)
        for at, name in enumerate(self.NAMES):
            self._list.replace_option_prompt_at_index(
                at, self.plain(f"{name:<12}{self.load(name).title}")
            )

    def describe(self, name: str) -> str:
        return self.load(name).summary

    def load(self, name: str) -> Lesson:
        if name in self._extra:
            return self._extra[name]
        if name not in BUILT_IN and not self._paths:
            raise InputError(f"there is no lesson {quoted(name)}: choose one from the list")
        return load_lesson(name)
