"""Agents in the manner of CS221: they know only the actions that they have tried."""

from collections import defaultdict

import numpy as np


class Sarsa:
    def __init__(self, exploration_policy, epsilon, discount, learning_rate):
        self.wander, self.epsilon = exploration_policy, epsilon
        self.discount, self.alpha = discount, learning_rate
        self.Q = defaultdict(lambda: defaultdict(float))

    def best(self, state):
        return max(self.Q[state], key=self.Q[state].get, default=None)

    def get_action(self, state):
        lost = not self.Q[state]
        return self.wander(state) if lost or np.random.random() < self.epsilon else self.best(state)

    def following(self, state):
        return self.get_action(state)

    def incorporate_feedback(self, state, action, reward, next_state, is_end):
        future = self.Q[next_state].get(self.following(next_state), 0)
        self.Q[state][action] += self.alpha * (
            reward + self.discount * future - self.Q[state][action]
        )


class QLearning(Sarsa):
    def following(self, state):
        return self.best(state)


class MonteCarlo:
    """Its Q adds keys as it reads, and divides by zero for an action never tried."""

    def __init__(self, exploration_policy, epsilon, discount):
        self.wander, self.epsilon, self.discount = exploration_policy, epsilon, discount
        self.totals = defaultdict(lambda: defaultdict(float))
        self.counts = defaultdict(lambda: defaultdict(int))
        self.trail = []

    def Q(self, state, action):
        return self.totals[state][action] / self.counts[state][action]

    def get_action(self, state):
        if not self.counts[state] or np.random.random() < self.epsilon:
            return self.wander(state)
        return max(self.counts[state], key=lambda action: self.Q(state, action))

    def incorporate_feedback(self, state, action, reward, next_state, is_end):
        self.trail.append((state, action, reward))
        later = 0
        while is_end and self.trail:
            state, action, reward = self.trail.pop()
            later = reward + self.discount * later
            self.totals[state][action] += later
            self.counts[state][action] += 1
