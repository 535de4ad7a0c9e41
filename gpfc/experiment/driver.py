"""The driver: runs what a plan still lacks on one Ray cluster, and stores each run as it ends."""

import shlex
import sys
import time
from contextlib import AbstractContextManager
from datetime import timedelta
from pathlib import Path

from joblib import cpu_count
from rich.console import Console

from gpfc.cluster.connection import joined_ray, local_ray
from gpfc.errors import GpfcError
from gpfc.evaluation.dataset import Dataset
from gpfc.experiment import provenance
from gpfc.experiment.check_config import SweepSettings, checked_sweep
from gpfc.experiment.compose import Composition
from gpfc.experiment.plan_runs import Plan, make_plan, unfinished_runs
from gpfc.experiment.progress import ProgressDisplay, TimeEstimate
from gpfc.experiment.run import Run, execute
from gpfc.experiment.shares import merge_shares, share_of
from gpfc.experiment.warm_up import warm_up_for
from gpfc.methods.base.search_builder import population_size
from gpfc.report.sweep.summary import print_summary
from gpfc.report.terminal import plain_console
from gpfc.results.writing import Writer, writing

_LEAST_AUTO_SHARD = 250  # individuals; with fewer, a generation is mostly messages


def run_sweep(composition: Composition, only_merge_shares: bool) -> Path:
    """Do the runs that the output folder lacks, print a summary, and return that folder."""
    console = plain_console()
    sweep, plan = _planned(composition, console)
    if only_merge_shares:
        merge_shares(sweep.output, plan)
    else:
        _run_unfinished(sweep, plan, console)
    print_summary(console, sweep.output, plan.wanted())
    console.print(f"\nThe tables are in {sweep.output.resolve()}")
    console.print(f"For a report with figures: gpfc report {shlex.quote(str(sweep.output))}")
    if plan.left_out:
        console.print(f"{plan.left_out} The same command then scores the stored models.")
    return sweep.output


def run_share(composition: Composition, number: int, count: int) -> None:
    console = plain_console()
    sweep, plan = share_of(*_planned(composition, console), number, count)
    if plan.runs:
        _run_unfinished(sweep, plan, console)
    console.print(f"Share {number} of {count} is complete.")


def _planned(composition: Composition, console: Console) -> tuple[SweepSettings, Plan]:
    sweep = checked_sweep(composition)
    plan = make_plan(sweep)
    for line in plan.reading_notes:
        console.print(line)
    if plan.left_out:
        console.print(f"Going on without some classifiers. {plan.left_out}")
    return sweep, plan


def _run_unfinished(sweep: SweepSettings, plan: Plan, console: Console) -> None:
    with writing(sweep.output) as writer:
        plan.describe_to(writer)
        runs = unfinished_runs(plan, writer)
        n_stored = len(plan.runs) - len(runs)
        n_rescored = sum(run.model is not None for run in runs)
        console.print(
            f"Runs: {len(plan.runs)} planned, {n_stored} already stored, {len(runs)} to do"
            + (f" ({n_rescored} of them only score a stored model)." if n_rescored else ".")
        )
        if runs:
            began = time.monotonic()
            writer.set_plan(plan.wanted())
            estimate = TimeEstimate(runs, plan.datasets)
            display = ProgressDisplay(console, sweep.output, n_stored, len(plan.runs), estimate)
            with display:
                _run_on_ray(sweep, plan, runs, writer, display, console)
            if n_failed := display.n_failed:
                raise GpfcError(
                    f"{n_failed} of {len(plan.runs)} runs failed, and each cause is shown above "
                    "once. The others are stored."
                )
            elapsed = timedelta(seconds=round(time.monotonic() - began))
            console.print(f"{len(plan.runs)}/{len(plan.runs)} runs done in {elapsed}.")
        writer.clear_plan()


def most_shards(sweep: SweepSettings, run: Run, data: Dataset) -> int:
    constructors = [] if run.model else run.configuration.method.constructors()
    sizes = [population_size(own.get_params(deep=False), data.X.shape[1]) for own in constructors]
    population = min(sizes, default=1)
    islands = [own.islands for own in constructors if own.islands > 1]  # each stays on one worker
    return min(population, *islands, sweep.shards or max(1, population // _LEAST_AUTO_SHARD))


def _connection(
    sweep: SweepSettings, display: ProgressDisplay
) -> tuple[AbstractContextManager[None], int]:
    """Return the Ray to use, and the most workers to start on it."""
    if sweep.address:
        display.stage(f"Joining the Ray cluster at {sweep.address}")
        return joined_ray(sweep.address), sweep.cpus or sys.maxsize
    cpus = sweep.cpus or cpu_count()
    display.stage(f"Starting Ray (CPUs: {cpus}, shards per run: {sweep.shards or 'auto'})")
    workers = max(cpus, sweep.shards or 1)
    return local_ray(workers), workers


def _run_on_ray(
    sweep: SweepSettings,
    plan: Plan,
    runs: list[Run],
    writer: Writer,
    display: ProgressDisplay,
    console: Console,
) -> None:
    origin = provenance.of_command(sweep.command)
    connection, most_workers = _connection(sweep, display)
    # Merged before Ray is left, which can take long if the cluster is ending too.
    with connection, writer.merging():
        # These import Ray, which had to be prepared first.
        from gpfc.cluster.pool import Pool
        from gpfc.cluster.scheduler import Scheduler, Task, share

        tables = [plan.datasets[run.key.config] for run in runs]
        shared = {key: share(data) for key, data in {t.digest: t for t in tables}.items()}
        alike = {(run.key.config, run.model is None): run for run in runs}
        shards = {k: most_shards(sweep, run, plan.datasets[k[0]]) for k, run in alike.items()}
        tasks = [
            Task(run, shared[data.digest], shards[run.key.config, run.model is None])
            for run, data in zip(runs, tables, strict=True)
        ]
        useful = sum(task.most_shards for task in tasks)
        warm_up = warm_up_for(runs, plan.datasets)
        pool = Pool(min(most_workers, useful), warm_up, console.print, sweep.worker_timeout)
        full_teams = sweep.shards is not None
        scheduler = Scheduler(pool, execute, full_teams, console.print, sweep.run_timeout)
        display.stage("Loading the kernels (the first use compiles them)")
        for run, outcome in scheduler.run(tasks, display.watch):
            if isinstance(outcome, Exception):
                display.fail(run, outcome)
            else:
                writer.add_run(run.key, outcome | {"runs": [outcome["runs"][0] | origin]})
            display.finish(run)
        for node, workers, n_shards, busy in pool.usage():
            console.print(f"On {node}: workers {workers}, shards {n_shards}, busy {busy:.0%}")
