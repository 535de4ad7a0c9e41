"""Splitting delimited text into cells, a block of lines at a time."""

import csv
import re
from collections.abc import Iterable, Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gpfc.errors import GpfcError
from gpfc.io.rows import RowBatch, Rows, batches_of
from gpfc.io.spelling import option

_BLOCK = 2**19  # characters


def split_rows(text: str, delimiter: str, start: int = 0, stop: int | None = None) -> Rows:
    """Return the rows of `text[start:stop]`. The delimiter " " stands for any spaces and tabs."""
    return Rows.of(_blocks(text, delimiter, start, len(text) if stop is None else stop))


def _blocks(text: str, delimiter: str, start: int, stop: int) -> Iterator[RowBatch]:
    line = 1 + text.count("\n", 0, start)
    while start < stop:
        end = text.find("\n", start + _BLOCK, stop) + 1 or stop
        if block := _split_by_arrow(text[start:end], delimiter, line):
            yield block
            start, line = end, line + len(block.lines) - 1
            continue
        # A quoted cell may run past the end of the block, so the csv module decides where it ends.
        lines, rows = _Lines(text, delimiter, start, stop), []
        for row in split_by_csv(lines, delimiter, line):
            rows.append(row)
            if lines.place >= end:
                break
        yield from batches_of(rows)
        start, line = lines.place, line + text.count("\n", start, lines.place)


def _split_by_arrow(text: str, delimiter: str, first_line: int) -> RowBatch | None:
    """Split at every delimiter. Return None unless each quote is at an end of a quoted cell."""
    lines = pc.split_pattern(pa.array([text], pa.string()), "\n").flatten()
    if delimiter == " ":
        rows = pc.ascii_split_whitespace(pc.ascii_trim_whitespace(lines))
    else:
        rows = pc.split_pattern(lines, delimiter)
    cells = rows.flatten()
    has_spaces = not text.isascii() or any(s in text and s != delimiter for s in " \t\v\f")
    if has_spaces:
        cells = pc.utf8_trim_whitespace(cells)
    if '"' in text:
        quoted = cells.filter(pc.starts_with(cells, '"'))
        is_closed = pc.match_substring_regex(quoted, '^"[^"]*"$')
        if text.count('"') != 2 * len(quoted) or not pc.all(is_closed).as_py():
            return None
        cells = pc.ascii_trim(cells, '"')
        cells = pc.utf8_trim_whitespace(cells) if has_spaces or delimiter == " " else cells
    return RowBatch(cells, np.diff(rows.offsets.to_numpy()), first_line + np.arange(len(rows)))


class _Lines:
    """Iterates over the lines of a part of a text, and knows how far it has come."""

    def __init__(self, text: str, delimiter: str, start: int, stop: int) -> None:
        self._text, self._delimiter, self.place, self._stop = text, delimiter, start, stop
        self._spaces_after_quote = re.compile(f'" +(?={re.escape(delimiter)}|$)')

    def __iter__(self) -> Iterator[str]:
        while (start := self.place) < self._stop:
            self.place = self._text.find("\n", start, self._stop) + 1 or self._stop
            line = self._text[start : self.place].removesuffix("\n")
            if self._delimiter != " " and '" ' in line:  # no mistake worth stopping for
                line = self._spaces_after_quote.sub('"', line)
            yield line


def split_by_csv(
    lines: Iterable[str], delimiter: str, first_line: int = 1, strict: bool = True
) -> Iterator[tuple[int, list[str]]]:
    """Yield the number and the cells of each row, by the full rules for quotes."""
    if delimiter == " ":
        lines = (line.replace("\t", " ").strip(" ") for line in lines)
    ended = (f"{line}\n" for line in lines)
    reader = csv.reader(ended, delimiter=delimiter, skipinitialspace=True, strict=strict)
    line = first_line
    try:
        for cells in reader:
            yield line, cells
            line = first_line + reader.line_num
    except csv.Error as error:
        raise GpfcError(
            f"Its row {line} cannot be split into cells ({error}). Check the quotes in that "
            f"row, or set {option('delimiter')}."
        ) from None
