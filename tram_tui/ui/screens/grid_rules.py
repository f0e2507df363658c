"""The editor's dialog for a grid's rewards, slip and size."""

from tram_tui.options import number, whole, written
from tram_tui.ui.draw.look import Look
from tram_tui.ui.screens.dialog import text_field
from tram_tui.ui.screens.form import Form
from tram_tui.worlds.draft import LONGEST_SIDE, Draft

_PAYING = {"goal reward": "G", "hole reward": "H", "cliff reward": "C"}
_REWARD = number(-1e9, 1e9)


class GridRules(Form[Draft]):
    HEADING = "Rewards, slip and size"
    ABOUT = "A tile's reward is paid on entering it, in place of the step reward."

    def __init__(self, draft: Draft, look: Look) -> None:
        self._draft, grid = draft, draft.grid
        fields = {"step reward": text_field(written(grid.step_reward))}
        for label, symbol in _PAYING.items():
            reward = grid.tiles[symbol].reward
            fields[label] = text_field("" if reward is None else written(reward), "as a step")
        fields["slip"] = text_field(written(grid.slip))
        for label, side in zip(("rows", "columns"), draft.size, strict=True):
            fields[label] = text_field(str(side))
        super().__init__(fields, look)

    async def answer(self) -> Draft:
        draft, step_reward = self._draft, float(self.read("step reward", _REWARD) or 0)
        for label, symbol in _PAYING.items():
            reward = self.read(label, _REWARD)
            draft = draft.paying(symbol, None if reward is None else float(reward))
        draft = draft.having(step_reward=step_reward, slip=self.read("slip", number(0, 1)) or 0.0)
        sides = zip(("rows", "columns"), draft.size, strict=True)
        return draft.resized(
            *(
                int(self.read(label, whole(1, max(now, LONGEST_SIDE))) or now)
                for label, now in sides
            )
        )
