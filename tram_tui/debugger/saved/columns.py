"""A column is a list in the file and an array in memory, where it takes a fifth of the room.

These are msgspec's hooks, so only one column at a time is ever a list.
"""

import math
from collections.abc import Sequence
from typing import Any

import msgspec
import numpy as np

from tram_tui.debugger.saved.format import Column, Number


def spelt(value: float) -> Number:
    if value == 0 and math.copysign(1, value) < 0:
        return "-0"
    return value if math.isfinite(value) else str(value)


def as_list(column: Column) -> list[Number]:
    numbers: list[Any] = (column if column.dtype.kind == "f" else column.astype(np.int64)).tolist()
    for index in np.flatnonzero(~np.isfinite(column) | (column == 0) & np.signbit(column)).tolist():
        numbers[index] = spelt(numbers[index])
    return numbers


def as_column(numbers: Sequence[Number]) -> Column:
    """Always of doubles. Raises ValueError for text that spells no number."""
    return np.fromiter(map(float, numbers), float, len(numbers))


def read_column(_kind: type, found: object) -> Column:
    try:
        return as_column(msgspec.convert(found, list[Number]))
    except (ValueError, msgspec.ValidationError):
        raise ValueError("a list is missing, or has an entry that is not a number") from None
