"""Gauss-Jordan elimination, which gives the same bits on every CPU model, as LAPACK does not.

In a kernel it works on one `matrix[row, column]`. From Python it works on many small ones at once,
as `matrix[row, column, case]`, and needs no Numba.
"""

from gpfc.compiled import Floats, allocating_helper, in_kernels
from gpfc.compiled.elementary import Numbers


def _add_multiple_in_a_loop(total: Floats, factor: float, row: Floats) -> None:
    for i in range(len(total)):
        total[i] += factor * row[i]


@in_kernels(_add_multiple_in_a_loop)  # which needs no temporary array
def add_multiple(total: Floats, factor: Numbers, row: Floats) -> None:
    total += factor * row


@allocating_helper
def eliminate(matrix: Floats, j: int, pivot: Numbers) -> None:
    """Eliminate variable `j` from the other rows, in place. `pivot` stands for `matrix[j, j]`.

    Afterwards the eliminated variables' rows hold the inverse of their own block and, in the other
    columns, the solutions of their system. An infinite pivot leaves the variable out.
    """
    matrix[j, j] = 1.0
    row = matrix[j] / pivot
    for i in range(len(matrix)):
        factor, matrix[i, j] = -matrix[i, j], 0.0
        if i == j:
            matrix[i][:], factor = 0.0, 1.0
        add_multiple(matrix[i], factor, row)
