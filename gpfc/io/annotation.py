"""A platform's annotation: which gene each probe of an array measures."""

import re
from pathlib import Path

from gpfc.errors import GpfcError, naming
from gpfc.io.formats import is_binary, read_grid
from gpfc.io.formats.delimited import read_delimited
from gpfc.io.formats.opening import naming_damage, read_text
from gpfc.io.grid import Grid
from gpfc.io.options import Options
from gpfc.wording import listed

# The names of a column of gene symbols, the best first.
_SYMBOLS = ["genesymbol", "symbol", "hgncsymbol", "genename", "externalgenename", "ilmngene"]
# GEO and Affymetrix describe the platform in lines that begin so. GEO's header is not one of them.
_ABOUT_THE_PLATFORM = re.compile(r"^([!^]|#%|##|#[^\t\n]* =).*", re.MULTILINE)


def read_annotation(path: Path) -> dict[str, str]:
    """Return the gene symbol of each probe that has one.

    The symbols are in the column with a name like `Gene Symbol`, or else in the second of two.
    The probes are in the first other column.
    """
    with naming(path):
        grid = _grid(path)
        first = int(0 in grid.indexes and len(grid.names) > 2 and _counts_rows(grid))
        symbols = _symbol_column(grid, first)
        pairs = zip(grid.texts(first + (symbols == first)), grid.texts(symbols), strict=True)
    no_symbol = grid.missing | {"---"}
    return {probe: symbol for probe, symbol in pairs if probe and symbol.lower() not in no_symbol}


def _grid(path: Path) -> Grid:
    if is_binary(path):
        return read_grid(path, Options())
    with naming_damage(path):
        text = read_text(path, None).content
    # A family file goes on with the samples' tables.
    text = _ABOUT_THE_PLATFORM.sub("", text.partition("\n!platform_table_end")[0])
    grid = read_delimited(text, Options())
    # Two columns may have no header, and then the first row is a probe's.
    if len(grid.names) == 2 and re.search(r"\d", grid.names[0]):
        return read_delimited(text, Options(header_row=0))
    return grid


def _counts_rows(grid: Grid) -> bool:
    numbers = grid.texts(0)[:3].tolist()
    return numbers in (["0", "1", "2"][: len(numbers)], ["1", "2", "3"][: len(numbers)])


def _symbol_column(grid: Grid, first: int) -> int:
    others = range(first + 1, len(grid.names))
    candidates = range(first, len(grid.names)) if others else []
    columns = {re.sub(r"[\W_]", "", grid.names[column]).lower(): column for column in candidates}
    for name in _SYMBOLS:
        if name in columns:
            return columns[name]
    if len(others) == 1:
        return others[0]
    raise GpfcError(
        f"None of its columns is named like 'Gene Symbol'. It has {listed(grid.names, 30)}. "
        "Give the column of symbols that name."
    )
