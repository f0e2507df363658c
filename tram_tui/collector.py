"""When Python collects garbage: hardly at all while starting, and then little and often."""

import gc

_WHILE_STARTING, _WHILE_RUNNING = 200_000, 5_000  # new objects between collections


def hurry_start() -> None:
    """Imports make many objects and no garbage."""
    gc.set_threshold(_WHILE_STARTING)


def keep_pauses_short() -> None:
    """For whatever answers keys. What it has made so far lives for good, and is left alone."""
    gc.freeze()
    gc.set_threshold(_WHILE_RUNNING)
