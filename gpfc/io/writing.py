"""Writing a table for a user, so that names and ids stay text in a spreadsheet."""

import re
from pathlib import Path
from typing import Any

import pandas as pd

from gpfc.errors import GpfcError
from gpfc.files import replacing

_DELIMITERS = {".csv": ",", ".tsv": "\t"}
_MOST_IN_A_SHEET = (1_048_575, 16_384)


def write_table(table: pd.DataFrame, path: Path) -> None:
    """Write a table in the format that the file's name ends in: CSV, TSV, XLSX or Parquet."""
    suffix = path.suffix.lower()
    if suffix == ".xlsx" and any(map(int.__gt__, table.shape, _MOST_IN_A_SHEET)):
        raise GpfcError(f"The table is too large for a sheet. Write {path.with_suffix('.csv')}.")
    with replacing(path) as stream:
        if suffix == ".parquet":
            table.to_parquet(stream, index=False)
        elif suffix == ".xlsx":
            as_text = {"options": {"strings_to_formulas": False, "strings_to_urls": False}}
            table.to_excel(stream, index=False, engine="xlsxwriter", engine_kwargs=as_text)
        else:
            stream.write(delimited_text(table, _DELIMITERS[suffix]).encode())


def written_columns(path: Path) -> list[str]:
    """Return the names of the columns in a file such as `write_table` writes."""
    suffix = path.suffix.lower()
    if suffix == ".parquet":
        from pyarrow.parquet import read_schema

        return read_schema(path).names
    if suffix == ".xlsx":
        sheets = pd.read_excel(path, sheet_name=None, nrows=0, engine="calamine")
        return [str(name) for sheet in sheets.values() for name in sheet.columns]
    return list(pd.read_csv(path, sep=_DELIMITERS[suffix], nrows=0).columns)


def delimited_text(table: pd.DataFrame, delimiter: str = ",") -> str:
    """Return a table as CSV or TSV text in which no cell can run as a formula."""
    texts = table.select_dtypes(exclude="number").map(_escaped)
    table = table.copy()
    table[texts.columns] = texts
    return table.rename(columns=_escaped).to_csv(sep=delimiter, index=False)


def _escaped(cell: Any) -> Any:
    """Put an apostrophe before text that would start a formula. A negative number does not."""
    risky = isinstance(cell, str) and re.match(r"\s*([=+@]|-(?!\d+(\.\d+)?\Z))", cell)
    return f"'{cell}" if risky else cell
