import numpy as np
import pytest

from tram_tui.errors import InputError
from tram_tui.worlds.catalog import BUILT_IN, build_world, load_world
from tram_tui.worlds.draft import Draft, is_editable

ODD = build_world(
    "odd",
    "toml",
    """name = 'a "b"'\nmap = '''S"\\家H'''\n"""
    """[tiles.'"']\nreward = 2\n[tiles.'\\']\n[tiles."家"]\nexit = 0\n[tiles.H]\nend = false""",
)


@pytest.mark.parametrize(
    "world", [*filter(is_editable, map(load_world, BUILT_IN)), ODD], ids=lambda w: w.name
)
def test_an_unedited_draft_is_the_same_world(world):
    again = Draft.of(world).world()
    assert all(map(np.array_equal, world.model, again.model))
    assert (again.defaults, again.algorithm_defaults) == (world.defaults, world.algorithm_defaults)


def test_painting_resizing_and_rewards():
    draft = Draft.of(load_world("windy")).resized(4, 8).painted(0, 1, "H").paying("H", None)
    world = draft.paying("G", 5).having(step_reward=-2).world()
    assert world.layout.rows == (".H......", "........", "........", "S......G")
    assert world.layout.wind == (0, 0, 0, 1, 1, 1, 2, 2)
    assert set(world.model.reward) <= {-2, 5}


@pytest.mark.parametrize(
    ("cell", "cause"),
    [((3, 0, "."), "no start"), ((3, 11, "."), "no goal"), ((2, 11, "#"), "from the start at 3,0")],
)
def test_an_invalid_world_is_explained(cell, cause):
    with pytest.raises(InputError, match=cause):
        Draft.of(load_world("cliff")).painted(*cell).world()
