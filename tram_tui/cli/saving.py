"""`train --save`: where the run will go, and asking before it replaces a file."""

import os
import sys
from argparse import Namespace
from pathlib import Path

from tram_tui.errors import InputError, printable


def check_destination(arguments: Namespace) -> None:
    """Before training, so that nobody waits for a run that has nowhere to go."""
    path: Path = arguments.save
    try:
        if path.is_dir():
            raise InputError(f"cannot write {path}: it is a folder")
        if arguments.trace and arguments.trace.resolve() == path.resolve():
            raise InputError(f"--save and --trace both name {path}: give each its own file")
        if path.exists() and not path.is_file():
            return  # a pipe or a device is written to, not replaced
        folder = path.resolve().parent
        if not folder.is_dir() or not os.access(folder, os.W_OK):
            raise InputError(f"cannot write {path}: its folder is missing or read-only")
        if path.exists() and not arguments.force:
            _ask(path)
    except (OSError, RuntimeError) as error:
        raise InputError(f"cannot write {path}: {getattr(error, 'strerror', error)}") from None


def _ask(path: Path) -> None:
    if not all(stream is not None and stream.isatty() for stream in (sys.stdin, sys.stderr)):
        raise InputError(f"{path} already exists: add --force to replace it")
    print(printable(f"Replace {path}? [y/N] "), end="", file=sys.stderr, flush=True)
    if sys.stdin.readline().strip().lower() not in ("y", "yes"):
        raise InputError(f"{path} is left as it was, and nothing was trained")
