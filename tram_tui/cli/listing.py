"""`tram-tui list`: the names that the other commands take."""

from argparse import ArgumentParser, Namespace

from tram_tui.cli.output import print_json
from tram_tui.experiments.figures import FIGURES
from tram_tui.learning.algorithms import ALGORITHMS
from tram_tui.lessons.names import BUILT_IN as LESSONS
from tram_tui.worlds.catalog import BUILT_IN


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print the names as JSON")


def run(arguments: Namespace) -> int:
    names = {
        "worlds": list(BUILT_IN),
        "algorithms": list(ALGORITHMS),
        "figures": list(FIGURES),
        "lessons": list(LESSONS),
    }
    if arguments.json:
        print_json(names)
    else:
        print(*(f"{kind}: {', '.join(found)}" for kind, found in names.items() if found), sep="\n")
    return 0
