"""Turns a fresh fork of the nursery into a seat's process: its terminal, variables and limits."""

import os
import resource
import sys
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

MOST_MEMORY = 512 * 2**20  # beyond what it shares with the nursery
MOST_FILE_BYTES = 256 * 2**20
_NICENESS = 2  # behind the server and the teacher, for whom everyone waits
_KEPT = ("TRAM_TUI_INTERPRET", "OPENBLAS_NUM_THREADS")


def confine(terminal: int, environment: Mapping[str, str], *, privileged: bool) -> None:
    # A group and not a session: where Linux schedules by session, the seats then weigh as one.
    os.setpgid(0, 0)
    # New streams: the server's know their files to be pipes or logs, in its own encoding.
    for number, name in enumerate(("stdin", "stdout", "stderr")):
        os.dup2(terminal, number)
        stream = os.fdopen(number, "w" if number else "r", 1, "utf-8", "replace", closefd=False)
        vars(sys).update({name: stream, f"__{name}__": stream})
    os.close(terminal)
    kept = {name: os.environ[name] for name in _KEPT if name in os.environ}
    os.environ.clear()
    os.environ.update({**environment, **kept})
    if not privileged:
        os.nice(_NICENESS)
    _limit(resource.RLIMIT_CORE, 0)
    _limit(resource.RLIMIT_FSIZE, MOST_FILE_BYTES)
    with suppress(OSError):  # only Linux has this file, or enforces this limit
        pages = int(Path("/proc/self/statm").read_text().split()[5])
        _limit(resource.RLIMIT_DATA, pages * resource.getpagesize() + MOST_MEMORY)


def _limit(kind: int, most: int) -> None:
    with suppress(ValueError):  # it is lower already
        resource.setrlimit(kind, (most, most))
