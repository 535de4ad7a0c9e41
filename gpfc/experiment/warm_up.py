"""Loading a sweep's kernels in a worker, before any run is timed."""

import hashlib
import socket
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial

import numpy as np
from filelock import FileLock

from gpfc.compiled import cache_folder
from gpfc.experiment.run import Run
from gpfc.experiment.setup import Setup
from gpfc.gp.hosts import Hosts
from gpfc.learners import LEARNERS


def warm_up_for(runs: Sequence[Run]) -> Callable[[Hosts], None]:
    setups = {run.key.config: run.setup for run in runs}.values()
    kinds = {f"{setup.estimator} {setup.takes_gaps()}": setup for setup in setups}
    classifiers = sorted({name for run in runs for name in run.classifiers})
    load = partial(_load, list(kinds.values()), classifiers)
    return partial(_first_alone, load, repr((sorted(kinds), classifiers)))


def _first_alone(load: Callable[[Hosts], None], what: str, hosts: Hosts) -> None:
    """One worker of a node compiles while the others wait. Then they all load at once."""
    if folder := cache_folder():
        done = folder / hashlib.sha256(f"{socket.gethostname()} {what}".encode()).hexdigest()[:16]
        with FileLock(folder / "compiling.lock"):
            if not done.exists():
                load(hosts)
                with suppress(OSError):
                    done.touch()
                return
    load(hosts)


def _load(setups: Sequence[Setup], classifiers: Sequence[str], hosts: Hosts) -> None:
    X, labels = np.arange(20.0).reshape(10, 2) / 20, np.arange(10) % 2
    small = {"population_size": 4, "generations": 2, "elitism": 1, "early_stop": False}
    for setup in setups:
        if estimator := setup.unfitted(**small, random_state=0):
            estimator._fit_on(X, labels, hosts)
    for name in classifiers:
        LEARNERS[name](X, labels, 2, X)
