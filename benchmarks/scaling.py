"""How a sweep uses more cores, and what its driver and a run's first worker cost."""

import argparse
import pickle
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from folds import first_fold

from gpfc import MultGPFC, read_results
from gpfc.cluster.connection import local_ray
from gpfc.gp.evolution.executors import LocalExecutors
from gpfc.methods.base.context import searching

_MEASURED_DRIVER = """
import resource, sys
from gpfc.launch import main
assert main(sys.argv[1:]) == 0
usage = resource.getrusage(resource.RUSAGE_SELF)
print(f"driver {usage.ru_utime + usage.ru_stime:.1f} s of CPU, {usage.ru_maxrss / 1024:.0f} MB")
"""


def launch(output: Path, *arguments: str) -> str:
    command = [sys.executable, "-c", _MEASURED_DRIVER, "-m", f"output={output}", "cluster.cpus=2"]
    return subprocess.check_output([*command, *arguments], text=True)


def shards(folder: Path) -> None:
    """The same two runs, side by side and then one after the other on two shards."""
    for n_islands in 1, 2:
        print(f"Islands: {n_islands}. ", end="")
        _split_against_apart(folder / str(n_islands), n_islands)


def _split_against_apart(folder: Path, n_islands: int) -> None:
    runs = ["dataset=prostate", "seed=0,1", "cv.only=[0]", "method.early_stop=false"]
    runs += [f"method.islands={n_islands}"]
    launch(folder / "1", *runs, "cluster.shards=1")
    launch(folder / "2", *runs, "cluster.shards=2")
    apart, split = (read_results(folder / name).individuals for name in "12")
    assert apart.model.equals(split.model)
    both = (apart.evaluations / apart.search_seconds).sum()
    one = split.evaluations.sum() / split.search_seconds.sum()
    print(f"Individuals a second: two runs {both:,.0f}, two shards {one:,.0f}: {one / both:.0%}")


def busy(folder: Path) -> None:
    for sweep in "dataset=colon seed=range(2)", "dataset=colon method=gpfc seed=range(15)":
        print(f"{sweep}: {re.search('workers.*', launch(folder, *sweep.split()))[0]}")


def driver(folder: Path) -> None:
    tiny = ["dataset=iris", "method=gpmfc", "method.population_size=4", "method.generations=1"]
    tiny += ["method.purity=entropy"]
    for n_runs in 10, 1_000, 10_000:
        sweep = [*tiny, "classifiers=[c45]", f"seed=range({n_runs // 10})"]
        for what in "run", "found stored":
            began = time.monotonic()
            usage = launch(folder / str(n_runs), *sweep).splitlines()[-1]
            print(f"{n_runs:,} runs {what} in {time.monotonic() - began:.1f} s, {usage}")


class MeteredExecutors(LocalExecutors):
    """Pickles each call and answer as Ray's workers do, and times the shards separately."""

    n_bytes, shard_seconds = 0, 0.0

    def each(self, method: Callable[..., Any], arguments: Sequence[tuple[Any, ...]]) -> list[Any]:
        calls = [pickle.dumps((method, own)) for own in arguments]
        began = time.process_time()
        answers = list(map(pickle.dumps, super().each(method, arguments)))
        self.shard_seconds += time.process_time() - began
        self.n_bytes += sum(map(len, calls[1:] + answers[1:]))
        return list(map(pickle.loads, answers))


def _seconds_per_call() -> float:
    """The CPU time that it takes the caller to send an actor a call and get its answer."""
    with local_ray(1):
        import ray

        from gpfc.cluster.worker import Worker

        worker = ray.remote(Worker).remote()
        ray.get(worker.status.remote())
        began = time.process_time()
        ray.get([worker.status.remote() for _ in range(2000)])
        return (time.process_time() - began) / 2000


def traffic(_folder: Path) -> None:
    """One Prostate search, with its shards taking turns in this process. Means per generation."""
    X, y, train = first_fold("prostate")
    MultGPFC(population_size=4, generations=2).fit(X, y)  # compiles
    print(f"A call costs its sender {_seconds_per_call() * 1e3:.2f} ms")
    for n_shards, n_islands in (16, 1), (64, 1), (1024, 1), (64, 64), (1024, 1024):
        executors, began = MeteredExecutors(n_shards), time.process_time()
        with searching(executors):
            MultGPFC(islands=n_islands, early_stop=False, random_state=0).fit(X[train], y[train])
        first = time.process_time() - began - executors.shard_seconds
        print(
            f"{n_shards} shards, {n_islands} islands: {executors.n_bytes / 50e6:.1f} MB, "
            f"the first worker's own {first * 20:.0f} ms, "
            f"all shards' {executors.shard_seconds * 20:.0f} ms"
        )


if __name__ == "__main__":
    measures = {measure.__name__: measure for measure in (shards, busy, driver, traffic)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("measure", choices=measures)
    with tempfile.TemporaryDirectory() as scratch:
        measures[parser.parse_args().measure](Path(scratch))
