"""Keeps a seat's memory level. Caches that suit one app would take megabytes in each of sixty."""

import gc
from functools import _lru_cache_wrapper
from typing import Any

from textual._styles_cache import StylesCache
from textual.strip import Strip

from tram_tui.classroom.heap import give_back

MOST_ENTRIES = 300

_caches: "list[_lru_cache_wrapper[Any]]" = []


def find_caches() -> None:
    """Ours and the libraries'. Call it before the fork, as looking writes to every page."""
    every = (each for each in gc.get_objects() if type(each) is _lru_cache_wrapper)
    _caches[:] = [each for each in every if each.cache_info().maxsize not in range(MOST_ENTRIES)]


def trim_caches() -> None:
    for cache in _caches:
        if cache.cache_info().currsize > MOST_ENTRIES:
            cache.cache_clear()


def forget_closed_screens() -> None:
    # These two hold on to every line that a widget drew, long after the widget has gone.
    StylesCache.get_inner_outer.cache_clear()
    Strip.blank.cache_clear()
    gc.collect()
    give_back()
