"""Makes an instance of a student's class, with the arguments that it asks for."""

import inspect
from collections.abc import Mapping
from inspect import Parameter
from pathlib import Path
from typing import Any

from tram_tui.errors import InputError, quoted
from tram_tui.options import listed

_METHODS = {
    "get_action": "state",
    "incorporate_feedback": "state, action, reward, next_state, is_end",
}


def construct(
    maker: type, offered: Mapping[str, object], path: Path
) -> tuple[Any, tuple[str, ...]]:
    """The instance, and the names of what it was given."""
    who = f"{path}: {maker.__name__}"
    named, takes_any = _parameters(maker)
    if missing := [f"{name}({of})" for name, of in _METHODS.items() if not hasattr(maker, name)]:
        raise InputError(f"{who} is not an agent: it needs {listed(missing, 'and')}")
    for name, parameter in named.items():
        if name not in offered and parameter.default is Parameter.empty:
            raise InputError(
                f"{who} requires the argument {quoted(name)}: "
                f"give it a default, or ask for {listed(offered)}"
            )
    given = {name: value for name, value in offered.items() if takes_any or name in named}
    if isinstance(rate := given.get("learning_rate"), str):
        raise InputError(f"{who} takes learning_rate as a number, so alpha cannot be {rate}")
    asked = tuple(given)
    leading = [
        given.pop(name, parameter.default)
        for name, parameter in named.items()
        if parameter.kind is Parameter.POSITIONAL_ONLY
    ]
    return maker(*leading, **given), asked


def _parameters(maker: type) -> tuple[dict[str, Parameter], bool]:
    """A constructor with **keywords is taken to hand them on to its base class, if it has one."""
    named: dict[str, Parameter] = {}
    takes_any = False
    for owner in maker.__mro__[:-1]:
        if not inspect.isfunction(constructor := vars(owner).get("__init__")):
            continue
        _, *parameters = inspect.signature(constructor).parameters.values()
        for parameter in parameters:
            if parameter.kind not in (Parameter.VAR_KEYWORD, Parameter.VAR_POSITIONAL):
                # The subclass may itself supply what its base requires.
                optional = parameter.replace(default=None) if takes_any else parameter
                named.setdefault(parameter.name, optional)
        takes_any = any(parameter.kind is Parameter.VAR_KEYWORD for parameter in parameters)
        if not takes_any:
            break
    return named, takes_any
