"""Watch, step through and debug tabular reinforcement learning in a terminal."""
