"""One file for each algorithm, and one line here."""

from tram_tui.learning.algorithms.q_learning import Q_LEARNING
from tram_tui.learning.algorithms.sarsa import SARSA

ALGORITHMS = {
    algorithm.name: algorithm
    for algorithm in (
        SARSA,
        Q_LEARNING,
    )
}
