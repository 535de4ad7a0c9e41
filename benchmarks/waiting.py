"""What a user waits for besides the search: starting, compiling, scoring and storing."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from gpfc import read_results


def launch(output: Path, *arguments: str, **environment: str) -> tuple[float, float]:
    """The seconds until the first line of a search's progress, and until the end."""
    command = [sys.executable, "-u", "-m", "gpfc.launch", f"output={output}", "cluster.cpus=2"]
    began = time.monotonic()
    with subprocess.Popen(
        [*command, *arguments], stdout=subprocess.PIPE, text=True, env=os.environ | environment
    ) as process:
        moments = [time.monotonic() - began for line in process.stdout if " left" in line]
    assert process.returncode == 0
    return moments[0], time.monotonic() - began


if __name__ == "__main__":
    began = time.monotonic()
    subprocess.check_output([Path(sys.executable).with_name("gpfc"), "--help"])
    print(f"gpfc --help: {time.monotonic() - began:.2f} s")
    with tempfile.TemporaryDirectory() as scratch:
        for state in "cold", "warm":
            first, end = launch(Path(scratch, state), NUMBA_CACHE_DIR=scratch)
            print(f"The default run, {state}: first progress {first:.1f} s, end {end:.1f} s")
        sweep = Path(scratch, "sweep")
        end = launch(sweep, "-m", "dataset=colon,prostate", "seed=range(3)")[1]
        runs = read_results(sweep).individuals
        print(f"A tenth of the README's sweep: {end:.0f} s. Median seconds of a search:")
        print(runs.groupby("dataset").search_seconds.median().round(1).to_dict())
        print(f"Outside searches: {1 - runs.search_seconds.sum() / 2 / end:.1%} of two cores")
