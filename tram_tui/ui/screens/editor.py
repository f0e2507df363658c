"""The world editor: paints a grid, and hands back a world."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, ClassVar

from textual.binding import Binding, BindingType

from tram_tui.errors import InputError, printable
from tram_tui.files import replacing
from tram_tui.ui.background import in_background
from tram_tui.ui.draw.editor import BRUSHES, Editing, arrange_editor
from tram_tui.ui.draw.look import Look
from tram_tui.ui.draw.panels import Panel
from tram_tui.ui.easel import Easel
from tram_tui.ui.inspector import ARROW_KEYS
from tram_tui.ui.player import Notice
from tram_tui.ui.screens.gallery import Gallery
from tram_tui.ui.screens.grid_rules import GridRules
from tram_tui.ui.screens.saving import SaveDialog
from tram_tui.worlds.draft import LONGEST_SIDE, Draft
from tram_tui.worlds.grid import MOVES
from tram_tui.worlds.world import World

_HELP = Notice(
    "Arrows move, and a letter paints. Space, a click or a drag paints the same again. "
    "Shift and an arrow moves the map's right or bottom edge."
)


class Editor(Gallery):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("escape,q", "dismiss", priority=True),
        Binding("enter", "apply", priority=True),
        Binding("u,ctrl+z", "undo", priority=True),
        Binding("r", "rules", priority=True),
        Binding("ctrl+s", "save", priority=True),
        Binding("space", "paint", priority=True),
        Binding("number_sign", "paint('w')", priority=True),
        Binding("full_stop,backspace,delete", "paint('f')", priority=True),
        *(Binding(f"{key},{key.upper()}", f"paint('{key}')", priority=True) for key in BRUSHES),
        *(Binding(way, f"move('{way}')", priority=True) for way in ARROW_KEYS),
        *(Binding(f"shift+{way}", f"resize('{way}')", priority=True) for way in ARROW_KEYS),
    ]

    def __init__(
        self, drafts: list[Draft], apply: Callable[[World], None], look: Look, may_save: bool
    ) -> None:
        """`drafts` is the undo stack. The caller keeps it, so leaving loses no edit."""
        super().__init__(look)
        self._drafts, self._apply = drafts, apply
        self._work = Editing(drafts[-1], 0, 0, "w", _HELP, may_save)

    def panels(self, width: int, height: int) -> list[Panel]:
        return arrange_editor(self._work, width, height)

    def on_easel_picked(self, picked: Easel.Picked) -> None:
        row, column = divmod(picked.state, self._work.draft.size[1])
        self._show(row=row, column=column)
        self.action_paint()

    def action_move(self, way: str) -> None:
        down, right = MOVES[way]
        self._show(row=self._work.row + down, column=self._work.column + right)

    def action_paint(self, brush: str = "") -> None:
        work = self._work = self._work._replace(brush=brush or self._work.brush)
        self._edit(work.draft.painted(work.row, work.column, BRUSHES[work.brush][0]))

    def action_resize(self, way: str) -> None:
        draft = self._work.draft
        sides = zip(draft.size, MOVES[way], strict=True)
        self._edit(
            draft.resized(*(min(max(1, now + by), max(now, LONGEST_SIDE)) for now, by in sides))
        )

    def action_undo(self) -> None:
        if len(self._drafts) > 1:
            self._drafts.pop()
        self._show(notice=_HELP)

    async def action_rules(self) -> None:
        await self.app.push_screen(GridRules(self._work.draft, self.look), self._edit)

    async def action_apply(self) -> None:
        if world := await self._world():
            self.dismiss()
            self._apply(world)

    async def action_save(self) -> None:
        text = self._work.draft.text()

        async def save(path: Path) -> None:
            if path.suffix.lower() != ".toml":
                raise InputError("a world file's name must end in .toml")
            with replacing(path) as file:
                file.write(text.encode())

        def saved(path: Path | None) -> None:
            if path:
                self._show(notice=Notice(printable(f"Saved. Open it with: tram-tui watch {path}")))

        if self._work.may_save and await self._world():
            dialog = SaveDialog("world.toml", save, self.look)
            dialog.HEADING, dialog.ABOUT = "Save the world", "It is an ordinary world file."
            await self.app.push_screen(dialog, saved)

    async def _world(self) -> World | None:
        try:
            return await in_background(self._work.draft.world)
        except InputError as error:
            self._show(notice=Notice(str(error), is_error=True))
            return None

    def _edit(self, draft: Draft | None) -> None:
        if draft and draft != self._drafts[-1]:
            self._drafts.append(draft)
        self._show(notice=_HELP)

    def _show(self, **changes: Any) -> None:
        work = self._work._replace(draft=self._drafts[-1], **changes)
        rows, columns = work.draft.size
        row, column = min(max(work.row, 0), rows - 1), min(max(work.column, 0), columns - 1)
        self._work = work._replace(row=row, column=column)
        self.repaint()
