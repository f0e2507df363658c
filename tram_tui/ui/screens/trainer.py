"""What the trainer's keys do. Dialogs are imported when first opened, to keep start-up short."""

from collections.abc import Awaitable, Callable
from functools import partial
from typing import ClassVar

from textual.binding import Binding, BindingType

from tram_tui.debugger.setup import Setup
from tram_tui.exact.policies import policy_names
from tram_tui.ui import jobs
from tram_tui.ui.easel import Easel
from tram_tui.ui.inspector import ARROW_KEYS, neighbour
from tram_tui.ui.keys import KEYS
from tram_tui.ui.player import Player
from tram_tui.ui.screens.stage import Stage
from tram_tui.ui.view import CHARTS, OVERLAYS
from tram_tui.worlds.world import World


class Trainer(Stage):
    # Priority bindings run in the order typed, even when one of them opens a dialog.
    BINDINGS: ClassVar[list[BindingType]] = [
        *(Binding(key.keys, key.action, key.description, priority=True) for key in KEYS),
        *(Binding(way, f"arrow('{way}')", priority=True) for way in ARROW_KEYS),
    ]

    def command(self, action: str) -> Callable[[], Awaitable[bool]]:
        return partial(self.app.run_action, action, self)

    def on_key(self) -> None:
        self.look_at()

    def on_easel_picked(self, picked: Easel.Picked) -> None:
        focus = self.view.focus if picked.owner is None else picked.owner
        self.look_at(inspected=picked.state, focus=focus)

    def action_play(self) -> None:
        moving = self.report.playing and not self.player.stopping
        self.ask(Player.pause if moving else jobs.toggle_play)

    def action_step(self) -> None:
        self.ask(jobs.step)

    def action_forward(self, episodes: int) -> None:
        self.ask(partial(jobs.forward, episodes=episodes))

    def action_speed(self, faster: bool) -> None:
        self.ask(partial(jobs.shift_speed, faster=faster))

    def action_switch(self) -> None:
        self.ask(partial(jobs.switch, index=self.view.focus))

    def action_burst(self) -> None:
        self.ask(partial(jobs.burst, index=self.view.focus))

    def action_reset(self) -> None:
        self.ask(jobs.reset)

    def action_focus_other(self) -> None:
        self.look_at(focus=1 - self.view.focus)

    def action_one_or_two(self) -> None:
        self.look_at(single=not self.view.single)

    def action_follow(self) -> None:
        self.look_at(inspected=None)
        self.ask(jobs.dismiss_notice)

    def action_arrow(self, way: str) -> None:
        scene = self.scene
        self.look_at(inspected=neighbour(scene.world, scene.focused.sight.followed, way))

    def action_settings(self) -> None:
        from tram_tui.ui.screens.settings import SettingsDialog

        setup = self.report.snapshot.setup
        self.app.push_screen(SettingsDialog(setup, self.view.focus, self.look), self._edit)

    def action_pick_world(self) -> None:
        from tram_tui.ui.screens.pickers import WorldPicker

        def enter(world: World | None) -> None:
            if world:
                self._edit(lambda setup: setup.in_world(world))

        self.app.push_screen(WorldPicker(self.scene.world.name, self.look), enter)

    def action_pick_algorithm(self) -> None:
        from tram_tui.ui.screens.pickers import AlgorithmPicker

        def switch(algo: str | None) -> None:
            if algo:
                self.ask(partial(jobs.switch, index=self.view.focus, algo=algo))

        current = self.scene.focused.frame.recipe.algo
        self.app.push_screen(AlgorithmPicker(current, self.look), switch)

    def action_overlay(self, by: int) -> None:
        has_inside = any(each.frame.algorithm.inside for each in self.scene.subjects)
        names = [
            name
            for name in OVERLAYS
            if name in (self.view.overlay,) or name != "inside" or has_inside
        ]
        name = names[(names.index(self.view.overlay) + by) % len(names)]
        self.look_at(overlay=name)
        self._say(f"Overlay {name}: {OVERLAYS[name]}. o shows the next, and O the last.")

    def action_next_chart(self) -> None:
        self.look_at(chart=CHARTS[(CHARTS.index(self.view.chart) + 1) % len(CHARTS)])

    def action_other_axis(self) -> None:
        self.look_at(by_steps=not self.view.by_steps)

    def action_rules(self) -> None:
        self._say(self.scene.world.rules)

    def action_exploit(self) -> None:
        self.ask(partial(jobs.exploit, index=self.view.focus))

    def action_plan(self) -> None:
        from tram_tui.ui.screens.planner import Planner

        world, settings = self.scene.world, self.scene.focused.frame.settings
        policy = settings.policy if settings.policy in policy_names(world) else "random"
        self.ask(Player.pause)
        self.app.push_screen(Planner(world, settings.gamma, policy, self.look))

    def _say(self, text: str) -> None:
        self.ask(lambda player: player.say(text, seconds=4 * player.playing))

    def action_help(self) -> None:
        from tram_tui.ui.screens.manual import Manual

        self.app.push_screen(Manual(self.look))

    def _edit(self, edit: Callable[[Setup], Setup] | None) -> None:
        if edit:
            self.ask(lambda player: jobs.apply(player, edit(player.timeline.setup)))
