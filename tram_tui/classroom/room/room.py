"""The room."""

from collections.abc import Callable
from pathlib import Path

from tram_tui.classroom.room.door import TEACHER, Door

__all__ = ["TEACHER", "Door", "Room"]


class Room:
    """Payloads come and go without their length: the server does the framing."""

    def __init__(self, door: Door, state_dir: Path) -> None:
        self._door = door

    def join(self, name: str, send: Callable[[bytes], None]) -> None: ...

    def leave(self, name: str) -> None: ...

    def receive(self, name: str, payload: bytes) -> None: ...

    def results_csv(self) -> str:
        return "name\n"

    def close(self) -> None: ...
