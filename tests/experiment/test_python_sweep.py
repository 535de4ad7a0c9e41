"""gpfc.sweep, on a real Ray. Each script has a process of its own, as Ray's state is global."""

import subprocess
import sys

import pytest

from gpfc import GpfcError, sweep

MINE = """
import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin

class First(TransformerMixin, BaseEstimator):
    def fit(self, X, y):
        return self

    def transform(self, X):
        return np.asarray(X)[:, :3]
"""
SCRIPT = """
import os, pathlib, threading
from gpfc import sweep
import mine  # as a notebook would, before the file is edited

os.environ["RAY_AUTH_TOKEN"] = "of the user's own cluster"
common = ["method=own", "cv.only=0", "classifiers=[knn]"]
common += ["--config-dir=.", "cluster.cpus=1"]
assert sweep(*common).scores.n_features.tolist() == [3]

file = pathlib.Path("mine.py")
file.write_text(file.read_text().replace(":3", ":4"))
found = []
thread = threading.Thread(target=lambda: found.append(sweep(*common)))
thread.start()
thread.join()
assert sorted(found[0].scores.n_features) == [3, 4]
assert len(sweep(*common, "seed=0,1").scores) == 3
assert os.environ["RAY_AUTH_TOKEN"] == "of the user's own cluster"
"""


@pytest.mark.slow
def test_one_process_runs_several_sweeps_each_with_the_latest_code(tmp_path):
    (tmp_path / "mine.py").write_text(MINE)
    (tmp_path / "method").mkdir()
    (tmp_path / "method/own.yaml").write_text("{name: own, _target_: mine.First}")
    command = [sys.executable, "-c", SCRIPT]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=600)
    assert result.returncode == 0, result.stdout + result.stderr
    assert "1 already stored, 1 to do" in result.stdout


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--nonsense"], "unrecognized arguments"),
        ([["seed=1"]], "one string for each argument"),
        (["--cfg", "job"], "use python -m gpfc.launch"),
    ],
)
def test_a_wrong_argument_raises_an_error_and_does_not_exit(arguments, message):
    with pytest.raises(GpfcError, match=message):
        sweep(*arguments)
