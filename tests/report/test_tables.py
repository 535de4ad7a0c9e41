"""One table, as the terminal and LaTeX show it."""

import re

import pandas as pd
import pytest

from gpfc.report.latex import as_latex
from gpfc.report.parts import Cell, text_table
from gpfc.report.terminal import plain_console, print_table

METHODS = [f"method alpha={number}" for number in range(14)]


def main_table(label):
    cells = [Cell(f"-{50 + number}.25", "1.5", bold=not number) for number in range(len(METHODS))]
    shown = pd.DataFrame([[label, *cells], ["Mean", *cells]], columns=["Data set", *METHODS])
    return text_table("Title", "Note", shown)._replace(n_footer_rows=1, is_main=True)


@pytest.mark.parametrize("width", [30, 80, 200])
def test_the_terminal_fits_a_table_to_its_width_and_folds_no_number(width, capsys):
    print_table(plain_console(width=width), main_table("a long name " * 10))
    printed = capsys.readouterr().out
    assert max(map(len, printed.splitlines())) <= width
    numbers = re.findall(r"-\d\d\.25\*?", printed)
    assert sorted(numbers) == sorted(2 * ["-50.25*", *(f"-{n}.25" for n in range(51, 64))])


def test_only_a_main_table_needs_packages_and_is_split():
    table = main_table("a_b")
    main, plain = as_latex(table), as_latex(table._replace(is_main=False))
    assert (main.count(r"{}a\_b & "), plain.count(r"{}a\_b & ")) == (2, 1)
    assert r"\textbf{$-$50.25}{\scriptsize\,$\pm$1.5}" in main
    assert r"\toprule" in main and r"\resizebox" in main
    assert r"\toprule" not in plain and r"\resizebox" not in plain
