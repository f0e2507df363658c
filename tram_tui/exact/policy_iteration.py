"""The best values of a problem in which every state can leak out."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from tram_tui.compilable import Flags, Floats, Ints
from tram_tui.exact.chains import chain_values, trusted
from tram_tui.exact.graph import heading, otherwise, reaching
from tram_tui.exact.linear import Totals, totals
from tram_tui.exact.problem import Problem
from tram_tui.exact.value_iteration import LONGEST, Sweeper, best_endings, horizon

_NOISE = 1e-14
_FIRST_SWEEPS = 300
_FEWEST_SWEEPS, _MOST_SWEEPS = 16, 1024
_SWAMPED = 1e11  # values this many times the rewards hide what one choice changes


class Best(NamedTuple):
    v: Floats
    picked: Ints  # by state: a choice. Together they achieve v


def best_leaking(problem: Problem) -> Best:
    """Sweeps alone settle most worlds, and sooner than SciPy can be imported."""
    sweeper, everything = Sweeper(problem), problem.everything
    # From below, because an optimistic value has to be worn down a step at a time.
    steps = min(LONGEST, 1 / (1 - problem.gamma)) if problem.gamma < 1 else LONGEST
    v = np.full(problem.size, min(0, problem.reward.min()) * steps, float)
    promising = sweeper.crossing < _FIRST_SWEEPS / 4 and horizon(problem, 0.0) <= LONGEST
    if promising and sweeper.run(v, _FIRST_SWEEPS) and horizon(problem, v.min()) <= LONGEST:
        return Best(v, problem.pick(problem.worth(v, problem.reward), everything))
    picked = heading(problem, best_endings(problem), everything)
    picked = otherwise(picked, heading(problem, problem.ends, everything))
    picked = otherwise(picked, problem.pick(problem.reward, everything))
    return improve(problem, picked, sweeper, v)


def improve(problem: Problem, picked: Ints, sweeper: Sweeper, guess: Floats) -> Best:
    """Policy iteration from choices that leak out. It stops early on a loop that is worth +inf."""
    found = totals(problem.following(picked))
    record, sweeps = found.v, _FEWEST_SWEEPS
    while True:
        guess = np.maximum(guess, found.v)
        for proposal, tied in _proposals(problem, picked, found, sweeper, guess, sweeps):
            trapped = _trapped(problem, proposal)
            if (problem.reward[proposal[trapped]] > 0).any():
                v = chain_values(problem.following(proposal))
                if (v == np.inf).any():
                    return Best(v, proposal)
            trial = _mended(problem, proposal, trapped, tied, picked)
            if np.array_equal(trial, picked):
                continue
            tried = totals(problem.following(trial))
            noise = _NOISE * np.maximum(found.bulk, tried.bulk) + 1e-300
            # Each round must beat all before it somewhere, so rounding cannot make a cycle.
            if (tried.v > record + noise).any():
                break
        else:
            return Best(_vouched(problem, picked, found), picked)
        record = np.maximum(record, tried.v)
        worse = tried.v < found.v - noise
        if worse.any():
            trial = np.where(worse, picked, trial)
            trial = np.where(_trapped(problem, trial), picked, trial)
            tried = totals(problem.following(trial))
        picked, found, sweeps = trial, tried, min(2 * sweeps, _MOST_SWEEPS)


def _proposals(
    problem: Problem, picked: Ints, found: Totals, sweeper: Sweeper, guess: Floats, sweeps: int
) -> Iterator[tuple[Ints, Flags]]:
    """Policies to try in turn, each with the choices that look as good as its own."""
    worth, tied = appraise(problem, found.v, found.bulk)
    if not tied[picked].all():
        # Plain policy iteration would spend a whole evaluation on moving news one step.
        sweeper.run(guess, sweeps)
        ahead, tied_ahead = appraise(problem, guess, abs(guess))
        yield np.where(tied_ahead[picked], picked, problem.pick(ahead, tied_ahead)), tied_ahead
        yield np.where(tied[picked], picked, problem.pick(worth, tied)), tied
    if horizon(problem, found.v.min()) > LONGEST:
        # An edge too small to see can add up over a long episode, so try the runners-up too.
        yield otherwise(problem.pick(worth, tied & ~problem.flagged(picked)), picked), tied


def appraise(problem: Problem, v: Floats, bulk: Floats) -> tuple[Floats, Flags]:
    """Each choice's worth, and whether it is within rounding of its state's best."""
    worth = problem.worth(v, problem.reward)
    noise = _NOISE * problem.worth(bulk, abs(problem.reward)) + 1e-300
    return worth, worth + noise >= problem.most(worth - noise)[problem.owner]


def _trapped(problem: Problem, picked: Ints) -> Flags:
    chosen = problem.flagged(picked)
    return ~reaching(problem, chosen & (problem.leak > 0), chosen)


def _mended(problem: Problem, proposal: Ints, trapped: Flags, tied: Flags, safe: Ints) -> Ints:
    """Leads trapped states out by tied choices or, failing that, by the safe ones."""
    if not trapped.any():
        return proposal
    exits = problem.flagged(proposal[~trapped]) | (tied & problem.ends & trapped[problem.owner])
    return otherwise(heading(problem, exits, tied), safe)


def _vouched(problem: Problem, picked: Ints, found: Totals) -> Floats:
    """The values, with NaN where rounding may have hidden a better choice."""
    chain = problem.following(picked)
    v = trusted(chain, found)
    swamped = found.bulk > _SWAMPED * abs(chain.reward / chain.outflow).max()
    if swamped.any():
        rivals = appraise(problem, found.v, found.bulk)[1] & ~problem.flagged(picked)
        v[swamped & reaching(chain, swamped & problem.owners(rivals))] = np.nan
    return v
