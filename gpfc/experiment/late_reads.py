"""Files that a user's code first reads during a run, when it is too late for the run's key.

Their hashes are recorded with the settings, and a sweep refuses to reuse runs once one has changed.
"""

import shlex
import time
from collections.abc import Iterator, Mapping, Set
from contextlib import contextmanager, nullcontext, suppress
from itertools import product
from pathlib import Path
from typing import Any

from gpfc.errors import GpfcError, printable
from gpfc.experiment.loaded_files import LoadedFile, LoadedFiles
from gpfc.experiment.user_code import Code
from gpfc.results.documents import read_descriptions
from gpfc.results.schema import DESCRIBED, LATE_READS, shares_in


@contextmanager
def noting_reads(codes: Mapping[str, Code]) -> Iterator[list[dict[str, Any]]]:
    """Give a list that gets a row for each file read in the block by the code behind a hash."""
    rows: list[dict[str, Any]] = []
    loaded, began = LoadedFiles(), time.time()
    with (
        loaded.watching(native=False) if any(own.files for own in codes.values()) else nullcontext()
    ):
        yield rows
    for path, digest, source in loaded.files.values():
        with suppress(OSError):
            if source is None and path.stat().st_mtime < began:  # or else the run has made it
                name = path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path
                rows += [
                    {"config": config, "path": str(name), "sha256": digest}
                    for config, code in codes.items()
                    if any(file.path in loaded.readers[path] for file in code.files)
                ]


def require_unchanged(output: Path, configs: Set[str | None]) -> None:
    """Raise an error if a file has changed since stored runs with these hashes read it."""
    reads = [
        (config, name, digest)
        for folder, kind in product([output, *shares_in(output)], DESCRIBED)
        for config, description in read_descriptions(folder, kind).items()
        for name, digest in description[LATE_READS].items()
        if config in configs and Path(name).is_file()
    ]
    now = {name: LoadedFile.read(Path(name)).digest for name in {name for _, name, _ in reads}}
    if stale := {config: name for config, name, digest in reads if now[name] != digest}:
        command = ["gpfc", "merge", str(output), "--output", str(output), "--drop", *stale]
        raise GpfcError(
            f"{printable(min(stale.values()))} has changed since your code read it during the "
            "stored runs. Read it at the top of your file, so that each version gets its own "
            f"runs, or delete those runs: {shlex.join(command)}"
        )
