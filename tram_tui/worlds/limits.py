"""How large a world may be, so that a mistake is refused before it fills the memory."""

from tram_tui.errors import InputError

MOST_BYTES = 10 * 2**20
MOST_STATES = 100_000
MOST_CELLS = 1_000_000  # walls and cliffs are cells, but not states
MOST_ACTIONS = 1_000  # in one state
MOST_OUTCOMES = 3_000_000  # the largest grid, with eight moves that slip, has 2.4 million
LARGEST_REWARD = 1e9


def require_at_most(limit: int, count: int, things: str) -> None:
    if count > limit:
        raise InputError(f"the world has more than {limit:,} {things}, which is the limit")
