"""A run on show, as bytes. Followers draw what they are sent, and so never have to catch up."""

import os
from collections.abc import Mapping
from dataclasses import astuple, replace
from typing import Any

import msgspec
import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from tram_tui.classroom.seat.cards import PackedCard, pack_card, unpack_card
from tram_tui.debugger.breakpoints import Breakpoints
from tram_tui.debugger.saved.columns import as_list, read_column
from tram_tui.debugger.saved.format import SavedSetup, WorldTable, WorldText
from tram_tui.debugger.saved.setups import pack_setup, unpack_setup
from tram_tui.debugger.saved.worlds import pack_world, unpack_world
from tram_tui.debugger.setup import Setup
from tram_tui.debugger.timeline import Snapshot
from tram_tui.learning.agent import LEARNED, Step
from tram_tui.learning.frame import Frame
from tram_tui.learning.learner import Learner
from tram_tui.learning.loop import History, Position
from tram_tui.learning.settings import Settings
from tram_tui.lessons.lesson import Lesson
from tram_tui.ui.guide import Card
from tram_tui.ui.player import Notice, Report
from tram_tui.ui.view import View
from tram_tui.ui.walk import Walk

_NO_HISTORY = History.for_episodes(0)


class _Setup(Struct):
    world: WorldText | WorldTable
    setup: SavedSetup


class _Frame(Struct):
    step: list[Any]
    learned: list[bytes]
    memory: list[bytes]
    stepped_with: Settings | None


class _Picture(Struct):
    serial: bytes  # like no other picture's
    setup: bytes  # empty if it is as before
    frames: list[_Frame]
    kept: list[int] | None  # how many episodes of each history still hold; None in another future
    episodes: list[list[bytes]]  # those that follow, by learner and then by column
    samples: dict[int, list[bytes] | None]  # None for one that was sent before
    changed_at: tuple[int, ...]
    playing: bool
    speed: str
    notice: Notice | None
    walk: tuple[list[_Frame], int, int] | None
    view: View
    card: PackedCard | None


_encode = msgspec.msgpack.Encoder(enc_hook=lambda scalar: scalar.item()).encode


def encode_setup(setup: Setup) -> bytes:
    packed = _Setup(pack_world(setup.world), pack_setup(setup, [setup.world]))
    return msgspec.msgpack.encode(packed, enc_hook=as_list)


def decode_setup(data: bytes) -> Setup:
    packed = msgspec.msgpack.decode(data, type=_Setup, dec_hook=read_column)
    return unpack_setup(packed.setup, [unpack_world(packed.world)], {})


class Camera:
    def __init__(self) -> None:
        self._last: Snapshot | None = None

    def take(
        self, report: Report, view: View, card: Card | None = None, *, whole: bool = False
    ) -> bytes:
        """Follows on from the last picture, unless it is whole."""
        now, walk = report.snapshot, report.walk
        now = now if view.chart == "error" else replace(now, samples={})
        last, self._last = None if whole else self._last, now
        kept, sampled = None, {}
        if last and last.future is now.future:
            both = zip(last.histories, now.histories, strict=True)
            kept, sampled = [min(len(a.returns), len(b.returns)) for a, b in both], last.samples
        picture = _Picture(
            serial=os.urandom(12),
            setup=b"" if last and last.setup is now.setup else encode_setup(now.setup),
            frames=[*map(_packed, now.frames)],
            kept=kept,
            episodes=[
                [column[kept[index] if kept else 0 :].tobytes() for column in history]
                for index, history in enumerate(now.histories)
            ],
            samples={
                at: None if at in sampled else [values.tobytes() for values in each]
                for at, each in now.samples.items()
            },
            changed_at=now.changed_at,
            playing=report.playing,
            speed=report.speed,
            notice=report.notice,
            walk=([*map(_packed, walk.before)], walk.learner, walk.phase) if walk else None,
            view=view,
            card=pack_card(card) if card else None,
        )
        return _encode(picture)


class Film:
    """Is fed every picture, starting with a whole one, and develops only those that get drawn."""

    def __init__(self) -> None:
        self._histories: list[History] = []
        self._samples: dict[int, tuple[NDArray[Any], ...]] = {}
        self._future = object()

    def feed(self, data: bytes) -> None:
        picture = self._picture = msgspec.msgpack.decode(data, type=_Picture)
        if picture.setup:
            setup = self._setup = decode_setup(picture.setup)
            self._blanks = [Learner(setup.world, recipe).frame() for recipe in setup.recipes]
        histories = [History(*_arrays(columns, _NO_HISTORY)) for columns in picture.episodes]
        if picture.kept is None:
            self._histories, self._future = histories, object()
        else:
            self._histories = [*map(_joined, self._histories, picture.kept, histories)]
        self._samples = {
            at: self._samples[at] if each is None else tuple(map(np.frombuffer, each))
            for at, each in picture.samples.items()
        }

    @property
    def serial(self) -> bytes:
        return self._picture.serial

    def card(self, lessons: Mapping[str, Lesson]) -> Card | None:
        packed = self._picture.card
        return unpack_card(packed, lessons) if packed else None

    def develop(self) -> tuple[Report, View]:
        picture, walk = self._picture, None
        frames = tuple(map(_unpacked, picture.frames, self._blanks))
        if picture.walk:
            before, learner, phase = picture.walk
            walk = Walk(tuple(map(_unpacked, before, self._blanks)), learner, phase)
        snapshot = Snapshot(
            setup=self._setup,
            position=max(Position(frame.step.episode, frame.step.number) for frame in frames),
            frames=frames,
            histories=tuple(self._histories),
            changed_at=picture.changed_at,
            samples=self._samples,
            future=self._future,
        )
        shown = picture.playing, picture.speed, picture.notice, Breakpoints(), walk
        return Report(snapshot, *shown), picture.view


def _packed(frame: Frame) -> _Frame:
    return _Frame(
        list(astuple(frame.step)),
        [getattr(frame.agent, name).tobytes() for name in LEARNED],
        [array.tobytes() for array in frame.memory],
        None if frame.stepped_with == frame.settings else frame.stepped_with,
    )


def _unpacked(packed: _Frame, blank: Frame) -> Frame:
    learned = _arrays(packed.learned, [getattr(blank.agent, name) for name in LEARNED])
    memory = blank.memory._make(_arrays(packed.memory, blank.memory)) if blank.memory else ()
    return replace(
        blank,
        agent=blank.agent._replace(**dict(zip(LEARNED, learned, strict=True))),
        memory=memory,
        step=Step(*packed.step),
        stepped_with=packed.stepped_with or blank.settings,
    )


def _arrays(columns: list[bytes], like: Any) -> list[Any]:
    both = zip(columns, like, strict=True)
    return [np.frombuffer(bytearray(data), array.dtype) for data, array in both]


def _joined(old: History, kept: int, new: History) -> History:
    return History._make(np.concatenate([a[:kept], b]) for a, b in zip(old, new, strict=True))
