"""Finds a lesson by the name that a user typed."""

from pathlib import Path

from tram_tui.errors import InputError, quoted
from tram_tui.lessons.lesson import Lesson
from tram_tui.lessons.lesson_file import file_lesson
from tram_tui.lessons.names import BUILT_IN
from tram_tui.options import listed
from tram_tui.worlds.catalog import read_text

__all__ = ["BUILT_IN", "load_lesson"]


def load_lesson(name_or_path: str | Path) -> Lesson:
    name = str(name_or_path)
    path = Path(__file__).parent / "builtin" / f"{name}.toml" if name in BUILT_IN else Path(name)
    if path.suffix.lower() != ".toml":
        known = listed([*BUILT_IN, "a .toml file"])
        raise InputError(f"there is no lesson {quoted(name)}: use {known}")
    return file_lesson(name, read_text(name, path))
