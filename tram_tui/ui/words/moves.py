"""The latest move and its update, in real numbers. Each line comes longest form first."""

from tram_tui.learning.agent import NONE
from tram_tui.learning.learner import Frame
from tram_tui.learning.recipe import algorithm_for
from tram_tui.learning.updates import Update
from tram_tui.ui.words.numbers import bracketed, fixed, short
from tram_tui.worlds.world import BLOCKED, BLOWN, BROKE_DOWN, FELL, event_names


def manner(frame: Frame) -> str:
    return "exploring" if frame.step.explored else "greedy"


def move_forms(frame: Frame) -> list[str]:
    world, step = frame.world, frame.step
    chose = f"{world.action_of(step.pair)} ({manner(frame)})"
    events, there = event_names(step.event), world.states[step.next_state]
    reward = short(step.reward)
    if step.event & FELL and not step.terminated:
        fully = f"{', '.join(events)}, back to {there}"
    elif step.event & (BROKE_DOWN | BLOCKED):
        fully = f"{', '.join(events)}, still at {there}"
    else:
        fully = ", ".join([*events, f"to {there}"]) if events else there
    briefly = ", ".join(event_names(step.event & ~BLOCKED & ~BLOWN) or events) or there
    return [
        f"from {world.states[step.state]}: {chose} → {fully}   reward {reward}",
        f"{chose} → {fully}  reward {reward}",
        f"{chose} → {briefly}  reward {reward}",
        f"{chose} → {briefly}  r {reward}",
        f"{chose} {briefly} {reward}",
        f"{world.action_of(step.pair)} {manner(frame)[:7]} {briefly.replace(', ', '+')}",
    ]


def target_forms(frame: Frame, update: Update, decimals: int) -> list[str]:
    world, step, settings = frame.world, frame.step, frame.stepped_with
    reward, target = short(update.reward), fixed(update.target, decimals)
    if step.terminated:
        return [
            f"target = {reward} + 0 = {target}, for nothing follows an end state",
            f"target {reward} + 0 (the end) = {target}",
        ]
    action = "" if step.next_pair == NONE else world.action_of(step.next_pair)
    named = algorithm_for(settings).ahead.format(state=world.states[step.next_state], action=action)
    ahead = bracketed(fixed(update.ahead, decimals))
    gamma = "" if settings.gamma == 1 else f"{short(settings.gamma)}·"
    return [
        f"target = {reward} + {gamma}{named} = {reward} + {gamma}{ahead} = {target}",
        f"target {reward} + {gamma}{named} = {target}",
        f"target {reward}+{gamma}{named} = {target}",
        f"target {reward} + {gamma}{ahead} = {target}",
        f"target {target}",
    ]


def write_forms(frame: Frame, update: Update, decimals: int) -> list[str]:
    entry = f"Q({frame.world.state_of(update.entry)} {frame.world.action_of(update.entry)})"
    old, target, new = (fixed(value, decimals) for value in (update.old, update.target, update.new))
    alpha = short(update.alpha)
    return [
        f"{entry} = {old} + {alpha}·({target} - {bracketed(old)}) = {new}",
        f"{entry} {old} → {new}  (α {alpha})",
        f"{entry} {old} → {new}",
        f"Q {old} → {new}",
    ]
