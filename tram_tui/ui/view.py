"""How the user is looking at the run. None of it changes the run."""

from dataclasses import dataclass

OVERLAYS = {
    "policy": "each state's best action so far, shaded by its value",
    "value": "what each learner takes each state to be worth",
    "Q": "every action's value, in cells large enough to hold them",
    "visits": "how often each state has been acted in",
    "exact": "Q*, solved from the world's rules, which no learner may read",
    "aim": "what each learner is really heading for, solved from the world's rules",
    "error": "each learned value minus the one that it is heading for",
    "inside": "what the algorithm keeps beside its table",
}
SOLVED = ("exact", "aim", "error")
CHARTS = ("return", "length", "error", "ε")


@dataclass(frozen=True)
class View:
    focus: int = 0
    single: bool = False
    inspected: int | None = None  # a state; None follows the agent
    welcome: bool = True
    driving: bool = False
    overlay: str = "policy"
    chart: str = "return"
    by_steps: bool = False  # the chart's x axis
