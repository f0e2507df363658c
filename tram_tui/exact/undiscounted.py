"""The best values at γ = 1, where a loop can gain, lose, pay nothing or swing for ever."""

import numpy as np

from tram_tui.compilable import Flags
from tram_tui.exact.graph import end_components, heading, otherwise, reaching, staying, surely
from tram_tui.exact.policy_iteration import Best, appraise, best_leaking, improve
from tram_tui.exact.problem import NONE, Problem
from tram_tui.exact.value_iteration import Sweeper


def best_undiscounted(problem: Problem) -> Best:
    owner, reward, everything = problem.owner, problem.reward, problem.everything
    idle = staying(problem, ~problem.ends & (reward == 0))
    gaining, level = _paying_loops(problem)
    v, picked = np.full(problem.size, np.inf), np.full(problem.size, NONE)
    if gaining.any():
        safe = surely(problem, problem.owners(idle | gaining), everything)
        picked = heading(problem, gaining, safe)
    bounded = picked == NONE
    best = _best_resting(problem, bounded, idle)
    v[bounded] = best.v[bounded]
    picked = otherwise(otherwise(picked, best.picked), problem.pick(reward, everything))

    # A bet between +inf and -inf can be neither valued nor ruled out.
    unknown = bounded & reaching(problem, gaining)
    if (level & (reward != 0)).any():
        # Nor can a swinging loop, if it would win when stopped at the top of its swing.
        hoped = _best_resting(problem, bounded & ~unknown, idle | (level & problem.real)).v
        unknown |= hoped > v + 1e-12 * (abs(hoped.clip(min=-1e300)) + abs(reward).max())
    v[unknown | ((v == -np.inf) & reaching(problem, unknown[owner]))] = np.nan
    return Best(v, picked)


def _best_resting(problem: Problem, states: Flags, loops: Flags) -> Best:
    """The best in these states, if to enter one of the loops is to stop with 0; else -inf."""
    havens = states & problem.owners(loops)
    kept = surely(problem, havens, states[problem.owner])
    v, picked = best_leaking(problem.restricted(kept, havens))
    # A choice past the kept ones is a stop.
    origin = np.append(np.flatnonzero(kept), np.full(problem.size, NONE))
    return Best(
        np.where(havens | problem.owners(kept), v, -np.inf),
        otherwise(origin[picked], problem.pick(problem.reward, loops)),
    )


def _paying_loops(problem: Problem) -> tuple[Flags, Flags]:
    """The choices of some loops that gain on average, and of the others that break even.

    An agent that may stop whenever it likes has bounded values just where no loop gains. A loop
    breaks even if all its choices are best for that agent.
    """
    gaining = ~problem.everything
    inside = ~problem.ends
    while (problem.reward[inside] > 0).any():
        inside, component = end_components(problem, inside)
        home = component[problem.owner]
        inside &= np.isin(home, home[inside & (problem.reward > 0)])
        if not inside.any():
            break
        origin = np.flatnonzero(inside)
        free = problem.restricted(inside, True)
        stops = len(origin) + np.arange(problem.size)
        # Heading for the rewards from the outset closes even a long loop in a round or two.
        paying = free.owners(free.reward > 0)
        start = otherwise(heading(free, free.flagged(stops[paying]), ~free.ends), stops)
        v, picked = improve(free, start, Sweeper(free), np.zeros(problem.size))
        endless = (v == np.inf) & ~reaching(free.following(picked), free.ends[picked])
        if not endless.any():
            level = problem.flagged(origin[appraise(free, v, abs(v))[1][: len(origin)]])
            return gaining, end_components(problem, level)[0]
        gaining[origin[picked[endless]]] = True
        inside &= ~np.isin(home, component[endless])
    return gaining, ~problem.everything
