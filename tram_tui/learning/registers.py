"""Lets the compiler keep the step record in registers.

A record that lives in an array might overlap any table, so each write to a table would make the
compiled loop read the record's fields again. A copy on the stack overlaps nothing.
"""

from typing import Any

from numba.core import cgutils
from numba.extending import intrinsic, overload

from tram_tui.learning.batch import private_copy


@intrinsic  # type: ignore[untyped-decorator]
def _on_the_stack(typing_context: Any, record: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        room = cgutils.alloca_once(builder, context.get_data_type(record))
        room.align = 8
        builder.store(builder.load(arguments[0]), room)
        return room

    return record(record), build


@overload(private_copy, jit_options={"_nrt": False, "forceinline": True})  # type: ignore[untyped-decorator]
def _private_copy(step: Any) -> Any:
    def implementation(step: Any) -> Any:
        return _on_the_stack(step)

    return implementation
