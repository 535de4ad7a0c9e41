"""gpfc status. tests/experiment/test_sweep.py asks it about real sweeps."""

import subprocess
import sys
from pathlib import Path

import pytest

from gpfc.cli import main
from gpfc.results.schema import CONFIG_KEYS, RunKey
from gpfc.results.status import StatusFile, SweepStatus
from gpfc.results.writing import writing

RELEASED = Path(__file__).parents[1] / "stored/0.1.0"


@pytest.fixture
def status(capsys):
    def run(folder, code=0):
        assert main(["status", str(folder)]) == code
        return "".join(capsys.readouterr())

    return run


def test_released_folders_are_counted_from_their_tables(status, tmp_path):
    assert "finished\nRuns: " in status(RELEASED / "finished")
    stopped = status(RELEASED / "interrupted")
    assert "stopped before its end" in stopped and "12 planned, 4 done, 0 running" in stopped
    assert "holds no gpfc results" in status(tmp_path, code=1)


def test_a_sweep_is_running_only_while_its_driver_lives(status, tmp_path):
    failure = {"count": 2, "first": "method=mine", "error": "Division by zero\x1b[2J"}
    with writing(tmp_path) as writer:
        writer.add_config("0123456789ab", dict.fromkeys(CONFIG_KEYS, 1))
        record = SweepStatus(9, 0, running=["mine on iris"], failures=[failure], seconds_left=90)
        StatusFile(tmp_path, 0).write(record)
        writer.add_run(RunKey("t", "m", "none", 0.0, False, 0, "0" * 12, 0, 0), {"scores": []})
        code = "import sys, gpfc.cli; gpfc.cli.main(); print({'pandas', 'numba'} & {*sys.modules})"
        printed = subprocess.check_output(
            [sys.executable, "-c", code, "status", tmp_path], text=True
        )
    assert printed.splitlines()[1:] == [
        "Runs: 9 planned, 1 done, 1 running, 2 failed, 5 to do",
        "Time left: about 0:01:30",
        "Running: mine on iris",
        "Failed: method=mine, and 1 more",
        r"  Division by zero\x1b[2J",
        "set()",
    ]
    stopped = status(tmp_path)
    assert "stopped before its end" in stopped and "0 running, 2 failed" in stopped
