"""What Linux says of the cores. Elsewhere, they always seem free and a process always idle."""

import math
import os
import sys
import time
from pathlib import Path

from tram_tui.learning.warming import cores


def usable_cores() -> int:
    """A container may see more than its quota lets it use."""
    try:
        quota, period = map(int, Path("/sys/fs/cgroup/cpu.max").read_text().split())
    except (OSError, ValueError):
        return cores()
    return min(cores(), math.ceil(quota / period))


def is_crowded() -> bool:
    """Whether threads, ours or anyone's, are queueing for the cores at this moment."""
    try:
        runnable = int(Path("/proc/loadavg").read_bytes().split()[3].partition(b"/")[0])
    except (OSError, ValueError, IndexError):
        return False
    return runnable > 2 * (os.cpu_count() or 1) + 1


def cpu_seconds(pid: int) -> float:
    try:
        # The clock that clock_getcpuclockid names, which Python does not wrap.
        return time.clock_gettime(~pid << 3 | 2) if sys.platform == "linux" else 0.0
    except OSError:
        return 0.0
