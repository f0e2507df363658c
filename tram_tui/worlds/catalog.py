"""Finds a world by the name that a user typed."""

import tomllib
from collections.abc import Mapping
from pathlib import Path

from tram_tui.errors import InputError, quoted
from tram_tui.options import listed, read_all
from tram_tui.worlds import tram
from tram_tui.worlds.grid import SLIP, Grid, grid_world
from tram_tui.worlds.world import World

BUILT_IN = ("cliff", "tram")
WORLD_OPTIONS = (*tram.OPTIONS, SLIP)


def load_world(name: str, parameters: Mapping[str, object] = {}) -> World:
    if name not in BUILT_IN:
        raise InputError(f"there is no world {quoted(name)}: use {listed(BUILT_IN)}")
    if name == "tram":
        return tram.tram(read_all(tram.OPTIONS, parameters, name))
    data = tomllib.loads((Path(__file__).parent / "builtin" / f"{name}.toml").read_text("utf-8"))
    slip = float(read_all([SLIP], parameters, name).get("slip", 0))
    rows = tuple(data["map"].replace(" ", "").split())
    return grid_world(name, data["name"], data["rules"], Grid(rows, slip=slip))
