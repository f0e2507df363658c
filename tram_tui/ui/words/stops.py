"""What the screen says when a breakpoint stops the run."""

from tram_tui.debugger.breakpoints import Breakpoints
from tram_tui.debugger.timeline import Timeline
from tram_tui.learning import watch
from tram_tui.learning.frame import Frame
from tram_tui.ui.words.numbers import short
from tram_tui.ui.words.updates import entry_name


def stop_notice(timeline: Timeline, breakpoints: Breakpoints) -> str:
    causes = [
        f"{timeline.setup.names[index]} {_cause(timeline.learners[index].frame(), reason)}"
        for index, reason in timeline.hits
    ]
    cause = ", and ".join(causes) or f"episode {breakpoints.episode} starts"
    return f"Breakpoint: {cause}. Space goes on; x edits the breakpoints."


def _cause(frame: Frame, reason: int) -> str:
    world, step = frame.world, frame.step
    move = f"{world.action_of(step.pair)} in {world.states[step.state]}"
    if reason == watch.SURPRISED:
        worst = max(frame.updates, key=lambda update: abs(update.target - update.old))
        error = short(worst.target - worst.old)
        return f"had a TD error of {error} at {entry_name(frame, worst.entry)}"
    if reason == watch.CHANGED_MIND and len(frame.updates) == 1:
        state, _ = frame.entry(frame.updates[0].entry)
        best = max(world.pairs(state), key=frame.agent.q.item)
        return f"changed its greedy action in {world.states[state]} to {world.action_of(best)}"
    return {
        watch.ENTERED: f"entered {world.states[step.next_state]}",
        watch.TOOK: f"took {move}",
        watch.FALLEN: f"fell after {move}",
        watch.LOW_REWARD: f"got a reward of {short(step.reward)} for {move}",
        watch.EXPLORED: f"explored, with {move}",
        watch.CHANGED_MIND: "changed a greedy action",
    }[reason]
