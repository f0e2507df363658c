"""Runs a seat once, unseen, in the warm parent: what that imports and caches is then shared."""

import gc
import socket
import tempfile
from collections.abc import Callable
from pathlib import Path

from textual.pilot import Pilot

from tram_tui.classroom.seat.app import SeatApp

_KEYS = ("enter", "n", "e")


def rehearse(make_app: Callable[[Path, socket.socket], SeatApp]) -> None:
    async def act(pilot: Pilot[object]) -> None:
        for key in _KEYS:
            await pilot.press(key)
            pilot.app.screen._compositor.render_strips()
        pilot.app.exit()

    ours, theirs = socket.socketpair()
    with ours, theirs, tempfile.TemporaryDirectory() as folder:
        app = make_app(Path(folder) / "run.json", theirs)
        app.run(headless=True, auto_pilot=act, size=(80, 24))
        app.save()
    gc.unfreeze()  # the app froze all of this as it started
