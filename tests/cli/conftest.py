import json
from typing import NamedTuple

import pytest

from neuronet.cli.app import main


def refuse(constant):
    raise ValueError(f"{constant} is not JSON")


class Result(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out, parse_constant=refuse)


@pytest.fixture
def cli(tmp_path, monkeypatch, capsys):
    """Runs `neuronet` with these words in an empty folder."""
    monkeypatch.chdir(tmp_path)

    def run(*words):
        with pytest.raises(SystemExit) as stop:
            main([str(word) for word in words])
        return Result(stop.value.code, *capsys.readouterr())

    return run
