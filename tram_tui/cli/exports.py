"""Where a comparison's results can go. All is checked first, so that nobody waits in vain."""

import os
import tempfile
from argparse import ArgumentParser, Namespace
from importlib.util import find_spec
from pathlib import Path

from tram_tui.errors import InputError
from tram_tui.options import listed

PLOT_FORMATS = (".png", ".svg", ".pdf")


def add_exports(parser: ArgumentParser) -> None:
    plot = f"draw the chart in a {listed(PLOT_FORMATS)} file (needs matplotlib)"
    parser.add_argument("--json", action="store_true", help="print the whole result as JSON")
    parser.add_argument("--csv", metavar="FILE", type=Path, help="write a row for each point")
    parser.add_argument("--plot", metavar="FILE", type=Path, help=plot)
    parser.add_argument("--ascii", action="store_true", help="draw with ASCII characters only")


def check_exports(arguments: Namespace) -> None:
    csv, plot = arguments.csv, arguments.plot
    if plot and plot.suffix.lower() not in PLOT_FORMATS:
        raise InputError(f"cannot draw {plot}: end its name with {listed(PLOT_FORMATS)}")
    if plot and not find_spec("matplotlib"):
        raise InputError("--plot needs matplotlib: pip install matplotlib")
    for path in filter(None, (csv, plot)):
        _check_writable(path)
    if csv and plot and csv.resolve() == plot.resolve():
        raise InputError(f"--csv and --plot both name {plot}: give each its own file")


def _check_writable(path: Path) -> None:
    try:
        if path.is_dir():
            raise InputError(f"cannot write {path}: it is a folder")
        if path.exists() and not os.access(path, os.W_OK):
            raise InputError(f"cannot write {path}: it is read-only")
        if path.is_file() or not path.exists():  # a pipe or a device is written to, not replaced
            tempfile.TemporaryFile(dir=path.resolve().parent).close()
    except (OSError, RuntimeError) as error:
        raise InputError(f"cannot write {path}: {getattr(error, 'strerror', error)}") from None
