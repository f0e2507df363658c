"""What can happen at all, however unlikely. No rounding can change these answers."""

import numpy as np

from tram_tui.compilable import Flags, Ints
from tram_tui.exact.problem import NONE, Problem


def steps_to(problem: Problem, goals: Flags, allowed: Flags | None = None) -> Ints:
    """By state: the fewest allowed moves, with luck, before a goal choice can be made; or NONE."""
    reached = problem.owners(goals)
    steps = np.where(reached, 0, NONE)
    queue = np.flatnonzero(reached).tolist()
    if not queue or len(queue) == problem.size:
        return steps
    first, choices = problem.arrivals
    origins = problem.owner[choices]
    if allowed is not None:
        origins = np.where(allowed[choices], origins, queue[0])
    starts, before, found = first.tolist(), origins.data, steps.tolist()
    for state in queue:
        further = found[state] + 1
        for origin in before[starts[state] : starts[state + 1]]:
            if found[origin] < 0:
                found[origin] = further
                queue.append(origin)
    return np.array(found)


def reaching(problem: Problem, goals: Flags, allowed: Flags | None = None) -> Flags:
    return steps_to(problem, goals, allowed) >= 0


def closer(problem: Problem, steps: Ints) -> Flags:
    """The choices that can take a step off the distance."""
    here, there = steps[problem.owner[problem.source]], steps[problem.target]
    return problem.by_choice((there != NONE) & (there < here)) > 0


def heading(problem: Problem, goals: Flags, allowed: Flags) -> Ints:
    """By state: a choice on the way to a goal, the one that gains most ground; or NONE."""
    steps = steps_to(problem, goals, allowed)
    far = np.where(steps == NONE, problem.size, steps)
    gained = far[problem.owner[problem.source]] - far[problem.target]
    drift = problem.by_choice(problem.chance * gained)
    return problem.pick(drift, goals | (allowed & closer(problem, steps)))


def otherwise(picked: Ints, fallback: Ints) -> Ints:
    return np.where(picked == NONE, fallback, picked)


def staying(problem: Problem, allowed: Flags, havens: Flags | bool = False) -> Flags:
    """The allowed choices that lead only to states with such a choice, or to havens."""
    if not allowed.any():
        return allowed
    left = np.bincount(problem.owner[allowed], minlength=problem.size) + havens
    queue = np.flatnonzero(left == 0).tolist()
    if not queue:
        return allowed
    kept = allowed.copy()
    first, choices = (array.data for array in problem.arrivals)
    is_kept, owner, count = kept.data, problem.owner.data, left.data
    for state in queue:
        for choice in choices[first[state] : first[state + 1]]:
            if is_kept[choice]:
                is_kept[choice] = False
                count[owner[choice]] -= 1
                if not count[owner[choice]]:
                    queue.append(owner[choice])
    return kept


def surely(problem: Problem, havens: Flags, allowed: Flags) -> Flags:
    """The allowed choices after which an end or a haven can still be made certain."""
    kept, sheltered = allowed, havens[problem.owner]
    leaves = problem.ends | (problem.by_choice(problem.chance) > 0)
    while True:
        hopeful = reaching(problem, (kept & problem.ends) | sheltered, kept)
        if (
            hopeful[problem.owner[kept]].all()
            and hopeful[problem.target[kept[problem.source]]].all()
        ):
            return kept & leaves
        kept = staying(problem, kept & leaves & hopeful[problem.owner], havens)


def end_components(problem: Problem, allowed: Flags) -> tuple[Flags, Ints]:
    """The allowed choices that can be made again and again for ever, and each state's component."""
    from scipy.sparse import csr_array
    from scipy.sparse.csgraph import connected_components

    kept, origin = allowed & (problem.leak == 0), problem.owner[problem.source]
    while True:
        kept = staying(problem, kept)
        moves = kept[problem.source]
        edges = np.ones(moves.sum()), (origin[moves], problem.target[moves])
        _, component = connected_components(
            csr_array(edges, (problem.size, problem.size)), connection="strong"
        )
        leaving = problem.by_choice(moves & (component[origin] != component[problem.target])) > 0
        if not leaving.any():
            return kept, component
        kept = kept & ~leaving
