"""Results on standard output."""

import sys

import msgspec


def json_line(document: object) -> bytes:
    """Strict JSON in UTF-8: a number that is not finite becomes null."""
    return msgspec.json.encode(document) + b"\n"


def print_json(document: object) -> None:
    sys.stdout.flush()
    sys.stdout.buffer.write(json_line(document))
