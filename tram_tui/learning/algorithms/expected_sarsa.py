"""Expected SARSA (Sutton & Barto, section 6.6)."""

from tram_tui.compilable import compilable
from tram_tui.learning.agent import Agent, Step
from tram_tui.learning.algorithm import Algorithm
from tram_tui.learning.exploration import fill_chances, pairs_of
from tram_tui.learning.pseudocode import td_lines
from tram_tui.learning.updates import nudge_q


@compilable
def learn(agent: Agent, memory: object, step: Step) -> None:
    """The target is r + γ·Σ π(a|s′)·Q(s′,a), where π is the exploration rule in force."""
    ahead = 0.0
    if not step.terminated:
        fill_chances(agent, step, step.next_state)
        first, last = pairs_of(agent, step.next_state)
        for pair in range(first, last):
            ahead += agent.chances[pair - first] * agent.q[pair]
    nudge_q(agent, step, ahead)


EXPECTED_SARSA = Algorithm(
    name="expected-sarsa",
    title="Expected SARSA",
    summary="learns from the average over what it might do next",
    learn=learn,
    pseudocode=td_lines("π ← the chances in s′", "Σπ·Q(s′,·)"),
    ahead="mean Q({state})",
)
