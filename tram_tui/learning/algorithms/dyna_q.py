"""Dyna-Q (Sutton & Barto, section 8.2).

The book's model keeps a pair's last result. This one draws from all that were seen, which is the
same in a world without luck, and right in a world with it.
"""

from tram_tui.compilable import compilable
from tram_tui.learning.agent import Agent, Step
from tram_tui.learning.algorithm import CONTROL, Algorithm
from tram_tui.learning.algorithms import q_learning
from tram_tui.learning.counts import STATES, Counts, actions_tried, count, counts_in_use, new_counts
from tram_tui.learning.exploration import best_value, pairs_of
from tram_tui.learning.luck import RULE, uniform
from tram_tui.learning.pseudocode import Line
from tram_tui.learning.updates import PLANNED, nudge


@compilable
def _remembered_pair(agent: Agent, counts: Counts) -> int:
    """A state that it has been in, then an action that it has taken there."""
    state = counts.states[int(uniform(agent.luck, RULE) * counts.tally[STATES])]
    skip = int(uniform(agent.luck, RULE) * actions_tried(agent, counts, state))
    pair, _ = pairs_of(agent, state)
    while skip or not counts.tried[pair]:
        skip -= counts.tried[pair] > 0
        pair += 1
    return pair


@compilable
def _remembered_result(agent: Agent, counts: Counts, pair: int) -> int:
    result = int(counts.first_result[pair])
    if counts.next_result[result]:
        skip = int(uniform(agent.luck, RULE) * counts.tried[pair])
        while skip >= counts.seen[result]:
            skip -= counts.seen[result]
            result = counts.next_result[result]
    return result


@compilable
def learn(agent: Agent, counts: Counts, step: Step) -> None:
    """Q-learning on the real step, then on steps replayed from the model."""
    q_learning.learn(agent, counts, step)
    count(agent, counts, step, 1)
    for _ in range(agent.knobs.planning_steps):
        pair = _remembered_pair(agent, counts)
        result = _remembered_result(agent, counts, pair)
        ahead = 0.0 if counts.ends[result] else best_value(agent, counts.next_state[result])
        reward = counts.reward_sum[result] / counts.seen[result]
        nudge(agent, step, agent.q, agent.writes, pair, reward, ahead, PLANNED)


DYNA_Q = Algorithm(
    name="dyna-q",
    title="Dyna-Q",
    summary="does Q-learning on each real step, then on a few replayed from memory",
    learn=learn,
    pseudocode=(
        *q_learning.Q_LEARNING.pseudocode,
        Line("replay", "the same, on n remembered steps"),
    ),
    ahead=q_learning.Q_LEARNING.ahead,
    settings=(*CONTROL, "planning-steps"),
    off_policy=True,
    memory=new_counts,
    in_use=counts_in_use,
    inside="planning",
    most_updates=lambda world, settings: 1 + settings.planning_steps,
)
