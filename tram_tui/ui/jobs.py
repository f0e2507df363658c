"""What each key asks of the player."""

from collections.abc import Iterator
from dataclasses import replace

from tram_tui.debugger.setup import Setup
from tram_tui.debugger.timeline import Timeline
from tram_tui.errors import InputError
from tram_tui.learning.loop import Position
from tram_tui.ui.player import Player
from tram_tui.ui.words import notices

BURST_EPISODES = 20


def toggle_play(player: Player) -> None:
    if player.playing:
        player.playing = False
    else:
        player.play()


def step(player: Player) -> Iterator[None]:
    player.playing = False
    return player.step()


def forward(player: Player, episodes: int) -> Iterator[None]:
    """To the end of an episode; the one under way counts as the first."""
    player.playing = False
    if episodes > 1:
        player.notice = None
    return player.travel(Position(player.timeline.finished + episodes))


def shift_speed(player: Player, faster: bool) -> None:
    player.pace.shift(faster)


def dismiss_notice(player: Player) -> None:
    player.notice = None


def reset(player: Player) -> None:
    player.restart(Timeline(player.timeline.setup.fresh()))
    player.say("Reset: fresh tables, the same settings and the same seed.", seconds=0)


def apply(player: Player, setup: Setup) -> None:
    """Changes the run where its tables can be kept, and restarts it where they cannot."""
    before = player.timeline.setup
    if reason := before.why_reset(setup):
        player.restart(Timeline(setup.fresh()))
        elsewhere = setup.world.name != before.world.name
        player.say(setup.world.rules if elsewhere else notices.restarted(reason), seconds=0)
    elif setup != before:
        player.timeline.change(setup)
        if before.differences(setup):
            player.say(notices.changed(before, setup, player.timeline.snapshot().frames))


def switch(player: Player, index: int, algo: str | None = None) -> None:
    """To the algorithm given, or else between SARSA and Q-learning."""
    timeline = player.timeline
    before = timeline.learners[index].frame()
    algo = algo or ("q-learning" if before.recipe.algo == "sarsa" else "sarsa")
    if algo == before.recipe.algo:
        return
    apply(player, timeline.setup.with_recipe(index, replace(before.recipe, algo=algo)))
    if player.timeline is timeline:
        player.say(notices.switched(before, timeline.learners[index].frame()), seconds=15)


def exploit(player: Player, index: int) -> None:
    """Ends a model-based learner's exploring: the focused one's, or else the other's."""
    timeline = player.timeline
    for which in (index, 1 - index):
        frame = timeline.learners[which].frame()
        if frame.is_counting:
            recipe = frame.recipe.choosing({"explore-episodes": frame.finished})
            timeline.change(timeline.setup.with_recipe(which, recipe))
            player.say(
                f"{timeline.setup.names[which]} has planned on its estimate, and now exploits."
            )
            return
    player.say("M is for a model-based learner that is still exploring. A picks one.", seconds=0)


def burst(player: Player, index: int) -> Iterator[None]:
    """Runs a few episodes with one learner moving wholly at random."""
    timeline = player.timeline
    before, last = timeline.learners[index].frame(), timeline.finished + BURST_EPISODES
    name = timeline.setup.names[index]
    if before.algorithm.passive or before.algorithm.learns == "model":
        raise InputError(f"{name} takes no burst: that is for learners that explore as they learn")
    timeline.change(timeline.setup.with_recipe(index, replace(before.recipe, burst_until=last)))
    player.playing = False
    player.say(f"{name} moves wholly at random until episode {last} ends.")
    yield from player.travel(Position(last))
    after = timeline.learners[index].frame()
    player.say(notices.burst_over(name, BURST_EPISODES, before.route, after))
