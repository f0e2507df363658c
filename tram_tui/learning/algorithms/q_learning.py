"""Q-learning (Sutton & Barto, section 6.5)."""

from tram_tui.compilable import compilable
from tram_tui.learning.agent import Agent, Step
from tram_tui.learning.algorithm import Algorithm
from tram_tui.learning.exploration import best_value
from tram_tui.learning.pseudocode import td_lines
from tram_tui.learning.updates import nudge_q


@compilable
def learn(agent: Agent, memory: object, step: Step) -> None:
    """The target is r + γ·max Q(s′,·)."""
    ahead = 0.0 if step.terminated else best_value(agent, step.next_state)
    nudge_q(agent, step, ahead)


Q_LEARNING = Algorithm(
    name="q-learning",
    title="Q-learning",
    summary="learns from the best next action, whatever it really does",
    learn=learn,
    pseudocode=td_lines("a* ← the best in s′", "Q(s′,a*)"),
    ahead="max Q({state})",
    off_policy=True,
)
