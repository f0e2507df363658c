"""Past updates as lines of a list."""

from collections.abc import Sequence

import numpy as np

from tram_tui.debugger.provenance import Write
from tram_tui.learning.updates import DIRECT, KIND_NAMES
from tram_tui.ui.sight import decimals_for
from tram_tui.ui.words.numbers import fixed, short
from tram_tui.worlds.world import event_names

_BARS, _ASCII_BARS = "▁▂▃▄▅▆▇█", "_.-=+*#@"
WRITE_HEADER = f"{'episode':>7}{'step':>6}{'target':>9}{'old':>9}{'new':>9}  cause"


def write_line(write: Write) -> str:
    update, step, world = write.update, write.step, write.world
    numbers = "".join(
        f"{fixed(value, decimals_for(world), 8):>9}"
        for value in (update.target, update.old, update.new)
    )
    if update.kind != DIRECT:
        cause = KIND_NAMES[update.kind].replace("-", " ")
    elif step.late:
        cause = "driven"
    else:
        there = ", ".join(event_names(step.event)) or f"to {world.states[step.next_state]}"
        cause = f"r {short(step.reward)} {there}"
        if step.next_explored and step.next_pair >= 0:
            cause = ", ".join([*event_names(step.event), "a′ explored"])
    return f"{write.at.episode:>7}{write.at.step:>6}{numbers}  {cause}"


def sparkline(values: Sequence[float], width: int, ascii_only: bool) -> str:
    """From the oldest value to the newest, with each named at its end."""
    series = np.array(values)[np.isfinite(values)]
    if not len(series):
        return ""
    ends = f"{fixed(series[0])} ", f" {fixed(series[-1])}"
    room = max(1, min(len(series), width - len("".join(ends))))
    shown = series[np.linspace(0, len(series) - 1, room).round().astype(int)]
    levels = ((shown - shown.min()) / (np.ptp(shown) or 1) * 7).round().astype(int)
    return (
        ends[0]
        + "".join((_ASCII_BARS if ascii_only else _BARS)[level] for level in levels)
        + ends[1]
    )
