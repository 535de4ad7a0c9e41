"""Time `gpfc report` on a folder whose runs are repeated under further seeds, beside pandas."""

import argparse
import os
import shutil
import subprocess
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from math import ceil
from pathlib import Path
from tempfile import TemporaryDirectory

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from gpfc.results.schema import CONFIGS, KEY, SCHEMAS, table_path

READ = "import sys, pandas; tables = [pandas.read_parquet(file) for file in sys.argv[1:]]"
REPORT = "import sys; from gpfc.cli import main; sys.exit(main())"


def enlarge(source: Path, target: Path, n_runs: int) -> int:
    keys = pq.read_table(table_path(source, "scores"), columns=KEY).group_by(KEY).aggregate([])
    copies, step = ceil(n_runs / len(keys)), pc.max(keys["seed"]).as_py() + 1
    shutil.copytree(source / CONFIGS, target / CONFIGS)
    for name in SCHEMAS:
        table = pq.read_table(table_path(source, name))
        seeds = (pc.add(table["seed"], copy * step) for copy in range(copies))
        parts = [table.set_column(KEY.index("seed"), "seed", column) for column in seeds]
        pq.write_table(pa.concat_tables(parts), table_path(target, name), compression="zstd")
    return copies * len(keys)


def measured(code: str, *arguments: str | Path) -> tuple[float, float]:
    """Seconds, and the peak of memory in GB."""
    began = time.perf_counter()
    process = subprocess.Popen([sys.executable, "-c", code, *arguments], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"{code} failed.")
    return time.perf_counter() - began, usage.ru_maxrss * 1024 / 1e9


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("results", type=Path)
    parser.add_argument("--runs", type=int, default=18_000)
    options = parser.parse_args()
    # In a process of its own, since a child's peak starts at its parent's.
    with TemporaryDirectory() as folder, ProcessPoolExecutor(1) as pool:
        n_runs = pool.submit(enlarge, options.results, Path(folder), options.runs).result()
        peer = measured(READ, *(table_path(Path(folder), name) for name in SCHEMAS))
        ours = measured(REPORT, "report", folder)
    print(f"{n_runs:,} runs")
    print(f"pandas reads the tables: {peer[0]:.1f} s, {peer[1]:.2f} GB")
    print(f"gpfc report: {ours[0]:.1f} s, {ours[1]:.2f} GB, {ours[0] / peer[0]:.1f} times as long")
