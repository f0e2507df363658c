"""TD(0) prediction (Sutton & Barto, section 6.1). On Q, it is SARSA under the given policy."""

from dataclasses import replace

from tram_tui.compilable import compilable
from tram_tui.learning.agent import Agent, Step
from tram_tui.learning.algorithm import PREDICTION, Algorithm
from tram_tui.learning.algorithms.sarsa import SARSA
from tram_tui.learning.pseudocode import td_lines
from tram_tui.learning.updates import DIRECT, nudge


@compilable
def learn(agent: Agent, memory: object, step: Step) -> None:
    """The target is r + γ·V(s′)."""
    ahead = 0.0 if step.terminated else agent.v[step.next_state]
    nudge(agent, step, agent.v, agent.writes, step.state, step.reward, ahead, DIRECT)


_ON_V = Algorithm(
    name="td0",
    title="TD(0)",
    summary="follows a given policy, and learns its worth from one step at a time",
    learn=learn,
    pseudocode=td_lines("", "V(s′)", "V(s)"),
    ahead="V({state})",
    learns="v",
    settings=PREDICTION,
    passive=True,
)
_ON_Q = replace(
    _ON_V,
    learn=SARSA.learn,
    ahead=SARSA.ahead,
    pseudocode=SARSA.pseudocode,
    learns="q",
    looks_ahead=True,
)
TD0 = replace(_ON_V, on_q=_ON_Q)
