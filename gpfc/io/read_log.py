"""The fixed parts of the log that tells the user what was read."""

from pathlib import Path

import pandas as pd

from gpfc.io.columns import Features
from gpfc.io.grid import Grid
from gpfc.wording import counted, listed


def summary(
    path: Path, features: Features, y: pd.Series | None, groups: pd.Series | None
) -> list[str]:
    """Describe the table's size, its classes and its groups."""
    counts = len(features.X), features.n_features, features.n_missing
    size = ", ".join(map(counted, counts, ["sample", "feature", "missing cell"]))
    lines = [f"Read {path.name}: {size}."]
    if y is not None:
        sizes = y.value_counts(sort=False).sort_values(ascending=False, kind="stable")
        shown = ", ".join(f"{label} ({n:,})" for label, n in sizes.head(20).items())
        lines.append(f"Classes in {y.name!r}: {shown}{', ...' * (len(sizes) > 20)}.")
    if groups is not None and groups.name is not None:
        lines.append(f"Groups in {groups.name!r}: {groups.nunique():,}.")
    return lines


def column_notes(grid: Grid, features: Features) -> list[str]:
    """Name the columns that were set aside, with the reasons, and those that were encoded."""
    by_reason: dict[str, list[str]] = {}
    for column, reason in sorted(grid.excluded.items()):
        by_reason.setdefault(reason, []).append(grid.names[column])
    notes = [f"Set aside ({why}): {listed(names, 50)}." for why, names in by_reason.items() if why]
    levels = features.X.attrs["categories"]
    if encoded := [f"{name!r} ({len(values)} values)" for name, values in levels.items()]:
        notes.append(f"One-hot encoded: {', '.join(encoded[:50])}{', ...' * (len(encoded) > 50)}.")
    return notes
