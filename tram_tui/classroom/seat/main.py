"""A seat's way in."""

import socket

from tram_tui.classroom.seat.ticket import Syllabus, Ticket
from tram_tui.debugger.setup import Setup
from tram_tui.debugger.timeline import Timeline
from tram_tui.learning.recipe import Recipe
from tram_tui.ui.app import TrainerApp
from tram_tui.worlds.catalog import load_world


def preload(syllabus: Syllabus) -> None:
    """Raises InputError if something in the syllabus cannot be offered."""
    load_world(syllabus.world, syllabus.parameters)


def run_seat(ticket: Ticket, channel: socket.socket) -> int:
    syllabus = ticket.syllabus
    recipes = tuple(Recipe(each.algo, each.chosen) for each in syllabus.learners)
    app = TrainerApp(Timeline(Setup(load_world(syllabus.world, syllabus.parameters), recipes)))
    try:
        app.run()
    except SystemExit:
        pass
    return app.return_code or 0
