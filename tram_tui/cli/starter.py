"""`tram-tui starter`: prints a file to begin from."""

import sys
from argparse import ArgumentParser, Namespace
from importlib.resources import files

STARTERS = {"agent": "my_agent.py", "world": "my_world.py", "map": "my_map.toml"}


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "kind", choices=STARTERS, help="a Q-learner, a world as a Python class, or a grid as a map"
    )


def run(arguments: Namespace) -> int:
    starter = files("tram_tui") / "starters" / STARTERS[arguments.kind]
    sys.stdout.write(starter.read_text("utf-8"))
    return 0
