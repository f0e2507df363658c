"""The manual, a page at a time."""

import re
from pathlib import Path
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import VerticalScroll
from textual.content import Content
from textual.screen import ModalScreen
from textual.widgets import Markdown, Static

from tram_tui.ui.draw.look import Look

FOLDER = Path(__file__).parents[2] / "manual"
PAGES = (
    *("keys", "screen", "lessons", "debugger", "methods", "settings", "worlds", "exact", "agents"),
    *("saving", "compare", "classroom", "commands", "glossary", "performance", "architecture"),
)


class Manual(ModalScreen[None]):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("escape,q,question_mark,f1", "dismiss", priority=True),
        Binding("right,tab", "turn(1)", priority=True),
        Binding("left,shift+tab", "turn(-1)", priority=True),
    ]

    def __init__(self, look: Look) -> None:
        super().__init__()
        self._look, self._page = look, 0

    def compose(self) -> ComposeResult:
        yield Static(id="pages")
        with VerticalScroll():
            yield Markdown(open_links=False)
        yield Static(self._look.spell(" ←→ page   ↑↓ scroll   esc back"), classes="remark")

    async def on_mount(self) -> None:
        await self.action_turn(0)

    async def on_markdown_link_clicked(self, link: Markdown.LinkClicked) -> None:
        if (page := link.href.partition(".md")[0]) in PAGES:
            await self.action_turn(PAGES.index(page) - self._page)

    async def action_turn(self, by: int) -> None:
        self._page = (self._page + by) % len(PAGES)
        name = PAGES[self._page]
        first = max(0, min(self._page - 2, len(PAGES) - self.app.size.width // 11))
        tabs = [(f"[{page}]", "bold") if page == name else f" {page} " for page in PAGES[first:]]
        self.query_one("#pages", Static).update(Content.assemble(*tabs))
        text = re.sub(r"!\[.*\n", "", (FOLDER / f"{name}.md").read_text("utf-8"))
        await self.query_one(Markdown).update(self._look.spell(text))
        self.query_one(VerticalScroll).scroll_home(animate=False)
