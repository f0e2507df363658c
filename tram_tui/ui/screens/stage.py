"""Runs the player off the event loop, and paints what it reports."""

import asyncio
import math
import time
from contextlib import suppress
from dataclasses import replace
from typing import Any

from textual import getters
from textual.app import ComposeResult
from textual.screen import Screen

from tram_tui.debugger.timeline import Timeline
from tram_tui.ui.background import in_background
from tram_tui.ui.draw.canvas import Canvas
from tram_tui.ui.draw.layout import MOST_PANELS, arrange, fitted
from tram_tui.ui.draw.look import Look
from tram_tui.ui.easel import Easel
from tram_tui.ui.player import Job, Player, Report
from tram_tui.ui.scene import Scene, View
from tram_tui.ui.terminal import TerminalApp

# While the run moves by itself, frames give way so as to stay under both.
FRAMES_A_SECOND = 30
BYTES_A_SECOND = 70_000


class Stage(Screen[None]):
    app = getters.app(TerminalApp)

    def __init__(self, timeline: Timeline, look: Look, single: bool) -> None:
        super().__init__()
        self.player = Player(timeline)
        self.report = self.player.report()
        self.view = View(single=single)
        self.look = look
        self._easels = [Easel() for _ in range(MOST_PANELS)]
        self._wake = asyncio.Event()
        self._working = False
        self._painted: object = None
        self._painted_at, self._bytes_then = 0.0, 0
        self._next_paint: asyncio.TimerHandle | None = None
        self._view_changed = False

    def compose(self) -> ComposeResult:
        self.paint()
        yield from self._easels

    def on_mount(self) -> None:
        self.run_worker(self._keep_working())

    def on_resize(self) -> None:
        self.on_screen_resume()

    def on_screen_resume(self) -> None:
        if self._painted != (self.app.size, self.report):
            self.paint()

    @property
    def idle(self) -> bool:
        """Whether all that was asked for is done."""
        return not (self._working or self.player.busy or self._view_changed)

    @property
    def scene(self) -> Scene:
        return Scene(self.report, fitted(self.view, *self.app.size))

    def ask(self, job: Job) -> None:
        self.view = replace(self.view, welcome=False)
        self.player.ask(job)
        self._wake.set()

    def look_at(self, **changes: Any) -> None:
        """Changes the view. Paints coalesce, so a held key builds no backlog."""
        self.view = replace(self.view, welcome=False, **changes)
        self._tell_player_what_shows()
        self._view_changed = True
        self.check_idle()

    def on_idle(self) -> None:
        if self._view_changed:
            self.paint()

    def wear(self, look: Look) -> None:
        self.look = look
        self.look_at()

    def paint(self) -> None:
        if self._next_paint:
            self._next_paint.cancel()
        self._view_changed, self._painted = False, (self.app.size, self.report)
        self._painted_at, self._bytes_then = time.monotonic(), self.app.bytes_written
        self._tell_player_what_shows()
        panels = arrange(self.scene, *self.app.size)
        for easel, panel in zip(self._easels, panels, strict=False):
            canvas = Canvas(panel.box.width, panel.box.height, self.look)
            panel.draw(canvas)
            easel.place(panel.box)
            easel.show(canvas)
        for easel in self._easels[len(panels) :]:
            easel.place(None)

    def _tell_player_what_shows(self) -> None:
        self.player.alone = self.view.focus if self.scene.view.single else None

    async def _keep_working(self) -> None:
        player = self.player
        while True:
            if not player.busy and not (player.playing and player.pace.rate == math.inf):
                due = max(player.pace.wait, 1 / 60) if player.playing else None
                with suppress(TimeoutError):
                    await asyncio.wait_for(self._wake.wait(), due)
            self._wake.clear()
            self._working = True
            self._receive(await in_background(self._work))
            self._working = False

    def _work(self) -> Report:
        self.player.work()
        return self.player.report()

    def _receive(self, report: Report) -> None:
        before, self.report = self.report, report
        if report.snapshot.setup.world.states != before.snapshot.setup.world.states:
            self.view = replace(self.view, inspected=None)
        if report.playing and before.playing:
            self._paint_when_affordable()
        elif self.is_active:
            self.paint()

    def _paint_when_affordable(self) -> None:
        sent = self.app.bytes_written - self._bytes_then
        wait = self._painted_at + max(1 / FRAMES_A_SECOND, sent / BYTES_A_SECOND) - time.monotonic()
        if self._next_paint:
            self._next_paint.cancel()
        if wait > 0:
            later = asyncio.get_running_loop().call_later
            self._next_paint = later(wait, self.call_next, self._paint_when_affordable)
        elif self.is_active:
            self.paint()
