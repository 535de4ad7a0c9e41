"""Splitting delimited text into cells.

The csv module does the parsing. It makes a Python string of each cell, which takes four to eight
times as long as Arrow takes to cut a text. So a text that has nothing to parse is only cut.
"""

import csv
import re
from collections.abc import Iterable, Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gpfc.errors import GpfcError
from gpfc.io.rows import RowBatch, Rows, batches_of
from gpfc.io.spelling import option

_PIECE = 2**19  # characters


def split_rows(text: str, delimiter: str, first_line: int = 1) -> Rows:
    """Return the rows of a text. The delimiter " " stands for any spaces and tabs."""
    if '"' not in text or all(_quotes_hide_nothing(piece, delimiter) for piece in _pieces(text)):
        return Rows.of(_cut(text, delimiter, first_line))
    lines = (line for piece in _pieces(text) for line in piece.split("\n"))
    return Rows.of(batches_of(parse_lines(lines, delimiter, first_line)))


def parse_lines(
    lines: Iterable[str], delimiter: str, first_line: int = 1, strict: bool = True
) -> Iterator[tuple[int, list[str]]]:
    """Yield the number and the cells of each row. Spaces around a quoted cell are no mistake."""
    if delimiter == " ":
        lines = (line.replace("\t", " ").strip(" ") for line in lines)
    else:
        after_quote = re.compile(f'" +(?={re.escape(delimiter)}|$)')
        lines = (after_quote.sub('"', line) for line in lines)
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


def _pieces(text: str) -> Iterator[str]:
    """Yield some whole lines at a time, so that no copy of the text is made at once."""
    start = 0
    while start < len(text):
        end = text.find("\n", start + _PIECE)
        end = len(text) if end < 0 else end
        yield text[start:end]
        start = end + 1


def _quotes_hide_nothing(text: str, delimiter: str) -> bool:
    """Whether quotes stand only around whole cells that hold no delimiter, quote or line end."""
    ends = r"\n \t" if delimiter == " " else rf"\n\x{{{ord(delimiter):x}}}"
    cell = rf'([ \t]*"[^"{ends}]*"[ \t]*|[^"{ends}]*)'
    return pc.match_substring_regex(text, f"^{cell}([{ends}]{cell})*$").as_py()


def _cut(text: str, delimiter: str, first_line: int) -> Iterator[RowBatch]:
    for piece in _pieces(text):
        lines = pc.split_pattern(pa.array([piece], pa.string()), "\n").flatten()
        if delimiter == " ":
            rows = pc.ascii_split_whitespace(pc.ascii_trim_whitespace(lines))
        else:
            rows = pc.split_pattern(lines, delimiter)
        cells = rows.flatten()
        if '"' in piece:
            cells = pc.ascii_trim(cells, '" \t')
        if not piece.isascii() or any(s in piece and s != delimiter for s in " \t\v\f"):
            cells = pc.utf8_trim_whitespace(cells)
        yield RowBatch(cells, np.diff(rows.offsets.to_numpy()), first_line + np.arange(len(rows)))
        first_line += len(rows)
