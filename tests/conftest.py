import subprocess
import sys

import numpy as np
import pandas as pd
import pytest


@pytest.fixture(scope="session")
def launch():
    """Run the real command, with a real Ray, and return what it printed."""

    def run(output, *arguments, **options):
        command = [sys.executable, "-m", "gpfc.launch", f"output='{output}'", *arguments]
        result = subprocess.run(command, capture_output=True, text=True, timeout=900, **options)
        assert result.returncode == 0, result.stdout + result.stderr
        return result.stdout

    return run


@pytest.fixture
def genes():
    """A small table with awkward names, whose label depends on two columns."""
    random = np.random.default_rng(0)
    names = ["HLA-DRB1", "1007_s_at", "A /// B", "max", "if", "a`b", "TP53", "Größe", "2", "x 1"]
    X = pd.DataFrame(random.normal(5, 2, (48, len(names))), columns=names)
    return X, pd.Series(np.where(X["HLA-DRB1"] > X["max"], "tumour", "normal"))
