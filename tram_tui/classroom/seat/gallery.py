"""What every full screen in a seat does to spare the machine."""

from textual import on
from textual.events import ScreenResume

from tram_tui.classroom.seat.direct import DirectGallery
from tram_tui.classroom.seat.thrift import forget_closed_screens, trim_caches

_CLOSING_SECONDS = 0.2


class SeatGallery(DirectGallery):
    def paint(self) -> None:
        super().paint()
        trim_caches()

    @on(ScreenResume)
    def tidy_up(self) -> None:
        # A closed dialog is megabytes of cycles, which the next one could have had.
        self.set_timer(_CLOSING_SECONDS, forget_closed_screens)
