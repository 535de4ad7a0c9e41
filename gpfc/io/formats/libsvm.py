"""LIBSVM's sparse format: a label, then `index:value` for each feature that is not zero."""

import io
import re
from itertools import islice

import numpy as np

from gpfc.errors import GpfcError
from gpfc.io.cells import Cells
from gpfc.io.grid import Grid, require_size, text_array

_LABEL = re.compile(r"^[^\S\n]*([^#\s]+)([^#\n]{0,200})", re.MULTILINE)
_NUMBER = r"[-+]?[\d.]+(?:[eE][-+]?\d+)?"


def is_libsvm(text: str) -> bool:
    rows = [match.groups() for match in islice(_LABEL.finditer(text), 20)]
    pairs = [re.match(rf"\s+(qid:\d+\s+)?\d+:{_NUMBER}(\s|$)", rest) for _, rest in rows]
    return any(pairs) and all(
        re.fullmatch(rf"{_NUMBER}(,{_NUMBER})*", label) and (pair or not rest.strip())
        for (label, rest), pair in zip(rows, pairs, strict=True)
    )


def read_libsvm(text: str) -> Grid:
    """Read the file. The feature with the index 3 is `x3`, whether indexes start at 0 or 1."""
    from sklearn.datasets import load_svmlight_file  # slow to import, and needed only here

    try:
        matrix, labels = load_svmlight_file(io.BytesIO(text.encode()), zero_based=True)
    except (ValueError, OverflowError) as error:
        raise GpfcError(
            f"It looks like a LIBSVM file, but cannot be read as one ({error}). Give each row one "
            "label, and its indexes in rising order."
        ) from None
    n_rows, n_columns = matrix.shape
    first = int(0 not in matrix.indices)
    require_size(n_rows, n_columns - first)
    return Grid(
        [f"x{index}" for index in range(first, n_columns)],
        Cells.of_matrix(matrix[:, first:].toarray()),
        range(1, n_rows + 1),
        annotations={"class": _labels(text, labels)},
        target="class",
        omits_zeros=True,
    )


def _labels(text: str, numbers: np.ndarray) -> np.ndarray:
    """Return the labels as they are spelt, with one spelling for `+1` and `1`."""
    spelling: dict[float, str] = {}
    spelt = zip(numbers.tolist(), _LABEL.finditer(text), strict=True)
    return text_array([spelling.setdefault(number, match[1]) for number, match in spelt])
