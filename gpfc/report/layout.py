"""How a table's cells are arranged, alike on the page, in LaTeX and in the terminal."""

import re
from itertools import groupby
from math import ceil
from operator import itemgetter
from typing import NamedTuple, Self

from gpfc.report.parts import Cell, ReportTable

_HEADING_WIDTH = 10  # letters


class Column(NamedTuple):
    heading: list[str]  # its lines
    width: int  # in characters
    is_label: bool


class RowGroup(NamedTuple):
    """Consecutive rows with the same first label. It is given once, or else is their heading."""

    heading: str
    rows: list[list[Cell]]


class TableLayout(NamedTuple):
    columns: list[Column]
    groups: list[RowGroup]
    footer: list[list[Cell]]

    def split_columns(self, most: int) -> list[Self]:
        """Return parts that each have all the labels, and at most so many of the other columns."""
        n_labels = sum(column.is_label for column in self.columns)
        labels, others = range(n_labels), range(n_labels, len(self.columns))
        return [self._of_columns([*labels, *others[own]]) for own in _even(len(others), most)]

    def split_rows(self, most: int) -> list[Self]:
        """Return parts of at most so many groups of rows. The last part has the footer."""
        *first, last = (self._replace(groups=self.groups[s]) for s in _even(len(self.groups), most))
        return [*(part._replace(footer=[]) for part in first), last]

    def _of_columns(self, numbers: list[int]) -> Self:
        def narrowed(rows: list[list[Cell]]) -> list[list[Cell]]:
            return [[row[number] for number in numbers] for row in rows]

        return self._replace(
            columns=[self.columns[number] for number in numbers],
            groups=[RowGroup(heading, narrowed(rows)) for heading, rows in self.groups],
            footer=narrowed(self.footer),
        )


def _even(total: int, most: int) -> list[slice]:
    """Divide some items into as few parts as possible, of about equal size."""
    size = ceil(total / ceil(total / most))
    return [slice(first, first + size) for first in range(0, total, size)]


def laid_out(table: ReportTable) -> TableLayout:
    cells = [
        [cell if isinstance(cell, Cell) else Cell(cell) for cell in row]
        for row in table.shown.to_numpy().tolist()
    ]
    columns = []
    for number, name in enumerate(table.shown):
        heading = _in_short_lines(name) if table.is_main else [name]
        width = max(map(len, [*heading, *(row[number].text for row in cells)]))
        columns.append(Column(heading, width, is_label=number < table.n_labels))
    n_rows, groups = len(cells) - table.n_footer_rows, []
    for label, own in groupby(cells[:n_rows], itemgetter(0)):
        if table.grouped:
            groups.append(RowGroup(label.text, [row[1:] for row in own]))
        else:
            first, *others = own
            groups.append(RowGroup("", [first, *([Cell(), *row[1:]] for row in others)]))
    return TableLayout(columns[1:] if table.grouped else columns, groups, cells[n_rows:])


def _in_short_lines(name: str) -> list[str]:
    """Break a method's name after spaces and signs. Joined, the lines give the name again."""
    lines = [""]
    for piece in re.split(r"(?<=[ _=,])", name):
        if lines[-1] and len(lines[-1] + piece.rstrip()) > _HEADING_WIDTH:
            lines.append("")
        lines[-1] += piece
    return lines
