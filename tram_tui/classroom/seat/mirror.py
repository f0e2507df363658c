"""Somebody else's run, drawn at this terminal's size and in its colours."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import ClassVar

from textual.binding import Binding, BindingType

from tram_tui.classroom.room.door import TEACHER
from tram_tui.classroom.room.messages import Picture, Viewing
from tram_tui.classroom.seat.direct import DirectGallery
from tram_tui.classroom.seat.pictures import Film
from tram_tui.debugger.saved.files import as_pair, decode_run
from tram_tui.errors import InputError, printable
from tram_tui.lessons.lesson import Lesson
from tram_tui.ui.answers import Answers
from tram_tui.ui.draw.canvas import Box, Canvas
from tram_tui.ui.draw.layout import arrange, fitted
from tram_tui.ui.draw.lesson_layout import arrange_lesson
from tram_tui.ui.draw.look import Look
from tram_tui.ui.draw.panels import Panel, draw_hints
from tram_tui.ui.player import Player, Report
from tram_tui.ui.scene import Scene
from tram_tui.ui.view import View


class Mirror(DirectGallery):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("q", "app.quit", priority=True),
        Binding("Q", "app.question", priority=True),
        Binding("enter", "read_on", priority=True),
    ]

    def __init__(self, lessons: Mapping[str, Lesson], look: Look) -> None:
        super().__init__(look)
        self._lessons = lessons
        # For a lesson's page that is too long for this terminal.
        self._turn = self._lines_read = self._lines_shown = 0
        self.hints: Sequence[tuple[str, str]] = [("q", "quit")]
        self.tune(Viewing())

    def tune(self, viewing: Viewing) -> None:
        self.source, self._answers = viewing.name, Answers()
        self._film: Film | None = None
        self._still: tuple[Report, View] | None = None
        if viewing.run:
            try:
                self._still = Player(as_pair(decode_run(viewing.run, "it"))).report(), View()
            except InputError:
                self._still = None
        self.is_stale = True

    def feed(self, picture: Picture) -> None:
        self._film = Film() if picture.is_whole else self._film
        if self._film:
            self._film.feed(picture.body)
            self.repaint()

    def action_read_on(self) -> None:
        """From the end of the page, back to its top."""
        self._lines_read = self._lines_read + self._lines_shown if self._lines_shown else 0
        self.repaint()

    def on_idle(self) -> None:
        if self.is_stale and self.is_current:  # the run goes on behind a question
            self.paint()

    def panels(self, width: int, height: int) -> list[Panel]:
        banner = Panel(Box(0, height - 1, width, 1), self._draw_banner)
        if not (shown := self._film.develop() if self._film else self._still):
            return [Panel(Box(0, 0, width, height - 1), _draw_nothing), banner]
        report, view = shown
        view = fitted(replace(view, welcome=False, driving=False), width, height)
        scene = Scene(report, view, self._answers)
        panels, self._lines_shown = arrange(scene, width, height), 0
        if self._film and (card := self._film.card(self._lessons)):
            self._turn, self._lines_read = card.turn, self._lines_read * (card.turn == self._turn)
            placing = arrange_lesson(panels, scene, card, self.look, self._lines_read)
            panels, self._lines_shown = placing.panels, placing.lines_shown or 0
        return [banner if each.box.y == height - 1 else each for each in panels]

    def paint(self) -> None:
        super().paint()
        self.solve_meanwhile(self._answers, self.repaint)

    def _draw_banner(self, canvas: Canvas) -> None:
        name, look = printable(self.source), canvas.look
        whose = "Following the teacher" if name == TEACHER else f"{name}'s run"
        whose += ", as saved" * bool(self._still and not self._film)
        end = canvas.put(0, 0, f" {canvas.fit([whose], canvas.width // 2)} ", look.agent)
        draw_hints(canvas.part(end, 0, canvas.width - end, 1), self.hints)


def _draw_nothing(canvas: Canvas) -> None:
    canvas.centre(canvas.height // 2, "Nothing to show yet.", canvas.look.faint)
