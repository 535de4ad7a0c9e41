"""Tables as LaTeX. A main table needs booktabs and graphicx, and the others need no package."""

import re

from gpfc.gp.trees.exports.latex import escaped
from gpfc.report.layout import Column, TableLayout, laid_out
from gpfc.report.parts import Cell, ReportTable

_WRAPPED = 45  # letters; a longer column becomes a paragraph
_MOST_ROWS, _MOST_COLUMNS = 75, 12  # that can still be read when they are shrunk to a page
_BOOKTABS_RULES = (r"\toprule", r"\midrule", r"\bottomrule")
# Shrinks the box to the width of the line, and then to a height that leaves room for a caption.
_FITTING = r"""\ifdim\wd2>\linewidth \sbox2{\resizebox{\linewidth}{!}{\usebox2}}\fi
\ifdim\dimexpr\ht2+\dp2>0.88\textheight \sbox2{\resizebox*{!}{0.88\textheight}{\usebox2}}\fi
\noindent\usebox2\par"""


def as_latex(table: ReportTable) -> str:
    """The title and note are comments. They are escaped, so that they can go into a caption."""
    layout = laid_out(table)
    body = _fitted_to_pages(layout) if table.is_main else _tabular(layout, is_main=False)
    return f"% {_text(table.title)}\n% {_text(table.note)}\n{body}\n"


def _fitted_to_pages(layout: TableLayout) -> str:
    """Shrink a table to fit a page, in several parts if it is too large for one."""
    parts = [
        rf"\sbox2{{{_tabular(part, is_main=True)}}}" + "\n" + _FITTING
        for columns in layout.split_columns(_MOST_COLUMNS)
        for part in columns.split_rows(_MOST_ROWS)
    ]
    lines = [
        r"% It needs \usepackage{booktabs,graphicx}.",
        r"\begingroup",
        *(rf"\providecommand{rule}{{\hline}}" for rule in _BOOKTABS_RULES),
        r"\small\setlength\tabcolsep{3.5pt}\renewcommand\arraystretch{0.92}",
        "\n\\medskip\n".join(parts),
        r"\endgroup",
    ]
    return "\n".join(lines)


def _tabular(layout: TableLayout, is_main: bool) -> str:
    top, middle, bottom = _BOOKTABS_RULES if is_main else [r"\hline"] * 3
    kinds = "".join(_kind(column, is_main) for column in layout.columns)
    headings = [_heading(column.heading) for column in layout.columns]
    lines = [rf"\begin{{tabular}}{{{kinds}}}", top, _joined(headings)]
    ruled = any(len(group.rows) > 1 for group in layout.groups)
    for number, (heading, rows) in enumerate(layout.groups):
        if ruled or not number:
            lines.append(middle)
        if heading:
            lines.append(rf"\multicolumn{{{len(headings)}}}{{l}}{{{_text(heading)}}} \\")
        lines += map(_row, rows)
    if layout.footer:
        lines += [middle, *map(_row, layout.footer)]
    return "\n".join([*lines, bottom, r"\end{tabular}"])


def _kind(column: Column, is_main: bool) -> str:
    if is_main:
        return "l" if column.is_label else "c"
    return r"p{0.4\linewidth}" if column.width > _WRAPPED else "l" if column.is_label else "r"


def _heading(lines: list[str]) -> str:
    if len(lines) == 1:
        return _text(lines[0])
    return r"\shortstack{" + r"\\".join(rf"\strut {_text(line)}" for line in lines) + "}"


def _row(cells: list[Cell]) -> str:
    return _joined([_cell(cell) for cell in cells])


def _cell(cell: Cell) -> str:
    text = re.sub(r"^(\(?)-(?=\d)", r"\1$-$", _text(cell.text))  # a minus sign, and no hyphen
    text = rf"\textbf{{{text}}}" if cell.bold else text
    return text + (rf"{{\scriptsize\,$\pm${cell.spread}}}" if cell.spread else "")


def _text(text: str) -> str:
    return escaped(" ".join(text.split())).replace("±", r"$\pm$").replace("†", r"$^\dagger$")


def _joined(cells: list[str]) -> str:
    """The braces stop a leading `[` or `*` from being read as part of the line break before."""
    return "{}" + " & ".join(cells) + r" \\"
