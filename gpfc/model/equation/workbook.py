"""An equation as a workbook, into which a colleague types one sample's values."""

import re
from collections.abc import Sequence
from io import BytesIO
from typing import Any

import xlsxwriter
from xlsxwriter.utility import xl_range_abs, xl_rowcol_to_cell

from gpfc.errors import GpfcError
from gpfc.io.grid import MISSING as MISSING_TEXTS
from gpfc.model.equation.calculation import calculate
from gpfc.model.equation.categories import FOLDED_LETTERS, MISSING, UNSEEN, described
from gpfc.model.equation.parts import Equation
from gpfc.wording import listed

_FIRST_ROW = 3  # of the sample's values, counted from 0
_MOST_ROWS = 1_048_576 - _FIRST_ROW
_YELLOW = {"bg_color": "#FFF7CC", "border": 1, "border_color": "#BBBBBB"}
_AMBIGUOUS = -2  # in place of a category's position, for a number that several could be
_RENAMED = {"ifelse": "IF", "log": "LN", "floor": "INT", "sum": "SUMPRODUCT", "length": "COUNT"}


def _in_excel(expression: str) -> str:
    """An expression never holds a user's text, only references to cells that do."""
    renamed = re.sub(r"[a-z]+(?=\()", lambda f: _RENAMED.get(f[0], f[0].upper()), expression)
    return "=" + renamed.replace("==", "=")


def _substituted(text: str, replacements: dict[str, str]) -> str:
    for old, new in replacements.items():
        text = f"SUBSTITUTE({text}, {old}, {new})"
    return text


class _Sheets:
    """A `Writer` that puts each step in a row of the sheet Calculation."""

    def __init__(self, book: Any, columns: dict[str, list[str] | None]) -> None:
        self.sample = book.add_worksheet("Sample")
        self._steps, self._tables = map(book.add_worksheet, ["Calculation", "Tables"])
        self._steps.set_column(0, 1, 22)
        self.bold = book.add_format({"bold": True})
        self._n_steps = self._n_tables = 0
        self._rows = {name: row for row, name in enumerate(columns, _FIRST_ROW)}
        self._categories = {name: own for name, own in columns.items() if own}
        self.category_ranges = {
            name: self.vector(name, own) for name, own in self._categories.items()
        }
        self.positions: dict[str, str] = {}  # the cell of each categorical column's `category`
        self.reasons = '""'  # why the sample gets no answer, each after a semicolon

    def remark(self, text: str) -> None:
        self._steps.write_string(self._n_steps, 0, text[:1000], self.bold)
        self._n_steps += 1

    def step(self, name: str, expression: str) -> str:
        self._steps.write_string(self._n_steps, 0, name)
        # Without a stored result, every spreadsheet program calculates the cell when it opens.
        self._steps.write_formula(self._n_steps, 1, _in_excel(expression), None, "")
        self._n_steps += 1
        return f"Calculation!B{self._n_steps}"

    def value(self, column: str) -> str:
        return f"Sample!B{self._rows[column] + 1}"

    def is_missing(self, column: str) -> str:
        return f'TRIM({self.value(column)}) == ""'

    def category(self, column: str) -> str:
        cell, known = self.value(column), described(self._categories[column])
        spaces = dict.fromkeys(['"\xa0"', "CHAR(9)", "CHAR(10)"], '" "')
        text = self.step("tidied", f"TRIM({_substituted(cell, spaces)})")
        mark = self.step("decimal_mark", f'FIND(".", SUBSTITUTE({text}, ",", ".") & ".")')
        whole, decimals = f"LEFT({text}, {mark} - 1)", f"MID({text}, {mark} + 1, 99)"
        only_zeros = f'{decimals} <> "", SUBSTITUTE({decimals}, "0", "") == ""'
        text = self.step(
            "text", f"IF(AND(ISNUMBER(VALUE({whole})), {only_zeros}), {whole}, {text})"
        )
        letters = {f'"{letter}"': f'"{folded}"' for letter, folded in FOLDED_LETTERS.items()}
        lower = self.step("lower_case", _substituted(f"LOWER({text})", letters))
        keys = self.vector("key", [each.key for each in known])
        decomposed = self.vector("decomposed key", [each.decomposed_key for each in known])
        tests = []
        for k, each in enumerate(known, 1):
            own = text if each.keeps_case else lower
            as_text = (
                f"OR(EXACT({own}, INDEX({keys}, {k})), EXACT({own}, INDEX({decomposed}, {k})))"
            )
            as_logical, as_number = (
                "FALSE" if value is None else f"{cell} == {str(value).upper()}"
                for value in (each.logical, each.number)
            )
            match = (
                f"IF(ISLOGICAL({cell}), {as_logical}, IF(ISNUMBER({cell}), {as_number}, {as_text}))"
            )
            tests.append(f"IF({match}, 1, 0)")
        matches = self.collect("matches", tests)
        blanks = self.vector("missing", sorted(MISSING_TEXTS - {""}))
        is_blank = f'OR({text} == "", sum(1 * EXACT({blanks}, {lower})) > 0)'
        self.positions[column] = self.step(
            "position",
            f"IF(SUM({matches}) > 1, {_AMBIGUOUS}, "
            f"IFERROR(MATCH(1, {matches}, 0), IF({is_blank}, {MISSING}, {UNSEEN})))",
        )
        return self.positions[column]

    def refuse(self, condition: str, reason: str) -> None:
        self._steps.write_string(self._n_steps, 2, reason[:1000])
        added = f'IF({condition}, "; " & Calculation!C{self._n_steps + 1}, "")'
        self.reasons = self.step("reasons", f"LEFT({self.reasons} & {added}, 2000)")

    def vector(self, name: str, values: Sequence[float] | Sequence[str]) -> str:
        column, self._n_tables = self._n_tables, self._n_tables + 1
        self._tables.write_string(0, column, name, self.bold)
        for row, value in enumerate(values, 1):
            # A plain `write` takes some texts for formulas, whatever the workbook's options.
            write = self._tables.write_string if isinstance(value, str) else self._tables.write
            write(row, column, value)
        return f"Tables!{xl_range_abs(1, column, max(len(values), 1), column)}"

    def collect(self, name: str, expressions: Sequence[str]) -> str:
        cells = [self.step(f"{name}[{k}]", own) for k, own in enumerate(expressions, 1)]
        return f"{cells[0]}:B{self._n_steps}"

    def elementwise(self, name: str, expression: str) -> str:
        """A cell cannot hold a vector, so each sum that needs this one spells it out."""
        return f"({expression})"

    def measurements(self, columns: Sequence[str]) -> str:
        return f"Sample!{xl_range_abs(self._rows[columns[0]], 1, self._rows[columns[-1]], 1)}"

    def rank(self, value: str, vector: str) -> str:
        balance = f"(({vector} < {value}) - ({vector} > {value})) * ISNUMBER({vector})"
        return f"sum({balance}) / max(length({vector}), 1)"

    def if_finite(self, expression: str, otherwise: str) -> str:
        return f"IFERROR({expression}, {otherwise})"


def workbook(equation: Equation) -> bytes:
    columns = equation.columns()
    if len(columns) > _MOST_ROWS:
        raise GpfcError("This model reads more columns than a sheet has rows. Use python or r.")
    with xlsxwriter.Workbook(stream := BytesIO(), {"in_memory": True}) as book:
        sheets = _Sheets(book, columns)
        probabilities = calculate(equation, sheets)
        is_usable = _write_inputs(book, sheets, equation)
        _write_results(book, sheets, equation, probabilities, is_usable)
    return stream.getvalue()


def _write_inputs(book: Any, sheets: _Sheets, equation: Equation) -> str:
    """Write a row for each column of the data, and return whether all typed values can be used."""
    model, sheet, columns = equation.model, sheets.sample, equation.columns()
    accepts_missing = model.features.intervals is not None
    advice = "Leave a missing value empty." if accepts_missing else "None may be missing."
    sheet.write_string(0, 0, f"Type one sample's raw values into the yellow cells. {advice}")
    sheet.write_row(_FIRST_ROW - 1, 0, ["Column", "Value", "Remark", "Accepted"], sheets.bold)
    sheet.set_column(0, 2, 22)
    sheet.set_column(3, 3, 32)
    accepted = {e.name: e.accepted() for e in equation.inputs.values() if e.limits is not None}
    yellow = book.add_format(_YELLOW)
    yellow_text = book.add_format({**_YELLOW, "num_format": "@"})  # or 3-5 would become a date
    needs_counts = model.normalization and model.normalization.method != "rank"
    counts = set(model.normalization.columns) if model.normalization and needs_counts else set()
    for row, (name, categories) in enumerate(columns.items(), _FIRST_ROW):
        cell = xl_rowcol_to_cell(row, 1)
        sheet.write_string(row, 0, name)
        sheet.write_string(row, 3, accepted.get(name) or listed(categories or []))
        sheet.write_blank(row, 1, None, yellow_text if categories else yellow)
        empty = '""' if accepts_missing else '"must be given"'
        if categories:
            known, position = sheets.category_ranges[name], sheets.positions[name]
            choices = {"validate": "list", "source": f"={known}", "error_type": "warning"}
            sheet.data_validation(row, 1, row, 1, choices)
            unseen = '"unseen category"' if accepts_missing else '"must be in the list"'
            cases = ['"must be typed as text"', unseen if model.categories else '""', empty, '""']
            remark = f"CHOOSE(MIN({position}, 1) + {1 - _AMBIGUOUS}, {', '.join(cases)})"
        else:
            of_number = f'IF({cell} < 0, "must be 0 or more", "")' if name in counts else '""'
            given = f'IF(ISNUMBER({cell}), {of_number}, "must be a number")'
            remark = f'IF(TRIM({cell}) = "", {empty}, {given})'
        sheet.write_formula(row, 2, f"={remark}", None, "")
    last = _FIRST_ROW + max(len(columns), 1) - 1
    remarks = f"Sample!{xl_range_abs(_FIRST_ROW, 2, last, 2)}"
    sheets.remark("Whether all values can be used")
    return sheets.step("is_usable", f'sum(1 * (LEFT({remarks}, 4) == "must")) == 0')


def _write_results(
    book: Any, sheets: _Sheets, equation: Equation, probabilities: list[str], is_usable: str
) -> None:
    sheet, model, percent = sheets.sample, equation.model, book.add_format({"num_format": "0.0%"})
    sheet.set_column(4, 5, 20)
    sheet.write_row(_FIRST_ROW - 1, 4, ["Class", "Probability"], sheets.bold)
    last = _FIRST_ROW + len(equation.classes) - 1
    predicted, choice, warning = last + 2, last + 5, last + 8
    wanted = f'{xl_rowcol_to_cell(choice, 4)} = "warn"'
    answers = f'IF({is_usable}, OR({sheets.reasons} = "", {wanted}), FALSE)'
    for row, (label, own) in enumerate(
        zip(equation.classes, probabilities, strict=True), _FIRST_ROW
    ):
        sheet.write_string(row, 4, str(label))
        sheet.write_formula(row, 5, f'=IF({answers}, {own}, "")', percent, "")
    labels, chances = (xl_range_abs(_FIRST_ROW, k, last, k) for k in (4, 5))
    winner = f"MATCH(MAX({chances}), {chances}, 0)"
    if model.threshold is not None:
        first, second = model.positive + 1, 2 - model.positive
        winner = f"IF(INDEX({chances}, {first}) >= {model.threshold!r}, {first}, {second})"
    sheet.write_string(predicted, 4, "Predicted class", sheets.bold)
    label = f'=IF({answers}, INDEX({labels}, {winner}), IF({is_usable}, "", "Check the values"))'
    sheet.write_formula(predicted, 5, label, sheets.bold, "")

    sheet.write_string(choice - 1, 4, "If the sample is unlike the training data", sheets.bold)
    sheet.write_string(choice, 4, "refuse", book.add_format({"border": 1}))
    sheet.data_validation(choice, 4, choice, 4, {"validate": "list", "source": ["refuse", "warn"]})
    red = book.add_format({"font_color": "#B00020", "text_wrap": True, "valign": "top"})
    advice = f'IF({wanted}, "", " Correct it, or choose warn above for an answer anyway.")'
    why = f'"The sample" & MID({sheets.reasons}, 2, 2000) & "." & {advice}'
    sheet.write_string(warning - 1, 4, "Warning", sheets.bold)
    sheet.merge_range(warning, 4, warning + 15, 6, "", red)
    shown = f'=IF({is_usable}, IF({sheets.reasons} = "", "", {why}), "")'
    sheet.write_formula(warning, 4, shown, red, "")
