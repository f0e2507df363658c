"""What becomes of a student's run when the teacher sends something."""

from tram_tui.classroom.room.messages import Handout
from tram_tui.classroom.seat.offer import with_seed
from tram_tui.classroom.seat.pictures import decode_setup
from tram_tui.debugger.saved.files import as_pair, decode_run
from tram_tui.debugger.timeline import Timeline
from tram_tui.ui.jobs import changing
from tram_tui.ui.player import Player


def take(player: Player, handout: Handout, seed: int) -> None:
    """A fresh run gets `seed`, the student's own: the last may have been a lesson's, like all."""
    own, sent = player.timeline.setup, decode_setup(handout.body).fresh()
    if handout.kind == "settings":
        changing.apply(player, with_seed(sent, own.settings[0].seed).in_world(own.world))
        detail = player.notice.text if player.notice and player.timeline.setup != own else ""
        player.say(f"The teacher sent algorithms and settings. {detail}")
        return
    setup = sent if handout.kind == "both" else own.fresh().in_world(sent.world)
    what = sent.world.title + " and its settings" * (handout.kind == "both")
    changing.replace_run(player, Timeline(with_seed(setup, seed)), f"The teacher sent {what}.")


def carry_on(player: Player, run: bytes) -> None:
    timeline = as_pair(decode_run(run, "the teacher's run"))
    changing.replace_run(player, timeline, "This run is now yours.")
