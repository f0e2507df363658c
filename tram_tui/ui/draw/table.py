"""A learner's table, and under it the inspected state's probabilities and visits."""

from collections.abc import Sequence

import numpy as np

from tram_tui.ui.draw.canvas import Canvas, window_start
from tram_tui.ui.scene import Subject
from tram_tui.ui.words.numbers import fixed

_WIDEST_COLUMN = 14
_LABEL_WIDTH = 6


def draw_table(canvas: Canvas, subject: Subject) -> None:
    look, world, state = canvas.look, subject.world, subject.attention
    inside, canvas.owner = canvas.border(look.frame), subject.index
    colour = f"bold {look.learners[subject.index]}"
    canvas.label(0, [f"Q-table · {subject.name}", subject.name], colour)
    if subject.view.inspected is not None:
        name = world.states[state]
        forms = [f"inspecting {name} · esc follows the agent", f"inspecting {name} · esc", name]
        canvas.label(canvas.height - 1, forms, look.strong)

    column = min((inside.width - _LABEL_WIDTH) // len(world.actions), _WIDEST_COLUMN)
    label_width = min(inside.width - column * len(world.actions), 2 * _WIDEST_COLUMN)
    ends = [label_width + column * (index + 1) - 1 for index in range(len(world.actions))]
    inside.put(1, 0, "state", look.faint)
    for end, action in zip(ends, world.actions, strict=True):
        inside.right(end, 0, inside.fit([action], column - 1), look.faint)

    details = _details(subject, column - 1)[: max(1, inside.height - 3)]
    states = world.acting_states
    room = min(inside.height - 1 - len(details), len(states))
    first = window_start(int(np.searchsorted(states, state)), room, len(states))
    for y, shown in enumerate(states[first : first + room].tolist(), 1):
        _draw_row(
            inside.part(0, y, inside.width, 1), subject, shown, ends, column - 2 + (column < 8)
        )
    if not world.pairs(state):
        inside.put(1, room + 1, f"{world.states[state]} is an end state, worth 0", look.faint)
        return
    for y, (label, texts) in enumerate(details, room + 1):
        inside.put(1, y, label, look.faint)
        for pair, text in zip(world.pairs(state), texts, strict=True):
            inside.right(ends[world.pair_action[pair]], y, text, look.faint)


def _details(subject: Subject, width: int) -> list[tuple[str, Sequence[str]]]:
    frame, state = subject.frame, subject.attention
    return [
        ("P(a)", [fixed(chance, 3, width) for chance in frame.chances(state)]),
        ("visits", [fixed(frame.agent.visits[p], 0, width) for p in subject.world.pairs(state)]),
    ]


def _draw_row(row: Canvas, subject: Subject, state: int, ends: list[int], width: int) -> None:
    """A star marks a best action, and the learner's colour the entry just written."""
    look, world, frame = row.look, subject.world, subject.frame
    here, seen = state == subject.attention, bool(subject.visited[state])
    ink = f"{look.row} {look.strong}" if here else "" if seen else look.faint
    row.stands_for(state)
    row.fill(ink)
    row.put(0, 0, "▸" if here else " ", ink)
    row.put(1, 0, row.fit([world.states[state]], ends[0] - width - 1), ink)
    best = subject.best_pairs(state) if seen else []
    for pair in world.pairs(state):
        text = fixed(frame.agent.q.item(pair), subject.decimals, width)
        written = any(update.entry == pair for update in frame.updates[:1])
        own = look.bands[subject.index] if written else ink
        row.right(ends[world.pair_action[pair]] + 1, 0, text + " *"[pair in best], own)
