"""A word on the step just taken, where people often misread it."""

from tram_tui.learning.agent import EPSILON_GREEDY
from tram_tui.learning.updates import RETURNED
from tram_tui.ui.subject import Subject
from tram_tui.ui.words.numbers import chance, counted, short
from tram_tui.worlds.world import FELL, SLIPPED


def aside(subject: Subject) -> str | None:
    frame, name, step = subject.frame, subject.name, subject.frame.step
    if step.truncated:
        cut = f"{name}'s episode was cut at {step.number:,} steps. A time limit is not an end state"
        if frame.algorithm.opaque:
            return f"{cut}, so it was told is_end=False."
        if frame.updates and frame.updates[0].kind == RETURNED:
            return f"{cut}, but Monte Carlo has nothing else to go on: it uses the return so far."
        return f"{cut}, so the last target still counts on what would have followed."
    if step.event & FELL and not step.terminated:
        return (
            f"{name} fell, for a reward of {short(step.reward)}. A fall is not the end of the "
            "episode: the agent is put back at the start, and carries on."
        )
    if step.event & SLIPPED and not step.terminated:
        action = frame.world.action_of(step.pair)
        return f"{name} chose {action}, but slipped sideways. The update still goes to {action}."
    return printed(subject)


def printed(subject: Subject) -> str | None:
    line = subject.frame.printed
    return f"{subject.name} printed: {line}" if line else None


def unrewarded(subject: Subject) -> str | None:
    frame, step = subject.frame, subject.frame.step
    if step.rewarded or not step.total or frame.algorithm.learns == "nothing":
        return None
    said = f"{subject.name} has seen no reward yet in {counted(step.total, 'step')}"
    said += "." if frame.values.any() else ", so it has nothing to learn from."
    decayed = step.rule == EPSILON_GREEDY and step.epsilon < frame.settings.epsilon / 10
    return f"{said} And ε has already decayed to {chance(step.epsilon)}." if decayed else said
