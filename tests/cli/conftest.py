import json
from typing import NamedTuple

import pytest

from tram_tui.cli.main import main


def refuse_constant(name):
    raise AssertionError(f"{name} is not strict JSON")


class Result(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def json(self):
        assert self.status in (0, 1), self.err
        return json.loads(self.out, parse_constant=refuse_constant)

    @property
    def refusal(self):
        """The one line of an error."""
        assert (self.status, self.out, self.err.count("\n")) == (2, "", 1)
        return self.err


@pytest.fixture
def cli(monkeypatch, capfd):
    """Runs a command line: a string of words, then any further arguments."""

    def run(words, *more):
        monkeypatch.setattr("sys.argv", ["tram-tui", *words.split(), *map(str, more)])
        with pytest.raises(SystemExit) as ended:
            main()
        return Result(ended.value.code, *capfd.readouterr())

    return run
