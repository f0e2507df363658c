"""A seat in its own process, on a terminal, behind the real server."""

import os
import signal

from tests.classroom.harness import Server

ALTERNATE_SCREEN = b"\x1b[?1049h"


async def test_a_seat_keeps_to_its_own_colours_and_takes_no_notice_of_being_continued(tmp_path):
    with Server(tmp_path) as server:
        client = await server.sit("ada", term_type="xterm")
        await client.begin()
        (seat,) = server.seats()
        for step in range(1, 4):
            os.kill(seat, signal.SIGCONT)
            client.press("n")
            await client.wait_for(f"step {step}")
        assert client.received.count(ALTERNATE_SCREEN) == 1
        assert b"38;5;" not in client.received and b"38;2;" not in client.received
        client.drop()
