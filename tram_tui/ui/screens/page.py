"""A scrolling page of Markdown. Textual's viewer makes a widget of each cell, which is slow."""

from typing import ClassVar

from rich.console import Console, ConsoleOptions, RenderResult
from rich.markdown import CodeBlock, Heading, Markdown
from rich.padding import Padding
from rich.style import Style
from rich.text import Text
from rich.theme import Theme
from textual.geometry import Size
from textual.scroll_view import ScrollView
from textual.strip import Strip

from tram_tui.ui.draw.look import Look

_WIDEST = 104


class _Heading(Heading):
    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        yield self.text


class _Code(CodeBlock):
    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        yield Padding(Text(self.text.plain.rstrip(), "markdown.code", overflow="fold"), (0, 2))


class _Plain(Markdown):
    elements: ClassVar = {**Markdown.elements, "heading_open": _Heading, "fence": _Code}


class Page(ScrollView, can_focus=True):
    def __init__(self, look: Look) -> None:
        super().__init__()
        self._look, self._text = look, ""
        self._lines: list[Strip] = []

    def show(self, text: str) -> None:
        self._text = text
        self.on_resize()
        self.scroll_home(animate=False, immediate=True)

    def on_resize(self) -> None:
        look, width = self._look, min(self.size.width - 1, _WIDEST)
        if width < 10:
            return
        blue, orange = look.learners
        inks = {"h1": f"bold {orange}", "h2": look.strong, "code": blue, "item.bullet": look.faint}
        inks |= {"item.number": look.faint, "table.header": look.faint, "table.border": look.frame}
        theme = Theme({f"markdown.{name}": ink for name, ink in inks.items()})
        page, paper = Padding(_Plain(look.spell(self._text)), (0, 1)), Style.parse(look.paper)
        lines = Console(width=width, theme=theme).render_lines(page)
        self._lines = [Strip(line).apply_style(paper) for line in lines]
        self.virtual_size = Size(width, len(self._lines))
        self.refresh()

    def render_line(self, y: int) -> Strip:
        at = y + self.scroll_offset.y
        line = self._lines[at] if at < len(self._lines) else Strip([])
        return line.adjust_cell_length(self.size.width, self.rich_style)
