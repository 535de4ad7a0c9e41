"""Where a run comes from: the columns of the `runs` table that describe machines and software."""

import json
import platform
import re
import socket
import subprocess
from collections.abc import Iterable
from contextlib import suppress
from datetime import UTC, datetime
from functools import cache
from importlib import metadata
from pathlib import Path

from sklearn.base import BaseEstimator

from gpfc.evaluation.estimators import parts_of
from gpfc.version import build

_LIBRARIES = ("numba", "numpy", "pandas", "scikit-learn", "scipy")
_ROOT = Path(__file__).parents[2]
# Each of these searches the disk.
_distributions = cache(metadata.packages_distributions)
_version = cache(metadata.version)


def of_command(command: str) -> dict[str, str | None]:
    """Return what all runs of one command share."""
    return {"gpfc": build(), "commit": _commit(), "command": command}


def of_worker(estimators: Iterable[BaseEstimator]) -> dict[str, str]:
    """Describe this process, as a run with these estimators ends in it."""
    versions = library_versions(estimators)
    return {
        "finished": datetime.now(UTC).isoformat(timespec="seconds"),
        "host": socket.gethostname(),
        "cpu": _cpu(),
        "libraries": " ".join(f"{name}=={version}" for name, version in versions.items()),
    }


def library_versions(estimators: Iterable[BaseEstimator]) -> dict[str, str]:
    """Return the versions of Python, of gpfc's main libraries, and of the estimators' packages."""
    modules = {type(part).__module__ for own in estimators for part in parts_of(own)}
    packages = {module.partition(".")[0] for module in modules} - {"gpfc", "sklearn"}
    others = sorted(name for package in packages for name in _distributions().get(package, []))
    versions = {name: _version(name) for name in (*_LIBRARIES, *others)}
    return {"python": platform.python_version(), **versions}


@cache
def _cpu() -> str:
    with suppress(OSError):
        if model := re.search(r"^model name\s*: (.+)", Path("/proc/cpuinfo").read_text(), re.M):
            return model[1]
    return platform.processor() or platform.machine()


def _commit() -> str | None:
    """Return the commit of a clone, or of an installation from git. A wheel records none."""
    with suppress(OSError, subprocess.SubprocessError, metadata.PackageNotFoundError):
        if (_ROOT / ".git").exists():
            command = ["git", "describe", "--always", "--dirty", "--abbrev=40", "--exclude=*"]
            done = subprocess.run(command, cwd=_ROOT, capture_output=True, text=True, timeout=10)
            return done.stdout.strip() or None
        origin = json.loads(metadata.distribution("gpfc").read_text("direct_url.json") or "{}")
        return origin.get("vcs_info", {}).get("commit_id")
    return None
