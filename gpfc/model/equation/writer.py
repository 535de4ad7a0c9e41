"""The small steps that a script and a workbook can both carry out.

Steps are expressions in a common subset of Python and R: arithmetic, comparisons, `ifelse`, and
functions such as `min` and `log`. Of these, a vector takes only arithmetic, comparisons, `abs`,
`log` and `sum`.
"""

from collections.abc import Sequence
from typing import Protocol


class Writer(Protocol):
    """Writes steps down. Each method returns what later expressions call its result."""

    def remark(self, text: str) -> None: ...

    def step(self, name: str, expression: str) -> str: ...

    def value(self, column: str) -> str:
        """The sample's number in a column."""

    def is_missing(self, column: str) -> str: ...

    def category(self, column: str) -> str:
        """The position of the sample's category among the column's, or `MISSING` or `UNSEEN`."""

    def refuse(self, condition: str, reason: str) -> None:
        """Where the condition holds, the sample gets no answer unless the user asks for one."""

    def vector(self, name: str, values: Sequence[float]) -> str: ...

    def collect(self, name: str, expressions: Sequence[str]) -> str:
        """The vector of these expressions' values."""

    def elementwise(self, name: str, expression: str) -> str:
        """As `step`, for an expression whose value is a vector."""

    def measurements(self, columns: Sequence[str]) -> str:
        """The vector of the sample's known values in these columns."""

    def rank(self, value: str, vector: str) -> str:
        """The share of the vector below the value, less the share above."""

    def if_finite(self, expression: str, otherwise: str) -> str: ...


def number(value: float) -> str:
    return f"({float(value)!r})" if value < 0 else repr(abs(float(value)))
