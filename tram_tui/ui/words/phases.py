"""Inside a step: each line's variables filled in, and a word on each phase."""

import math

from tram_tui.debugger.insight import alternatives, full_backup
from tram_tui.learning.agent import NONE
from tram_tui.learning.frame import Frame
from tram_tui.learning.updates import RETURNED, Update
from tram_tui.ui.words.backups import backup_forms
from tram_tui.ui.words.moves import manner
from tram_tui.ui.words.numbers import bracketed, chance, counted, fixed, short
from tram_tui.ui.words.updates import table_name, update_lines, write_forms


def filled_in(phase: str, before: Frame, after: Frame, places: int) -> list[str]:
    """The values on one line of pseudocode, longest form first."""
    world, step, update = after.world, after.step, _own_update(after)
    if phase == "choose":
        chosen = f"a = {world.action_of(step.pair)}"
        held = before.step.next_pair != NONE or not before.algorithm.looks_ahead
        how = manner(after) + ("" if held else ", chosen now")
        return [f"s = {world.states[step.state]}, {chosen} ({how})", chosen]
    if phase == "act":
        result = f"r = {short(step.reward)}, s′ = {world.states[step.next_state]}"
        return [result + ", the end" * step.terminated, result]
    if step.owes:
        return ["waits for the next move, its a′"]
    if phase == "choose a′":
        return _next_choice(before, after, places)
    if phase in ("store", "count", "plan", "returns", "traces", "replay") or update is None:
        return _beyond_td(phase, after, places)
    old, target = fixed(update.old, places), fixed(update.target, places)
    if phase == "target":
        ahead = bracketed(fixed(update.ahead, places))
        return [
            f"{short(update.reward)} + {short(before.settings.gamma)}·{ahead} = {target}",
            target,
        ]
    error, new = fixed(update.target - update.old, places), fixed(update.new, places)
    if phase == "error":
        return [f"{target} - {bracketed(old)} = {error}", error]
    if update.kind == RETURNED or math.isnan(update.alpha):
        return write_forms(after, update, places)
    return [f"{old} + {short(update.alpha)}·{bracketed(error)} = {new}", new]


def commentary(phase: str, before: Frame, after: Frame, places: int) -> list[list[str]]:
    """Lines about this phase, each longest form first."""
    world, step, update = after.world, after.step, _own_update(after)
    if phase == "choose":
        return _row(before, step.state, places)
    if phase == "act" or update is None or not before.algorithm.ahead:
        return _outcomes(after)
    if phase == "choose a′":
        return _row(before, step.next_state, places) or [
            ["An end state has no actions, and is worth 0."]
        ]
    worth, mean = full_backup(before, after)
    total = fixed(mean, places)
    backups = backup_forms(world, step.pair, worth, before.settings.gamma, places)
    lines = [
        [f"The target is one sample of the full backup {form} = {total}" for form in backups[:-1]]
    ]
    lines[0] += [f"Full backup {form} = {total}" for form in backups] + [f"Full backup = {total}"]
    for rule, other, next_pair in alternatives(before, after):
        new, target = fixed(other.new, places), fixed(other.target, places)
        takes = (
            f", with a′ = {world.action_of(next_pair)}"
            if rule.looks_ahead and next_pair != NONE
            else ""
        )
        own = fixed(update.new, places)
        would = f"{rule.title} would write {new}"
        ending = " too" if new == own else f", not {own}"
        forms = [f"From the same step {would}{ending} (target {target}{takes})."]
        lines.append([*forms, f"{would}{ending} (target {target}).", would])
    return lines


def _own_update(frame: Frame) -> Update | None:
    late = frame.step.late
    return frame.updates[late] if len(frame.updates) > late else None


def _next_choice(before: Frame, after: Frame, places: int) -> list[str]:
    world, step, update = after.world, after.step, _own_update(after)
    if step.terminated or update is None:
        return ["none: s′ is the end"]
    if before.algorithm.looks_ahead:
        chosen = f"a′ = {world.action_of(step.next_pair)}"
        return [chosen + " (exploring)" * step.next_explored, chosen]
    pairs = world.pairs(step.next_state)
    if not before.algorithm.off_policy:
        seen = before.with_step(step).chances(step.next_state)
        return [
            "π = " + ", ".join(fixed(each, 3) for each in seen),
            f"mean {fixed(update.ahead, places)}",
        ]
    table, twin = before.agent.q, ""
    if before.algorithm.inside == "two tables":
        twin = "X = " + table_name(after, update) + ", "
        table = before.memory.a if "QA" in twin else before.memory.b
    best = [world.action_of(pair) for pair in pairs if table[pair] == table[pairs].max()]
    return [f"{twin}a* = {' or '.join(best)}", f"{twin}a* = a tie"]


def _beyond_td(phase: str, after: Frame, places: int) -> list[str]:
    lines, further = update_lines(after, places), len(after.updates) - after.step.late - 1
    if phase == "store":
        return [f"{counted(after.step.number, 'step')} stored"]
    if phase in ("traces", "replay"):
        return lines[-1] if further > 0 else ["nothing else to update"]
    return lines[-1] if phase == "count" else lines[0]


def _row(frame: Frame, state: int, places: int) -> list[list[str]]:
    world, pairs = frame.world, frame.world.pairs(state)
    if not pairs:
        return []
    names = [world.action_of(pair) for pair in pairs]
    values = ", ".join(
        f"{name} {fixed(frame.agent.q[pair], places)}"
        for name, pair in zip(names, pairs, strict=True)
    )
    lines = (
        [[f"Q({world.states[state]}, ·): {values}"]]
        if frame.algorithm.learns in ("q", "model")
        else []
    )
    chances = frame.chances(state)
    if all(map(math.isfinite, chances)):
        listed = ", ".join(
            f"{name} {chance(round(each, 3))}" for name, each in zip(names, chances, strict=True)
        )
        lines.append([f"Chances of being chosen: {listed}", f"P: {listed}"])
    return lines


def _outcomes(frame: Frame) -> list[list[str]]:
    world, model, pair = frame.world, frame.world.model_view, frame.step.pair
    outcomes = range(model.first_outcome[pair], model.first_outcome[pair + 1])
    told = "; ".join(
        f"{100 * model.probability[each]:.3g}% to {world.states[model.next_state[each]]} "
        f"paying {short(model.reward[each])}"
        for each in outcomes[:10]
    )
    return [["The world's rules, which the learner cannot see, give this move:"], [told]]
