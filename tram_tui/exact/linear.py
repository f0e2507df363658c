"""A chain's linear equations, solved to full precision however seldom it ends.

Ordinary elimination loses a digit for each tenfold rise in an episode's length. That of Grassmann,
Taksar and Heyman never subtracts, and loses none. It is slow on a large chain, so there an
ordinary method goes first, and stands if iterative refinement confirms it.
"""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np

from tram_tui.compilable import Floats
from tram_tui.exact.problem import TRICKLE, Problem

_SMALL = 80
_BLOCK = 48
_WIDE = 2000  # the bandwidth from which LU factors may fill the memory
_REFINEMENTS = 10


class Totals(NamedTuple):
    """By state, what is expected before the chain leaks out."""

    gains: Floats
    losses: Floats
    steps: Floats

    @property
    def v(self) -> Floats:
        return self.gains - self.losses

    @property
    def bulk(self) -> Floats:
        """The size that v's rounding error is relative to."""
        return self.gains + self.losses


def totals(chain: Problem) -> Totals:
    reward = chain.reward
    paid = np.column_stack([np.maximum(reward, 0), np.maximum(-reward, 0), np.ones(chain.size)])
    if chain.size > _SMALL:
        return Totals(*_sparse(chain, paid).T)
    moves = np.zeros((chain.size, chain.size))
    np.add.at(moves, (chain.source, chain.target), chain.chance)
    return Totals(*_dense(moves, chain.leak + TRICKLE, paid).T)


def _dense(moves: Floats, leak: Floats, paid: Floats) -> Floats:
    table = np.column_stack([moves, leak, paid])
    _eliminate(table, len(leak) + 1)
    return table[:, len(leak) + 1 :]


def _eliminate(table: Floats, chances: int) -> None:
    """Rewrites each row in terms of the columns past the square. So many columns are chances."""
    size = len(table)
    if size <= _BLOCK:
        for state in range(size):
            row = table[state, state + 1 :]
            row /= row[: chances - state - 1].sum()
            table[state, state] = 0
            table[:, state + 1 :] += table[:, state, None] * row
        return
    half = size // 2
    top, bottom = table[:half], table[half:]
    _eliminate(top, chances)
    bottom[:, half:] += bottom[:, :half] @ top[:, half:]
    _eliminate(bottom[:, half:], chances - half)
    top[:, size:] += top[:, half:size] @ bottom[:, size:]


def _sparse(chain: Problem, paid: Floats) -> Floats:
    from scipy.sparse import csr_array, diags_array

    moves = csr_array((chain.chance, (chain.source, chain.target)), (chain.size, chain.size))
    for approximate in _approximations(diags_array(chain.outflow) - moves):
        found = np.zeros_like(paid)
        with np.errstate(all="ignore"):
            if all(
                _refine(chain, approximate, *pair) for pair in zip(paid.T, found.T, strict=True)
            ):
                return found
    return _thinned(moves, chain.leak + TRICKLE, paid)


def _approximations(matrix: Any) -> Iterator[Callable[[Floats], Floats]]:
    from scipy.sparse.csgraph import reverse_cuthill_mckee
    from scipy.sparse.linalg import bicgstab, splu

    def iterate(paid: Floats) -> Floats:
        scale = abs(paid).max() or 1.0
        found, failed = bicgstab(matrix, paid / scale, rtol=1e-6, maxiter=500)
        return np.asarray(found * (np.nan if failed else scale))

    if matrix.shape[0] > _WIDE:
        place = np.argsort(reverse_cuthill_mckee(matrix.tocsr()))
        rows, columns = matrix.nonzero()
        if np.median(abs(place[rows] - place[columns])) > _WIDE / 2:
            yield iterate
    try:
        factors = splu(matrix.tocsc(), diag_pivot_thresh=0, options={"SymmetricMode": True})
    except RuntimeError:  # singular, as far as rounding lets it see
        return
    yield factors.solve


def _refine(
    chain: Problem, approximate: Callable[[Floats], Floats], paid: Floats, found: Floats
) -> bool:
    """Corrects `found` in place, and says whether every digit came to rest."""
    for _ in range(_REFINEMENTS):
        # Neighbours' values are close, so their differences keep the digits that matter.
        rise = chain.by_choice(chain.chance * (found[chain.target] - found[chain.source]))
        correction = approximate(paid + rise - (chain.leak + TRICKLE) * found)
        found += correction
        if not np.isfinite(found).all():
            break
        if (abs(correction) <= 1e-14 * found + 1e-300).all():
            return True
    return False


def _thinned(moves: Any, leak: Floats, paid: Floats) -> Floats:
    """Eliminates states with few neighbours, many at a time, until the rest are dense."""
    from scipy.sparse import diags_array

    rounds = []
    while len(leak) > _SMALL and moves.nnz < len(leak) ** 2 / 10:
        size, links = len(leak), moves.tocoo()
        degree = np.bincount(links.row, minlength=size) * np.bincount(links.col, minlength=size)
        rank = degree + np.random.default_rng(size).permutation(size) / size
        # Of any two neighbours one stays, so those that go do not depend on each other.
        stays = np.zeros(size, bool)
        stays[np.where(rank[links.row] > rank[links.col], links.row, links.col)] = True
        stays[rank > np.median(rank)] = True
        going, rest = moves[~stays][:, stays], moves[stays]
        share = diags_array(1 / (leak[~stays] + going.sum(axis=1)))
        onward, earned, into = share @ going, share @ paid[~stays], rest[:, ~stays]
        rounds.append((stays, onward, earned))
        leak = leak[stays] + into @ (share @ leak[~stays])
        paid = paid[stays] + into @ earned
        moves = rest[:, stays] + into @ onward
        moves = moves - diags_array(moves.diagonal())
    found = _dense(moves.toarray(), leak, paid)
    for stays, onward, earned in reversed(rounds):
        wider = np.empty((len(stays), paid.shape[1]))
        wider[stays], wider[~stays] = found, earned + onward @ found
        found = wider
    return found
