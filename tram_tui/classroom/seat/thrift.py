"""Keeps a seat's memory level. Caches that suit one app would take megabytes in each of sixty."""

from rich.cells import cached_cell_len
from rich.segment import Segment
from textual._styles_cache import StylesCache
from textual.strip import Strip

from tram_tui.classroom.heap import give_back
from tram_tui.ui.draw.grid import draw_cell
from tram_tui.ui.draw.look import spell_in_ascii

MOST_ENTRIES = 300

# Their keys have numbers in them, so a run never stops adding new ones.
_GROWING = (cached_cell_len, Segment._split_cells, draw_cell, spell_in_ascii)
# These hold on to every line that a widget drew, long after the widget has gone.
_CLINGING = (StylesCache.get_inner_outer, Strip.blank)


def trim_caches() -> None:
    for cache in _GROWING:
        if cache.cache_info().currsize > MOST_ENTRIES:
            cache.cache_clear()


def forget_closed_screens() -> None:
    for cache in (*_GROWING, *_CLINGING):
        cache.cache_clear()
    give_back()
