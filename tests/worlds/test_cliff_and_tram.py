import pytest

from tests.worlds.samples import outcomes
from tram_tui.worlds.catalog import load_world


def test_the_cliff():
    cliff = load_world("cliff")
    assert len(cliff.states) == 38
    assert outcomes(cliff, "3,0", "right") == [("3,0", 1, -100, False, "fell")]
    assert outcomes(cliff, "3,0", "left") == [("3,0", 1, -1, False, "blocked")]
    assert outcomes(cliff, "2,11", "down") == [("3,11", 1, -1, True)]


def test_a_slip_goes_to_either_side():
    assert outcomes(load_world("cliff", {"slip": 0.2}), "2,4", "right") == [
        ("2,5", 0.8, -1, False),
        ("3,0", 0.1, -100, False, "slipped", "fell"),
        ("1,4", 0.1, -1, False, "slipped"),
    ]


def test_the_tram():
    tram = load_world("tram")
    assert outcomes(tram, "5", "tram") == [
        ("10", 0.6, -2, True),
        ("5", 0.4, -2, False, "broke down"),
    ]
    assert outcomes(tram, "6", "walk") == [("7", 1, -1, False)]
    assert [len(tram.pairs(state)) for state in range(10)] == [2] * 5 + [1] * 4 + [0]


@pytest.mark.parametrize(("stops", "pairs"), [(2, 2), (3, 3), (1000, 1499)])
def test_trams_of_other_lengths(stops, pairs):
    assert load_world("tram", {"stops": stops}).pair_count == pairs
