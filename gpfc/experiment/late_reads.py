"""Files that a user's code first reads during a run, when it is too late for the run's key.

Their hashes are recorded with the settings, and a sweep refuses to reuse runs once one has changed.
"""

import shlex
import time
from collections import defaultdict
from collections.abc import Iterator, Mapping, Set
from contextlib import contextmanager, nullcontext, suppress
from itertools import product
from pathlib import Path

from gpfc.errors import GpfcError, printable
from gpfc.experiment.choices import ClassifierChoice, Method
from gpfc.experiment.loaded_files import LoadedFile, LoadedFiles
from gpfc.results.documents import read_descriptions
from gpfc.results.schema import DESCRIBED, LATE_READS, shares_in

# Code may keep what it has read, and a worker's runs share one copy of each estimator's code.
# So a read counts for those later runs too. This holds each digest by the pickle and the path.
_READ_HERE: dict[bytes | None, dict[str, str]] = defaultdict(dict)


@contextmanager
def noting_reads(
    choices: Mapping[str, Method | ClassifierChoice],
) -> Iterator[list[dict[str, str]]]:
    """Give a list that gets the files which the code behind each hash reads in the block."""
    reads: list[dict[str, str]] = []
    loaded, began = LoadedFiles(), time.time()
    has_code = any(choice.code.files for choice in choices.values())
    with loaded.watching(native=False) if has_code else nullcontext():
        yield reads
    for config, choice in choices.items():
        digests, code = _READ_HERE[choice.pickled], {file.path for file in choice.code.files}
        for path, digest, source in loaded.files.values():
            if source is None and code & loaded.readers[path] and _is_older(path, began):
                name = path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path
                digests[str(name)] = digest
        reads += [{"config": config, "path": path, "sha256": own} for path, own in digests.items()]


def _is_older(path: Path, began: float) -> bool:
    """Whether a file was there before the run, which may have made or removed it."""
    with suppress(OSError):
        return path.stat().st_mtime < began
    return False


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
