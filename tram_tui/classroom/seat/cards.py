"""A lesson's page on show. Every seat has the lesson itself, so only its name is sent."""

from collections.abc import Mapping

import numpy as np
from msgspec import Struct

from tram_tui.lessons.lesson import Lesson
from tram_tui.lessons.script import Telling
from tram_tui.lessons.seeds import Plot
from tram_tui.ui.guide import Bookmark, Card

_Rows = list[list[float]]


class PackedCard(Struct):
    bookmark: Bookmark
    turn: int
    telling: Telling | None
    plot: tuple[str, int, list[float], tuple[str, ...], _Rows, _Rows] | None
    verdict: str


def pack_card(card: Card) -> PackedCard:
    packed = PackedCard(card.bookmark, card.turn, card.telling, None, card.verdict)
    if card.plot:
        name, seeds, episodes, labels, means, bands = card.plot
        packed.plot = name, seeds, episodes.tolist(), labels, means.tolist(), bands.tolist()
    return packed


def unpack_card(packed: PackedCard, lessons: Mapping[str, Lesson]) -> Card:
    bookmark, plot = packed.bookmark, None
    if packed.plot:
        name, seeds, episodes, labels, means, bands = packed.plot
        plot = Plot(name, seeds, np.array(episodes), labels, np.array(means), np.array(bands))
    return Card(
        lesson=lessons[bookmark.lesson],
        number=bookmark.index + 1,
        turn=packed.turn,
        telling=packed.telling,
        plot=plot,
        verdict=packed.verdict,
        predictions=bookmark.predictions,
        on_script=bookmark.on_script,
        displaced=False,
    )
