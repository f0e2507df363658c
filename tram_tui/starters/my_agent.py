"""A Q-learner to make your own.

tram-tui check my_agent.py:MyAgent --as q-learning
tram-tui watch cliff --algo my_agent.py:MyAgent
"""

import random
from collections import defaultdict
from collections.abc import Callable, Hashable

State = Hashable  # a stop on the tram, or (row, col) on a grid
Action = Hashable  # such as "walk" or "up"


class MyAgent:
    # Ask, by name, for any of these, and for exploration_policy (state -> a random action).
    def __init__(
        self,
        actions: Callable[[State], list[Action]],
        epsilon: float,
        discount: float,
        learning_rate: float,
    ) -> None:
        self.actions = actions  # the legal actions in a state; an end state has none
        self.epsilon = epsilon
        self.discount = discount
        self.learning_rate = learning_rate
        # The trainer draws and checks the table that is called Q.
        self.Q: dict[tuple[State, Action], float] = defaultdict(float)

    def best_value(self, state: State) -> float:
        return max(self.Q[state, action] for action in self.actions(state))

    def get_action(self, state: State) -> Action:
        """Explore with probability epsilon. Otherwise take a best action, any one of a tie."""
        if random.random() < self.epsilon:
            return random.choice(self.actions(state))
        best = self.best_value(state)
        return random.choice([a for a in self.actions(state) if self.Q[state, a] == best])

    def incorporate_feedback(
        self, state: State, action: Action, reward: float, next_state: State, is_end: bool
    ) -> None:
        """Move Q(state, action) a little way towards what this step suggests that it is."""
        # Nothing follows an end. For SARSA, use the next action's value in place of the best.
        future = 0.0 if is_end else self.best_value(next_state)
        target = reward + self.discount * future
        self.Q[state, action] += self.learning_rate * (target - self.Q[state, action])
