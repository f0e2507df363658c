"""A world's rules in the form that the solver works on: choices, and the moves they lead to."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from tram_tui.compilable import Flags, Floats, Ints
from tram_tui.worlds.world import World

NONE = -1
# Added to every leak that is divided by, so that no value can overflow.
TRICKLE = 1e-250
_ROUNDING = 8 * np.finfo(float).eps


@dataclass(frozen=True, eq=False)
class Problem:
    """Every state has a choice. In a chain it has just one, which bears its number.

    The discount counts as a chance of leaking out, as ending does. Staying put is left implicit,
    so that the chance of leaving a state is a sum, and never 1 minus something close to 1.
    """

    size: int
    gamma: float
    owner: Ints  # by choice: its state
    reward: Floats
    leak: Floats
    ends: Flags  # it can really end
    real: Flags  # it is a step of the world, not a device of the solver's
    source: Ints  # by move: its choice
    target: Ints
    chance: Floats

    @cached_property
    def outflow(self) -> Floats:
        return self.leak + TRICKLE + self.by_choice(self.chance)

    @cached_property
    def arrivals(self) -> tuple[Ints, Ints]:
        """Choices by where they can lead: those into s are choices[first[s] : first[s + 1]]."""
        first = np.zeros(self.size + 1, int)
        np.cumsum(np.bincount(self.target, minlength=self.size), out=first[1:])
        return first, self.source[np.argsort(self.target, kind="stable")]

    @property
    def everything(self) -> Flags:
        return np.ones(len(self.owner), bool)

    def by_choice(self, by_move: Floats | Flags) -> Floats:
        return _sums(self.source, by_move, len(self.owner))

    def worth(self, v: Floats, reward: Floats) -> Floats:
        """Of repeating each choice until it leaves its state, when the others are worth v."""
        return (reward + self.by_choice(self.chance * v[self.target])) / self.outflow

    def most(self, by_choice: Floats) -> Floats:
        most = np.full(self.size, -np.inf)
        np.maximum.at(most, self.owner, by_choice)
        return most

    def pick(self, scores: Floats, among: Flags) -> Ints:
        """Each state's choice with the highest score, or NONE."""
        top = self.most(np.where(among, scores, -np.inf))
        found = np.flatnonzero(among & (scores == top[self.owner]))
        picked = np.full(self.size, NONE)
        np.maximum.at(picked, self.owner[found], found)
        return picked

    def owners(self, choices: Flags) -> Flags:
        states = np.zeros(self.size, bool)
        states[self.owner[choices]] = True
        return states

    def flagged(self, picked: Ints) -> Flags:
        choices = ~self.everything
        choices[picked[picked != NONE]] = True
        return choices

    def following(self, picked: Ints) -> "Problem":
        """The chain in which each state makes its picked choice."""
        return self._rebuilt(picked, np.empty(0, int))

    def restricted(self, kept: Flags, stops: Flags | bool = False) -> "Problem":
        """The kept choices, in order, then one that just ends in `stops` and in any bare state."""
        stopping = np.flatnonzero(stops | ~self.owners(kept))
        if kept.all() and not len(stopping):
            return self
        return self._rebuilt(np.flatnonzero(kept), stopping)

    def _rebuilt(self, kept: Ints, stopping: Ints) -> "Problem":
        number = np.full(len(self.owner), NONE)
        number[kept] = np.arange(len(kept))
        source = number[self.source]
        moves = source != NONE
        yes = np.ones(len(stopping), bool)
        return Problem(
            self.size,
            self.gamma,
            np.append(self.owner[kept], stopping),
            np.append(self.reward[kept], np.zeros(len(stopping))),
            np.append(self.leak[kept], yes),
            np.append(self.ends[kept], yes),
            np.append(self.real[kept], ~yes),
            source[moves],
            self.target[moves],
            self.chance[moves],
        )


def chain_of(world: World, policy: Floats, gamma: float) -> Problem:
    pair = _outcome_pairs(world)
    states = np.arange(len(world.states))
    weight = policy[pair] * world.model.probability
    return _grouped(world, gamma, states, world.pair_state[pair], weight)


def problem_of(world: World, gamma: float, epsilon: float = 0.0) -> Problem:
    """The world's pairs are the first choices. With ε, each goes astray that often."""
    size, pairs = len(world.states), world.pair_count
    pair, probability = _outcome_pairs(world), world.model.probability
    if not epsilon:
        owner = np.append(world.pair_state, np.flatnonzero(np.diff(world.model.first_pair) == 0))
        return _grouped(world, gamma, owner, pair, probability)

    # Straying from s passes through an extra state, size + s, which takes a random action.
    # Mixing those outcomes into each pair would multiply the model by the number of actions.
    plain, extra = problem_of(world, gamma), size + np.arange(size)
    state = world.pair_state[pair]
    weight = probability / np.diff(world.model.first_pair)[state]
    random = _grouped(world, gamma, extra, state, weight)
    meant, astray = (1 - epsilon) * plain.reward, epsilon * random.reward[plain.owner]
    share = np.where(plain.real, 1 - epsilon, 1.0)
    return Problem(
        2 * size,
        gamma,
        np.append(plain.owner, extra),
        np.append(_denoised(meant + astray, abs(meant) + abs(astray)), np.zeros(size)),
        np.append(share * plain.leak, random.leak),
        np.append(plain.ends, random.ends),
        np.append(plain.real, np.zeros(size, bool)),
        np.concatenate([plain.source, np.arange(pairs), len(plain.owner) + random.source]),
        np.concatenate([plain.target, size + world.pair_state, random.target]),
        np.concatenate([(1 - epsilon) * plain.chance, np.full(pairs, epsilon), random.chance]),
    )


def _grouped(world: World, gamma: float, owner: Ints, choice: Ints, weight: Floats) -> Problem:
    """The outcomes, weighted and summed into choices. A choice with no outcome just ends."""
    model, count = world.model, len(owner)
    real = _sums(choice, weight, count) > 0
    ending = _sums(choice, weight * model.ends, count) + ~real
    paid = weight * model.reward
    moves = (gamma * weight > 0) & ~model.ends & (model.next_state != owner[choice])
    return Problem(
        len(world.states),
        gamma,
        owner,
        _denoised(_sums(choice, paid, count), _sums(choice, abs(paid), count)),
        (1 - gamma) + gamma * ending,
        ending > 0,
        real,
        choice[moves],
        model.next_state[moves].astype(int),
        gamma * weight[moves],
    )


def _denoised(total: Floats, bulk: Floats) -> Floats:
    """Rewards that cancel must give exactly 0, or a loop would pay the rounding error for ever."""
    return np.where(abs(total) > _ROUNDING * bulk, total, 0.0)


def _outcome_pairs(world: World) -> Ints:
    return np.repeat(np.arange(world.pair_count), np.diff(world.model.first_outcome))


def _sums(group: Ints, values: Floats | Flags, count: int) -> Floats:
    return np.bincount(group, values, count).astype(float, copy=False)
