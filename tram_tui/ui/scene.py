"""Everything that a frame of the trainer's screen is drawn from."""

from dataclasses import dataclass, field
from functools import cached_property

from tram_tui.learning.frame import Frame
from tram_tui.ui.answers import Answers
from tram_tui.ui.player import Report
from tram_tui.ui.subject import Subject
from tram_tui.ui.view import View
from tram_tui.ui.walk import ALL_LINES
from tram_tui.worlds.world import World


@dataclass(frozen=True, eq=False)
class Scene:
    report: Report
    view: View
    answers: Answers = field(default_factory=Answers)

    @property
    def world(self) -> World:
        return self.report.snapshot.setup.world

    @cached_property
    def subjects(self) -> tuple[Subject, ...]:
        snapshot = self.report.snapshot
        frames = [frame for frame, _ in self.staged]
        learners = zip(snapshot.setup.names, frames, snapshot.histories, strict=True)
        return tuple(
            Subject(index, *learner, self.view, self.answers)
            for index, learner in enumerate(learners)
        )

    @cached_property
    def staged(self) -> list[tuple[Frame, int]]:
        """Each learner's frame, and how many of its lines of text may show."""
        walk, frames = self.report.walk, enumerate(self.report.snapshot.frames)
        return [
            walk.staged(index, frame) if walk else (frame, ALL_LINES) for index, frame in frames
        ]

    @property
    def focused(self) -> Subject:
        return self.subjects[self.view.focus]

    @property
    def shown(self) -> tuple[Subject, ...]:
        return (self.focused,) if self.view.single else self.subjects
