"""Turns intents into bounded work on a timeline.

Key handlers only queue a job. `work` runs jobs for a slice of time, and is the only code that
touches the timeline, so keys typed quickly mean what they would mean typed slowly.
"""

import math
import time
from collections import deque
from collections.abc import Callable, Iterator
from typing import NamedTuple, TypeAlias

from tram_tui.debugger.timeline import THE_END, Snapshot, Timeline
from tram_tui.errors import InputError
from tram_tui.learning.loop import Position, is_over
from tram_tui.ui.pace import Pace

# A long job is a generator: each yield is a point at which it can be drawn or stopped.
Job: TypeAlias = Callable[["Player"], Iterator[None] | None]

SLICE_SECONDS = 0.02
_STRIDE_SECONDS = 0.006


class Notice(NamedTuple):
    text: str
    is_error: bool = False


class Report(NamedTuple):
    """What the player hands to the screen after each slice."""

    snapshot: Snapshot
    playing: bool
    speed: str
    notice: Notice | None


class Player:
    def __init__(self, timeline: Timeline, clock: Callable[[], float] = time.monotonic) -> None:
        self.timeline = timeline
        self.pace = Pace()
        self.playing = False
        self.notice: Notice | None = None
        self.alone: int | None = None  # the learner on show, when only one is
        self._clock = clock
        self._last_played = 0.0
        self._notice_until = math.inf
        self._queue: deque[Job] = deque()
        self._running: Iterator[None] | None = None
        self._stride = 64

    @property
    def busy(self) -> bool:
        return bool(self._queue or self._running)

    @property
    def stopping(self) -> bool:
        return Player.pause in self._queue

    def ask(self, job: Job) -> None:
        self._queue.append(job)

    def pause(self) -> None:
        """As a job, this also gives up a long job ahead of it, and whatever waits between."""
        self.playing = False

    def say(self, text: str, *, is_error: bool = False, seconds: float = 8.0) -> None:
        """Shows a notice. It goes when the run moves on, once there has been time to read it."""
        self.notice = Notice(text, is_error)
        self._notice_until = self._clock() + seconds

    def play(self) -> None:
        self.playing, self._last_played = True, self._clock()
        self.pace.start()

    def restart(self, timeline: Timeline) -> None:
        self.timeline, self.playing, self.notice = timeline, False, None
        self.pace, self._stride = Pace(self.pace.chosen), 64

    def work(self, seconds: float = SLICE_SECONDS) -> None:
        deadline = self._clock() + seconds
        if self._running and self.stopping:
            while self.stopping:
                self._queue.popleft()
            self._running, self.playing = None, False
        while self._running or self._queue:
            self._work_on_a_job()
            if self._clock() >= deadline:
                return
        if self.playing:
            self._play_until(deadline)

    def report(self) -> Report:
        moving = self.playing or self._running is not None
        speed = "flat out" if self._running else self.pace.label
        return Report(self.timeline.snapshot(), moving, speed, self.notice)

    def travel(self, goal: Position) -> Iterator[None]:
        """Goes to the goal as fast as it can."""
        goal = min(goal, THE_END)
        while not self.timeline.reached(goal):
            self._take_stride(goal, math.inf)
            yield

    def step(self) -> Iterator[None]:
        """One move of the learners on show. Nobody waits for one that is out of sight."""
        if self.alone is not None and is_over(self.timeline.learners[self.alone].step):
            yield from self.travel(Position(self.timeline.position.episode))
        self._take_stride(THE_END, 1)

    def _work_on_a_job(self) -> None:
        try:
            self._running = self._running or self._queue.popleft()(self)
            if self._running:
                next(self._running)
        except StopIteration:
            self._running = None
        except InputError as error:
            self._running, self.playing = None, False
            self.say(str(error), is_error=True)

    def _play_until(self, deadline: float) -> None:
        timeline, now = self.timeline, self._clock()
        run_length = timeline.setup.settings[0].episodes
        steps, episodes = self.pace.allow(min(now - self._last_played, 1.5), run_length)
        self._last_played = now
        pause_at = Position(run_length) if timeline.finished < run_length else THE_END
        if steps == 1:
            self._running = self.step()
            self._work_on_a_job()
            steps = 0
        goal = Position(int(min(timeline.position.episode + episodes, pause_at.episode)))
        while steps > 0 and not timeline.reached(goal) and self.playing:
            steps -= self._take_stride(goal, steps)
            if self._clock() >= deadline or self._queue:
                break
        if timeline.reached(pause_at):
            self.playing = False

    def _take_stride(self, goal: Position, most_steps: float) -> int:
        """Advances by as many steps as take a few milliseconds, and says how many that is."""
        steps, began = int(min(most_steps, self._stride)), self._clock()
        if began >= self._notice_until:
            self.notice = None
        made = max(1, self.timeline.advance(goal, steps))
        took = self._clock() - began
        if took > 2 * _STRIDE_SECONDS:
            self._stride = max(1, int(made * _STRIDE_SECONDS / took))
        elif took < _STRIDE_SECONDS / 2 and made >= self._stride:
            self._stride *= 2
        return made
