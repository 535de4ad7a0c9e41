"""The driver: runs what a plan still lacks on one Ray cluster, and stores each run as it ends."""

import time
from datetime import timedelta

from rich.console import Console

from gpfc.cluster.local import local_ray
from gpfc.errors import GpfcError
from gpfc.experiment.plan import Plan, missing_runs
from gpfc.experiment.progress import Display, Pace
from gpfc.experiment.run import Run, execute, warm_up
from gpfc.experiment.settings import Sweep
from gpfc.results.writing import Writer, writing


def run_sweep(sweep: Sweep, plan: Plan, console: Console) -> None:
    with writing(sweep.output) as writer:
        for config, description in plan.configs.items():
            writer.add_config(config, description)
        runs = missing_runs(plan, writer)
        n_stored = len(plan.runs) - len(runs)
        n_rescored = sum(run.model is not None for run in runs)
        console.print(
            f"Runs: {len(plan.runs)} planned, {n_stored} already stored, {len(runs)} to do"
            + (f" ({n_rescored} of them only score a stored model)." if n_rescored else ".")
        )
        if runs:
            began = time.monotonic()
            writer.set_plan(plan.wanted())
            with Display(console, n_stored, len(plan.runs), Pace(runs, plan.datasets)) as display:
                n_failed = _run_on_ray(sweep, plan, runs, writer, display, console)
            if n_failed:
                raise GpfcError(
                    f"{n_failed} of {len(plan.runs)} runs failed, as shown above. "
                    "The others are stored."
                )
            elapsed = timedelta(seconds=round(time.monotonic() - began))
            console.print(f"{len(plan.runs)}/{len(plan.runs)} runs done in {elapsed}.")
        writer.clear_plan()


def shards_per_run(sweep: Sweep, runs: list[Run]) -> int:
    """One, unless there are fewer searches than CPUs."""
    n_searches = sum(run.searches for run in runs)
    return (sweep.shards or max(1, sweep.cpus // n_searches)) if n_searches else 1


def _run_on_ray(
    sweep: Sweep, plan: Plan, runs: list[Run], writer: Writer, display: Display, console: Console
) -> int:
    """Return the number of runs that failed."""
    shards = shards_per_run(sweep, runs)
    display.stage(f"Starting Ray (CPUs: {sweep.cpus}, shards per run: {shards})")
    with local_ray(sweep.cpus):
        from gpfc.cluster.teams import Teams  # imports Ray, which had to be prepared first

        teams = Teams(sweep.cpus, shards, len(runs))
        data = {
            name: teams.share(plan.datasets[name]) for name in {run.key.dataset for run in runs}
        }
        display.stage("Loading the kernels (the first use compiles them)")
        setups = {run.key.config: run.setup for run in runs}.values()
        kinds = {(setup.estimator, setup.takes_gaps()): setup for setup in setups}
        classifiers = {name for run in runs for name in run.classifiers}
        teams.run_everywhere(warm_up, list(kinds.values()), list(classifiers))

        n_failed = 0
        tasks = ((run, data[run.key.dataset]) for run in runs)
        for run, outcome in teams.run(execute, tasks, display.watch):
            if isinstance(outcome, Exception):
                n_failed += 1
                key = " ".join(f"{name}={value}" for name, value in run.key._asdict().items())
                console.print(f"Failed: {key}: {type(outcome).__name__}: {outcome}")
            else:
                writer.add_run(run.key, outcome)
            display.finish(run)
    return n_failed
