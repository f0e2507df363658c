"""A policy with no learning: the baseline that a learner has to beat."""

from tram_tui.compilable import compilable
from tram_tui.learning.agent import Agent, Step
from tram_tui.learning.algorithm import Algorithm
from tram_tui.learning.pseudocode import ACT, CHOOSE


@compilable
def learn(agent: Agent, memory: object, step: Step) -> None:
    """It only acts."""


FIXED = Algorithm(
    name="fixed",
    title="Fixed policy",
    summary="follows a given policy, and learns nothing",
    learn=learn,
    pseudocode=(CHOOSE, ACT),
    learns="nothing",
    settings=("gamma", "policy"),
    passive=True,
)
