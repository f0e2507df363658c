"""What the server and the nursery say to each other. A seat is known by a number."""

from typing import TypeAlias

import msgspec


class Start(msgspec.Struct, tag=True, array_like=True):
    """Comes with two descriptors: the terminal, and the channel to the room."""

    seat: int
    name: str
    save_path: str
    personal_code: str
    environment: dict[str, str]


class Attend(msgspec.Struct, tag=True, array_like=True):
    """Someone is waiting for this seat to answer."""

    seat: int


class Resize(msgspec.Struct, tag=True, array_like=True):
    seat: int


class Hold(msgspec.Struct, tag=True, array_like=True):
    """The seat's terminal has fallen behind, or has caught up."""

    seat: int
    held: bool


class End(msgspec.Struct, tag=True, array_like=True):
    seat: int


Order: TypeAlias = Start | Attend | Resize | Hold | End


class Ended(msgspec.Struct, array_like=True):
    """The only answer. The status is negative for a signal. Seat 0 ends when the rest can start."""

    seat: int
    status: int


def line(message: Order | Ended) -> bytes:
    return msgspec.json.encode(message) + b"\n"
