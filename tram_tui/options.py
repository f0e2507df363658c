"""A value that users can set, read the same way from a flag, a file or a dialog."""

import unicodedata
from collections.abc import Callable, Iterable, Mapping
from typing import NamedTuple, TypeAlias

from tram_tui.errors import InputError, quoted

Value: TypeAlias = int | float | str
Values: TypeAlias = Mapping[str, Value]


class Kind(NamedTuple):
    allowed: str
    parse: Callable[[str], Value]
    choices: tuple[str, ...] = ()


class Option(NamedTuple):
    name: str
    label: str
    help: str
    kind: Kind

    def read(self, given: object) -> Value:
        # NFKC turns the full-width digits of East Asian keyboards into plain ones.
        text = unicodedata.normalize("NFKC", str(given)).replace("−", "-").strip()
        try:
            return self.kind.parse(text)
        except (ValueError, ArithmeticError):
            raise InputError(
                f"{self.name} cannot be {quoted(given)}: use {self.kind.allowed}"
            ) from None


def number(low: float, high: float) -> Kind:
    def parse(text: str) -> float:
        top, slash, bottom = text.partition("/")
        value = float(top) / float(bottom) if slash else float(text)
        if not low <= value <= high:
            raise ValueError
        return value + 0.0  # no negative zero

    return Kind(f"a number from {low:,.10g} to {high:,.10g}", parse)


def whole(low: int, high: int) -> Kind:
    def parse(text: str) -> int:
        if not low <= int(text) <= high:
            raise ValueError
        return int(text)

    return Kind(f"a whole number from {low} to {high}", parse)


def one_of(*choices: str) -> Kind:
    def parse(text: str) -> str:
        return choices[choices.index(text.lower().replace("_", "-"))]

    return Kind(listed(choices), parse, choices)


def listed(names: Iterable[str], joiner: str = "or") -> str:
    *most, last = names
    return f"{', '.join(most)} {joiner} {last}" if most else last


def read_all(options: Iterable[Option], given: Mapping[str, object], owner: str) -> Values:
    """Checked values by option name. `owner` is what takes them, for the message."""
    known = {option.name: option for option in options}
    values = {}
    for written, value in given.items():
        name = written.strip().lower().replace("_", "-")
        if name not in known:
            instead = f": use {listed(known)}" if known else ""
            raise InputError(f"{owner} has no setting {quoted(written)}{instead}")
        values[name] = known[name].read(value)
    return values


def written(value: Value) -> str:
    """A value as a user would type it, with no digit lost."""
    return repr(value).removesuffix(".0") if isinstance(value, float) else str(value)
