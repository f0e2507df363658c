"""Arranges the nursery's memory so that its forks share much of it, and add little."""

import ctypes
import gc
import sys
from contextlib import suppress

_M_MMAP_THRESHOLD, _M_ARENA_MAX = -3, -8
_YOUNG_OBJECTS = 5_000  # a lone app lets far more garbage lie, to start sooner

# These fill the gaps in shared pages, where a seat's new objects would cause a copy of each.
_plugs: list[object] = []
_PLUG_BYTES = 500_000  # for each size of small object


def tune_malloc() -> None:
    """One heap for all of a seat's threads, and large blocks given back once they are free."""
    with suppress(AttributeError):  # only glibc has this
        mallopt = ctypes.CDLL(None).mallopt
        mallopt(_M_ARENA_MAX, 1)
        mallopt(_M_MMAP_THRESHOLD, 64 * 1024)


def give_back() -> None:
    """Returns the free pages inside the heap, which a save leaves many of."""
    with suppress(AttributeError):
        ctypes.CDLL(None).malloc_trim(0)


def seal() -> None:
    gc.collect()
    gc.set_threshold(_YOUNG_OBJECTS)
    _plugs.append([float(number) for number in range(_PLUG_BYTES // 32)])
    for size in range(48, 513, 16):
        _plugs.append([bytes(size - sys.getsizeof(b"")) for _ in range(_PLUG_BYTES // size)])
    give_back()
    gc.freeze()  # or a seat's first collection would copy every shared page
