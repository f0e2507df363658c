"""Inside a step. The step has been made; the screen lets it out a phase at a time."""

from dataclasses import replace
from typing import NamedTuple

from tram_tui.learning.frame import Frame
from tram_tui.learning.pseudocode import Line

# How many of a pane's lines of text each phase has reached. Later phases have reached them all.
_LINES_SHOWN = {"choose": 0, "act": 1, "choose a′": 1, "store": 1, "target": 2, "error": 2}
ALL_LINES = 9


class Walk(NamedTuple):
    before: tuple[Frame, ...]
    learner: int
    phase: int = 0

    @property
    def code(self) -> tuple[Line, ...]:
        return self.before[self.learner].algorithm.pseudocode

    @property
    def name(self) -> str:
        return self.code[self.phase].phase

    def staged(self, index: int, after: Frame) -> tuple[Frame, int]:
        """A learner as far as this phase, and how many of its lines of text may show."""
        before, lines = self.before[index], _LINES_SHOWN.get(self.name, ALL_LINES)
        if after.step.total == before.step.total or lines == ALL_LINES:
            return after, ALL_LINES
        if not lines:
            return replace(
                before, step=replace(before.step, state=after.step.state, updates=0, late=0)
            ), 0
        unwritten = after.agent._replace(q=before.agent.q, v=before.agent.v)
        return replace(after, agent=unwritten, memory=before.memory), lines
