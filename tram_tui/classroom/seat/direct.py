"""Writes changed rows straight to the terminal. Textual's compositor is half of a frame's cost."""

from typing import Any, Self

from textual.geometry import Region
from textual.strip import Strip

from tram_tui.ui.draw.look import Look
from tram_tui.ui.draw.panels import MOST_PANELS
from tram_tui.ui.easel import Easel, segments_of
from tram_tui.ui.screens.gallery import Gallery


class DirectEasel(Easel):
    def __init__(self, rows: list[str]) -> None:
        """What it would write goes in `rows`."""
        self._rows = rows
        super().__init__()

    def refresh(self, *regions: Region, **options: Any) -> Self:
        if not regions or options or not self.canvas or not self._is_in_plain_sight():
            return super().refresh(*regions, **options)
        self._styles_cache.set_dirty(*regions)  # for when Textual next draws these rows itself
        left, top = self.region.offset
        filters, (_, background) = self.get_line_filters(), self.background_colors
        for region in regions:
            segments = segments_of(self.canvas, region.y, region.right)
            for each in filters:
                segments = each.apply(segments, background)
            move = f"\x1b[{top + region.y + 1};{left + 1}H"
            self._rows.append(move + Strip(segments).render(self.app.console))
        return self

    def _is_in_plain_sight(self) -> bool:
        return self.is_mounted and self.screen.is_active and tuple(self.region) == self._box


class DirectGallery(Gallery):
    def __init__(self, look: Look) -> None:
        super().__init__(look)
        self._rows: list[str] = []
        self._easels = [DirectEasel(self._rows) for _ in range(MOST_PANELS)]

    def paint(self) -> None:
        super().paint()
        if self._rows and (driver := self.app._driver):
            driver.write("".join(self._rows))
            driver.flush()
            self._rows.clear()
