"""One step of an algorithm, as a textbook would print it."""

from typing import NamedTuple


class Line(NamedTuple):
    phase: str
    code: str


CHOOSE = Line("choose", "a ← choose in s")
ACT = Line("act", "r, s′ ← do a in s")


def td_lines(
    pick: str, ahead: str, entry: str = "Q(s,a)", *, held: bool = False
) -> tuple[Line, ...]:
    """`held` is for a rule whose action is the a′ of the step before."""
    return (
        Line("choose", "a ← the last step's a′") if held else CHOOSE,
        ACT,
        *([Line("choose a′", pick)] if pick else []),
        Line("target", f"target ← r + γ·{ahead}"),
        Line("error", f"δ ← target - {entry}"),
        Line("write", f"{entry} ← {entry} + α·δ"),
    )
