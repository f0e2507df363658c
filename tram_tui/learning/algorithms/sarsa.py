"""SARSA (Sutton & Barto, section 6.4)."""

from tram_tui.compilable import compilable
from tram_tui.learning.agent import Agent, Step
from tram_tui.learning.algorithm import Algorithm
from tram_tui.learning.pseudocode import td_lines
from tram_tui.learning.updates import nudge_q


@compilable
def learn(agent: Agent, memory: object, step: Step) -> None:
    """The target is r + γ·Q(s′,a′)."""
    ahead = 0.0 if step.terminated else agent.q[step.next_pair]
    nudge_q(agent, step, ahead)


SARSA = Algorithm(
    name="sarsa",
    title="SARSA",
    summary="learns from the action that it really takes next, even a random one",
    learn=learn,
    pseudocode=td_lines("a′ ← choose in s′", "Q(s′,a′)", held=True),
    ahead="Q({state} {action})",
    looks_ahead=True,
)
