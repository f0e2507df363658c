"""One peer's run for tests.benchmarks.solve: python solve_peers.py PEER MODEL.npz GAMMA TOLERANCE

It runs in the peers' own environment, so it imports nothing of ours. It prints the values and
the seconds spent in the peer's own calls; converting the model to the peer's format is not timed.
"""

import contextlib
import json
import sys
import time
import warnings

import numpy as np

MOST_SWEEPS = 20_000


def outcomes(model):
    return (model[name] for name in ("state", "slot", "next", "probability", "reward", "ends"))


def toolbox(model, gamma, tolerance, *, checks):
    from mdptoolbox import mdp
    from scipy.sparse import csr_matrix

    state, slot, there, probability, reward, ends = outcomes(model)
    size, slots = state.max() + 2, slot.max() + 1
    there = np.where(ends, size - 1, there)
    absorbing = csr_matrix(([1.0], ([size - 1], [size - 1])), (size, size))
    moves = [
        absorbing + csr_matrix((probability[rows], (state[rows], there[rows])), (size, size))
        for rows in (slot == action for action in range(slots))
    ]
    rewards = np.zeros((size, slots))
    np.add.at(rewards, (state, slot), probability * reward)
    if not checks:
        # Its constructor spends far longer on these two than it then does on solving.
        mdp._util.check = lambda *_: None
        mdp.ValueIteration._boundIter = lambda *_: None
    began = time.perf_counter()
    with contextlib.redirect_stdout(sys.stderr):
        solver = mdp.ValueIteration(moves, rewards, gamma, tolerance, MOST_SWEEPS)
        solver.run()
    return solver.V[:-1], time.perf_counter() - began


def better(model, gamma, tolerance):
    from bettermdptools.algorithms.planner import Planner

    table = {}
    for state, slot, there, probability, reward, ends in zip(
        *(column.tolist() for column in outcomes(model)), strict=True
    ):
        table.setdefault(state, {}).setdefault(slot, []).append((probability, there, reward, ends))
    began = time.perf_counter()
    v, _, _ = Planner(table).value_iteration_vectorized(gamma, MOST_SWEEPS, tolerance, np.float64)
    return v.tolist(), time.perf_counter() - began


PEERS = {
    "pymdptoolbox": lambda *job: toolbox(*job, checks=True),
    "pymdptoolbox-unchecked": lambda *job: toolbox(*job, checks=False),
    "bettermdptools": better,
}

if __name__ == "__main__":
    warnings.simplefilter("ignore")
    peer, path, gamma, tolerance = sys.argv[1:]
    v, seconds = PEERS[peer](np.load(path), float(gamma), float(tolerance))
    print(json.dumps({"v": v, "seconds": seconds}))
