import shlex
import shutil
from pathlib import Path

import pytest

from gpfc.cli import main

CASES = Path(__file__).parents[1] / "cases" / "defaults"


@pytest.fixture
def gpfc_in_cases(tmp_path, monkeypatch, capsys):
    """Runs a command in a copy of the cases' folder, and returns all that it printed."""
    shutil.copytree(CASES, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)

    def command(text, code=0):
        returned, printed = main(shlex.split(text)), "".join(capsys.readouterr())
        assert returned == code, printed
        return printed

    return command
