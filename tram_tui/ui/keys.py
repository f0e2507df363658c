"""The trainer's keys: one list for the bindings, the bottom line and the command palette."""

from typing import NamedTuple


class Key(NamedTuple):
    keys: str  # Textual's names
    action: str
    description: str
    shown: str
    hint: str = ""  # its word on the bottom line, if it has a place there
    rank: int = 0  # the highest leave the bottom line first when room is short


KEYS = (
    Key("space", "play", "play or pause", "space", "play"),
    Key("n", "step", "next step", "n", "step"),
    Key("e", "forward(1)", "finish the episode", "e", "end episode", 6),
    Key("f", "forward(100)", "forward 100 episodes", "f", "+100", 2),
    Key("plus,equals_sign", "speed(True)", "faster", "+", "faster", 4),
    Key("minus,underscore", "speed(False)", "slower", "-", "slower", 4),
    Key("a", "switch", "switch between SARSA and Q-learning", "a", "switch", 1),
    Key("A", "pick_algorithm", "pick any algorithm", "A", "algorithm", 7),
    Key("M", "exploit", "make a model-based learner plan now", "M"),
    Key("V", "plan", "plan with the model known, a sweep at a time", "V"),
    Key("o", "overlay(1)", "next overlay: value, Q, visits, exact, error", "o", "overlay", 3),
    Key("O", "overlay(-1)", "previous overlay", "O"),
    Key("p", "next_chart", "chart return, length, error or ε", "p", "chart", 8),
    Key("P", "other_axis", "chart against episodes or steps", "P"),
    Key("W", "rules", "the world's rules", "W"),
    Key("tab,shift+tab", "focus_other", "focus the other learner", "tab", "focus", 7),
    Key("v", "one_or_two", "show one learner or two", "v", "one/two", 9),
    Key("z", "burst", "a burst of pure exploration", "z", "burst", 8),
    Key("r", "reset", "reset", "r", "reset", 5),
    Key("w", "pick_world", "pick a world", "w", "world", 3),
    Key("s", "settings", "settings", "s", "settings", 1),
    Key("t", "app.switch_theme", "light or dark theme", "t"),
    Key("escape", "follow", "stop inspecting, and follow the agent", "esc"),
    Key("question_mark,f1", "help", "help and manual", "?", "help"),
    Key("q", "app.quit", "quit", "q", "quit"),
)
