"""Tables and users' text in the terminal."""

from typing import Any

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from gpfc.errors import printable
from gpfc.report.layout import TableLayout, laid_out
from gpfc.report.parts import Cell, ReportTable

_GAP = 2  # characters between two columns


class _PrintableConsole(Console):
    """Shows the control characters in users' names as escapes, since a terminal would obey them."""

    def render_str(self, text: str, **options: Any) -> Text:
        return super().render_str(printable(text), **options)


def plain_console(stderr: bool = False, width: int | None = None) -> Console:
    """Return a console that prints users' text as text, and lets the terminal wrap lines."""
    return _PrintableConsole(
        stderr=stderr, width=width, markup=False, emoji=False, highlight=False, soft_wrap=True
    )


def print_table(console: Console, table: ReportTable) -> None:
    """Print a table in as many blocks of columns as the terminal's width needs.

    Only labels are folded, since a folded number can be misread. A bold cell gets a star, and
    spreads are left out.
    """
    console.print()
    console.print(table.title, style="bold")
    console.print(table.note)
    if table.shown.empty:
        return
    layout = laid_out(table)
    for part in layout.split_rows(1) if table.grouped else [layout]:
        if table.grouped:
            console.print(f"\n{part.groups[0].heading}", end="")
        for block in _blocks(part, console.width, table.is_main):
            console.print(_rich_table(block, console.width, table.is_main), soft_wrap=False)


def _blocks(layout: TableLayout, room: int, has_stars: bool) -> list[TableLayout]:
    """Return the fewest blocks that fit, if no column of labels takes over a third of the room."""

    def width(block: TableLayout) -> int:
        return sum(
            _GAP + (min(column.width, room // 3) if column.is_label else column.width + has_stars)
            for column in block.columns
        )

    for most in range(len(layout.columns), 1, -1):
        if max(map(width, blocks := layout.split_columns(most))) <= room:
            return blocks
    return layout.split_columns(1)


def _rich_table(layout: TableLayout, room: int, has_stars: bool) -> Table:
    def text(cell: Cell) -> str:
        return cell.text + ("*" if cell.bold else " " if has_stars else "")

    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, collapse_padding=True)
    for column in layout.columns:
        table.add_column(
            "\n".join(line.strip() for line in column.heading),
            justify="left" if column.is_label else "right",
            overflow="fold",
            no_wrap=not column.is_label and column.width < room // 2,  # or it would be cut off
        )
    rows = [row for group in layout.groups for row in group.rows]
    for row in [*rows, [], *layout.footer] if layout.footer else rows:
        table.add_row(*map(text, row))
    return table
