"""The README's commands for an analyst run in a clone, as they are written."""

import re
import shlex
from pathlib import Path

import pandas as pd
import pytest

import gpfc
from gpfc.cli import main

ROOT = Path(__file__).parents[1]


@pytest.mark.slow
def test_the_first_analysis_runs_on_the_bundled_data(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("gpfc").symlink_to(ROOT / "gpfc")
    readme = (ROOT / "README.md").read_text(encoding="utf-8")
    for command in re.findall(r"(?m)^\./run gpfc ((?:fit|predict|equation) .*)", readme):
        assert main(shlex.split(command, comments=True)) == 0
    predicted = pd.read_csv("predictions.csv", dtype=str).predicted
    assert (predicted == gpfc.load_dataset("srbct")[1]).mean() > 0.9
    assert Path("model.html").exists() and Path("model.xlsx").exists()
