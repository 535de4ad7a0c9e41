"""gpfc merge."""

import argparse
from pathlib import Path
from typing import Any

from gpfc.cli.arguments import add_command
from gpfc.errors import printable


def add_to(commands: Any) -> None:
    parser = add_command(
        commands,
        "merge",
        "join the results of sweeps into one folder",
        epilog="A run that several folders hold is kept once. If its copies disagree, nothing is "
        "merged. Only the output is changed, and it may be one of the RESULTS.",
    )
    add = parser.add_argument
    add("results", type=Path, nargs="+", metavar="RESULTS", help="a sweep's output folder")
    add("--output", type=Path, metavar="FOLDER", required=True, help="it may hold runs already")
    add(
        "--drop",
        action="extend",
        nargs="+",
        default=[],
        metavar="NAME",
        help="leave out a method, or a hash of the column config or classifier_config",
    )
    add(
        "--drop-superseded",
        action="store_true",
        help="leave out the runs whose code or data file was edited in place and then run again",
    )
    parser.set_defaults(command=_merge)


def _merge(options: argparse.Namespace) -> None:
    from gpfc.results import schema
    from gpfc.results.merging import merge

    for folder in options.results:
        schema.require_results(folder)
    sources = [own for folder in options.results for own in (folder, *schema.shares_in(folder))]
    merged = merge(sources, options.output, options.drop, options.drop_superseded)
    lines = [f"Dropped {line}." for line in merged.dropped]
    lines += [
        f"The sweep in {folder} is unfinished. Its finished runs were merged."
        for folder in sources
        if (folder / schema.PENDING / schema.PLAN).exists()
    ]
    lines.append(f"Runs in {options.output}: {merged.n_runs:,}.")
    if merged.n_superseded:
        lines.append(
            f"Superseded configurations that were kept: {merged.n_superseded:,}. "
            "To leave them out, add --drop-superseded."
        )
    print(printable("\n".join(lines)))
