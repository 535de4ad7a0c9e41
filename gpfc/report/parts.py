"""The tables and charts that a report is made of."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

import pandas as pd

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True)
class Cell:
    """The text of one cell. A plain string will do for a cell that has nothing else."""

    text: str = ""
    spread: str = ""  # the standard deviation, in small type
    bold: bool = False


class ReportTable(NamedTuple):
    """A table, which `pages`, `latex` and `terminal` can each show."""

    name: str  # of its files, and its key in Python
    title: str
    note: str
    frame: pd.DataFrame  # every number in full, for Python and CSV
    shown: pd.DataFrame  # the cells that a reader sees
    n_labels: int  # the leading columns of `shown` that name a row
    grouped: bool = False  # the first label is a heading above its rows, to save width
    n_footer_rows: int = 0  # the last rows of `shown`, which sum up the others
    is_main: bool = False  # it is set as in a paper: with narrow columns, and fitted to the page


class Chart(NamedTuple):
    name: str
    title: str
    note: str
    draw: Callable[[], "Figure"]


Part = ReportTable | Chart


def formatted(value: Any, pattern: str = ".2f") -> str:
    """Format a value, or return empty text for an undefined one."""
    return "" if pd.isna(value) else format(value, pattern)


def plain_table(
    name: str, title: str, note: str, frame: pd.DataFrame, n_labels: int, **patterns: str
) -> ReportTable:
    """Return a table that shows all its columns. `patterns` replace the default two decimals."""
    return ReportTable(name, title, note, frame, as_text(frame, **patterns), n_labels)


def text_table(title: str, note: str, shown: pd.DataFrame, n_labels: int = 1) -> ReportTable:
    """Return a table that is only shown, and is not written to files of its own."""
    return ReportTable("", title, note, shown, shown, n_labels)


def as_text(frame: pd.DataFrame, **patterns: str) -> pd.DataFrame:
    columns = {}
    for name, column in frame.items():
        pattern = patterns.get(name, {"f": ".2f", "i": ","}.get(column.dtype.kind, ""))
        columns[name.replace("_", " ")] = [formatted(value, pattern) for value in column]
    return pd.DataFrame(columns)
