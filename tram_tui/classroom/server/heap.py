"""Arranges the nursery's memory so that its forks share much of it, and add little."""

import ctypes
import gc
from contextlib import suppress

_M_MMAP_THRESHOLD, _M_ARENA_MAX = -3, -8
_YOUNG_OBJECTS = 5_000  # a lone app lets far more garbage lie, to start sooner


def tune_malloc() -> None:
    """One heap for all of a seat's threads, and large blocks given back once they are free."""
    with suppress(AttributeError):  # only glibc has this
        mallopt = ctypes.CDLL(None).mallopt
        mallopt(_M_ARENA_MAX, 1)
        mallopt(_M_MMAP_THRESHOLD, 64 * 1024)


def seal() -> None:
    gc.collect()
    gc.set_threshold(_YOUNG_OBJECTS)
    gc.freeze()  # or a seat's first collection would copy every shared page
