"""Keeps files close behind something that changes, and is idle while nothing does."""

import os
import random
import threading
from collections.abc import Callable
from itertools import count
from pathlib import Path

from tram_tui.errors import InputError
from tram_tui.files import replacing

# With the time that saving takes on a busy machine, this keeps a loss under 5 seconds.
DELAY_SECONDS = 3.0


class Keeper:
    """It saves on a thread of its own, so a stuck terminal or a slow disk stops nothing else."""

    def __init__(self, path: Path, save: Callable[[], None]) -> None:
        """`save` writes the file at `path`, and any whose names begin with its name."""
        self.failing = False
        self._save = save
        self._unsaved = False
        self._timer: threading.Timer | None = None
        self._noting, self._writing = threading.Lock(), threading.Lock()
        for draft in path.parent.iterdir():  # SIGKILL may have left one
            if draft.name.startswith(f".{path.name}.") and draft.suffix == ".part":
                draft.unlink(missing_ok=True)

    def changed(self) -> None:
        with self._noting:
            self._unsaved = True
            if not self._timer:
                # A class that acts together would otherwise all save at the same moment.
                delay = DELAY_SECONDS * random.uniform(0.4, 1)
                self._timer = threading.Timer(delay, self.flush)
                self._timer.daemon = True
                self._timer.start()

    def flush(self) -> None:
        with self._writing:
            with self._noting:
                if self._timer:
                    self._timer.cancel()
                wanted, self._unsaved, self._timer = self._unsaved or self.failing, False, None
            if wanted:
                self._write()

    def _write(self) -> None:
        try:
            self._save()
        except InputError:
            self.failing = True
        else:
            self.failing = False


def write_privately(path: Path, data: bytes) -> None:
    with replacing(path) as file:
        os.fchmod(file.fileno(), 0o600)
        file.write(data)


def set_aside(path: Path) -> None:
    """Moves a file that cannot be opened out of the way of the next save."""
    places = (path.with_name(f"{path.name}.unopened-{number}") for number in count(1))
    path.rename(next(place for place in places if not place.exists()))
