"""A student's agent inside a saved run: its tape, and none of its code."""

from array import array
from typing import Any

import numpy as np

from tram_tui.debugger.saved.format import SavedTape
from tram_tui.debugger.saved.values import pack_array, require, require_names, unpack_array, within
from tram_tui.errors import printable
from tram_tui.learning.settings import Settings
from tram_tui.learning.student.tape import LONGEST_LINE, Tape
from tram_tui.worlds.world import World

_BY_STEP = ("pairs", "rewards", "next_states", "flags")
_COLUMNS = (*_BY_STEP, "first_change", "entries", "values", "printed_at")


def pack_tape(tape: Tape) -> SavedTape:
    columns = {name: pack_array(np.array(getattr(tape, name))) for name in _COLUMNS}
    return SavedTape(pack_array(tape.initial), columns, list(tape.printed))


def unpack_tape(saved: SavedTape, world: World, settings: Settings) -> Tape:
    pairs = world.pair_count
    tape = Tape(world, settings, unpack_array(saved.initial, float, "the first table", pairs))
    require_names(saved.columns, _COLUMNS, "the tape")
    read: dict[str, Any] = {}
    for name in _COLUMNS:
        code = getattr(tape, name).typecode
        read[name] = unpack_array(saved.columns[name], code, f"the tape's {name}")
        setattr(tape, name, array(code, read[name].tobytes()))
    tape.printed = [printable(line)[:LONGEST_LINE] for line in saved.printed]
    require(
        all(len(read[name]) == tape.steps for name in _BY_STEP)
        and tape.first_change[0] == 0
        and tape.first_change[-1] == len(tape.entries) == len(tape.values)
        and within(np.diff(read["first_change"]), 0, pairs)
        and within(read["pairs"], 0, pairs - 1)
        and within(read["entries"], 0, pairs - 1)
        and len(tape.printed_at) == len(tape.printed),
        "an agent's tape does not fit together",
    )
    return tape
