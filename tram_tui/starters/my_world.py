"""A world to make your own: climb a ladder by safe steps, or leap and risk a fall.

tram-tui solve my_world.py:MyWorld
tram-tui watch my_world.py:MyWorld --param rungs=12
"""

from typing import NamedTuple


class Step(NamedTuple):
    """One thing that can happen. The probabilities of an action must add up to 1."""

    action: str
    prob: float
    reward: float
    state: int  # where it leads; a state can be any hashable value


class MyWorld:
    # --param name=value fills these.
    def __init__(self, rungs: int = 8, fall: float = 0.3) -> None:
        self.rungs = rungs
        self.fall = fall

    def start_state(self) -> int:
        return 0

    def is_end(self, state: int) -> bool:
        return state == self.rungs

    def discount(self) -> float:
        return 1.0

    def successors(self, state: int) -> list[Step]:
        """Everything that can happen here. An action that is left out is not legal."""
        steps = [Step("climb", 1.0, -1.0, state + 1)]
        if state + 3 <= self.rungs:
            steps.append(Step("leap", 1 - self.fall, -1.0, state + 3))
            steps.append(Step("leap", self.fall, -2.0, 0))
        return steps
