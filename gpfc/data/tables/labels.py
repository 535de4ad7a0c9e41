"""Labels that come in a second file."""

from pathlib import Path

from gpfc.data.tables.formats import read_grid, read_lines
from gpfc.data.tables.grid import Grid, listed, unescaped
from gpfc.data.tables.options import Options
from gpfc.errors import GpfcError

CONFLICT = "\0"  # stands for the values of a sample that the file lists twice, if they differ


def add_labels(grid: Grid, ids: list[str] | None, path: Path) -> None:
    """Make the file's columns annotations of `grid`."""
    if ".cls" in path.name.lower():
        grid.target = "class"
        grid.annotations["class"] = _read_cls(path, grid)
        return
    table = read_grid(path, Options())
    key, rows = _join(table, grid, ids)
    others = [column for column in range(len(table.names)) if column != key]
    for column in others:
        texts = table.texts(column)
        joined = [{texts[row] for row in matches} or {""} for matches in rows]
        grid.annotations[table.names[column]] = [
            values.pop() if len(values) == 1 else CONFLICT for values in joined
        ]
    grid.target = table.names[others[0]] if len(others) == 1 else None


def _join(table: Grid, grid: Grid, ids: list[str] | None) -> tuple[int, list[list[int]]]:
    """The column of `table` that holds most of the ids, and each sample's rows in it."""
    columns = [table.texts(column) for column in range(len(table.names))]
    wanted = set(ids or [])
    key = max(range(len(columns)), key=lambda column: len(wanted.intersection(columns[column])))
    if ids is None or wanted.isdisjoint(columns[key]):
        in_header = not grid.turned and any(set(grid.names) & set(texts) for texts in columns)
        advice = "Set --genes-in-rows" if in_header else "Give both files the same --id-column"
        such_as = f", such as {ids[0]!r}" if ids else ""
        raise GpfcError(f"None of its columns holds the data's sample names{such_as}. {advice}.")
    rows: dict[str, list[int]] = {}
    for row, name in enumerate(columns[key]):
        rows.setdefault(name, []).append(row)
    return key, [rows.get(name, []) if name else [] for name in ids]


def _read_cls(path: Path, grid: Grid) -> list[str]:
    """GenePattern's labels, in the order of the samples. A number counts the names from 0."""
    lines = [line for line in map(unescaped, read_lines(path)) if line]
    if len(lines) < 3 or not lines[1].startswith("#"):
        raise GpfcError(
            "A CLS file of classes has a row of counts, a # row of names, and the labels. Mend it."
        )
    names, codes = lines[1][1:].split(), " ".join(lines[2:]).split()
    if len(codes) != len(grid.cells):
        raise GpfcError(
            f"It has {len(codes):,} labels for {len(grid.cells):,} samples. "
            "Give the file that belongs to the data, or set --genes-in-rows."
        )
    seen, numbers = list(dict.fromkeys(codes)), [str(place) for place in range(len(names))]
    if set(seen) <= set(names):
        return codes
    if set(seen) <= set(numbers):
        seen = numbers
    if len(seen) != len(names):
        raise GpfcError(f"Its labels {listed(seen)} do not fit its names {listed(names)}. Mend it.")
    meaning = dict(zip(seen, names, strict=True))
    grid.notes.append(f"In {path.name}, {', '.join(f'{c} is {n}' for c, n in meaning.items())}.")
    return [meaning[code] for code in codes]
