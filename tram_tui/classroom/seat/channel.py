"""A seat's line to the room."""

import asyncio
import socket
from collections.abc import AsyncIterator
from contextlib import suppress

from tram_tui.classroom.room.messages import FromRoom, FromSeat, encode, from_room


class Channel:
    def __init__(self, line: socket.socket) -> None:
        self._line = line
        self._writer: asyncio.StreamWriter | None = None

    async def open(self) -> None:
        self._reader, self._writer = await asyncio.open_connection(sock=self._line)

    def close(self) -> None:
        if self._writer:
            self._writer.close()

    def send(self, message: FromSeat) -> None:
        if self._writer and not self._writer.is_closing():
            payload = encode(message)
            self._writer.write(len(payload).to_bytes(4) + payload)

    async def messages(self) -> AsyncIterator[FromRoom]:
        """Until the room goes."""
        with suppress(asyncio.IncompleteReadError, ConnectionError):
            while True:
                length = int.from_bytes(await self._reader.readexactly(4))
                yield from_room.decode(await self._reader.readexactly(length))
