"""Weka's ARFF, dense and sparse, and KEEL's dialect of it."""

import re
from collections.abc import Iterator

from gpfc.errors import GpfcError
from gpfc.io.cells import Cells
from gpfc.io.grid import Grid, require_size
from gpfc.io.rows import Rows, batches_of

_QUOTED = r"""'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*\""""
_NAME = rf"{_QUOTED}|[^\s{{}},]+"
_ATTRIBUTE = re.compile(rf"@attribute\s+({_NAME})\s*(?:\{{\s*({_NAME})|(\w+))?", re.IGNORECASE)
# A % starts a comment, except in a value such as 50%, which Weka would have quoted.
_COMMENT = re.compile(rf"({_QUOTED}|\d%(?=\s*(?:[,}}]|$)))|%.*")
_WEIGHT = re.compile(r"(?<=[^\s,])[\s,]*\{\s*([-+\d.eE]+)\s*\}$")
# Commas or spaces part the values, and nothing between two commas is a missing value.
_VALUE = re.compile(rf"""(?:^|\s*,\s*|\s+)({_QUOTED}|[^\s,'"{{}}]*)(?![^\s,])""")
_ESCAPE = re.compile(r"\\([0-7]{1,3}|u[0-9a-f]{4}|.)")
_MISSING = frozenset(["", "?", "<null>", "nan"])


def read_arff(text: str) -> Grid:
    lines = [_without_comment(line) for line in text.split("\n")]
    start = next((n for n, line in enumerate(lines, 1) if line.lower().startswith("@data")), 0)
    declared = [match.groups() for line in lines[:start] if (match := _ATTRIBUTE.match(line))]
    if not declared:
        raise GpfcError("It lacks its @attribute lines or its @data line. Get the whole file.")
    if any((kind or "").lower() == "relational" for *_, kind in declared):
        raise GpfcError("It has a relational attribute. Convert it to one row for each sample.")
    data = {n: line for n, line in enumerate(lines[start:], start + 1) if line}
    require_size(len(data), len(declared))
    weights = _take_weights(data)
    # A sparse row leaves out zeros, and the first value of a categorical attribute.
    zeros = [_unquoted(first or "0") for _, first, _ in declared]
    rows = Rows.of(batches_of(_rows(data, zeros)))
    grid = Grid(
        [_unquoted(name) for name, *_ in declared],
        Cells.by_rows(rows.flat, len(rows), len(declared)),
        rows.lines,
        categorical={column for column, (_, first, _) in enumerate(declared) if first},
        missing=_MISSING,
    )
    if weights - {1.0}:
        grid.notes.append("Its samples have weights, which are not used: each counts once.")
    if len(declared) - 1 in grid.categorical:
        grid.target = grid.names[-1]
    grid.target = next((name for name in grid.names if name.lower() == "class"), grid.target)
    _apply_keel_roles(grid, "\n".join(lines[:start]))
    return grid


def _without_comment(line: str) -> str:
    """Remove a comment. A declaration is read from its start, and its name may hold a %."""
    if "%" in line and not line.lstrip().startswith("@"):
        line = _COMMENT.sub(lambda match: match[1] or "", line)
    return line.strip()


def _take_weights(data: dict[int, str]) -> set[float]:
    """Remove the `{weight}` from the end of each row that has one, and return the weights."""
    weights = set()
    for number, line in data.items():
        if line[-1] == "}" and (match := _WEIGHT.search(line, max(0, len(line) - 200))):
            weights.add(float(match[1]))
            data[number] = line[: match.start()]
    return weights


def _unquoted(text: str) -> str:
    return _ESCAPE.sub(_unescaped, text[1:-1]) if text.startswith(("'", '"')) else text


def _unescaped(escape: re.Match[str]) -> str:
    """Weka escapes as Java does, and also puts a backslash before a %."""
    is_code = len(escape[1]) > 1 or escape[1] in "nrtbf01234567"
    return escape[0].encode().decode("unicode_escape") if is_code else escape[1]


def _rows(data: dict[int, str], zeros: list[str]) -> Iterator[tuple[int, list[str]]]:
    """Yield each row's number and values."""
    for number, line in data.items():
        try:
            values = _sparse_values(line, zeros) if line[0] == "{" else _values(line)
        except (ValueError, IndexError):
            values = []
        if len(values) != len(zeros):
            raise GpfcError(
                f"Its row {number} does not give one value to each of {len(zeros):,} attributes. "
                "Mend that row, and quote values that hold spaces."
            )
        yield number, [value.strip() or "?" for value in values]


def _values(line: str) -> list[str]:
    if not re.search(r"""[\s'"{}]""", line):
        return line.split(",")
    parts = _VALUE.split(line)  # the values, and around them whatever is none
    if any(parts[::2]):
        raise ValueError(line)
    return [_unquoted(value) for value in parts[1::2]]


def _sparse_values(line: str, zeros: list[str]) -> list[str]:
    """Read a row such as `{0 1.5, 7 yes}`, in which each value follows its column's number."""
    inner, values = line[1:-1].strip(), zeros.copy()
    given = _values(inner) if inner else []
    if line[-1] != "}" or not all(map(str.isdecimal, given[::2])):
        raise ValueError(line)
    for column, value in zip(given[::2], given[1::2], strict=True):
        values[int(column)] = value
    return values


def _apply_keel_roles(grid: Grid, header: str) -> None:
    """KEEL names the features in @inputs and the target in @outputs. One may imply the other."""
    inputs, outputs = (
        [_unquoted(name) for name in re.findall(_NAME, " ".join(re.findall(pattern, header)))]
        for pattern in (r"(?im)^@inputs?\s+(.*)", r"(?im)^@outputs?\s+(.*)")
    )
    known = set(inputs)
    others = [column for column, name in enumerate(grid.names) if name not in known]
    if outputs:
        grid.target = outputs[0]
    elif inputs and len(others) == 1:
        grid.target = grid.names[others[0]]
    for column in others:
        if inputs or grid.names[column] in outputs:
            grid.excluded[column] = "not among the @inputs"
