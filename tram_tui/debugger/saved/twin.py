"""The app always runs two learners, and `train` saves one."""

from dataclasses import replace

import numpy as np

from tram_tui.compilable import map_arrays
from tram_tui.debugger.checkpoints import Checkpoint
from tram_tui.debugger.setup import Setup
from tram_tui.debugger.timeline import Change, Timeline


def as_pair(timeline: Timeline) -> Timeline:
    """A lone learner gets an exact twin, with the same past and future. A pair is left as it is."""
    if len(timeline.learners) > 1:
        return timeline
    pair = Timeline(_setup_twice(timeline.origin))
    pair.commands = [
        Change(each.at, _setup_twice(each.setup)) if isinstance(each, Change) else each
        for each in timeline.commands
    ]
    pair.frontier = timeline.frontier
    pair.samples = {episode: values * 2 for episode, values in timeline.samples.items()}
    for learner in pair.learners:
        learner.history = map_arrays(np.copy, timeline.learners[0].history)
    for checkpoint in timeline.checkpoints.kept:
        pair.checkpoints.add(_frames_twice(checkpoint))
    pair.restore(_frames_twice(timeline.checkpoint()))
    return pair


def _setup_twice(setup: Setup) -> Setup:
    return replace(setup, recipes=setup.recipes * 2)


def _frames_twice(checkpoint: Checkpoint) -> Checkpoint:
    return checkpoint._replace(frames=checkpoint.frames * 2)
