"""The command line, in this process or in a new one."""

import sys
from dataclasses import dataclass

import pytest

from inquiro.agent.cli import main

# -P keeps the working folder off the path, as the installed command does.
COMMAND = [sys.executable, "-P", "-m", "inquiro.agent"]


@dataclass
class Ran:
    status: int
    out: str
    err: str


@pytest.fixture
def cli(capsys):
    def run(*argv):
        try:
            status = main([str(argument) for argument in argv])
        except SystemExit as exit:
            status = exit.code
        return Ran(status, *capsys.readouterr())

    return run
